"""One run, whichever face began it: discover, schedule, publish, finish."""
