"""Each kind of file that holds claims."""
