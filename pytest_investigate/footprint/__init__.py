"""What a verdict rests on: recording it, and noticing when it changes."""
