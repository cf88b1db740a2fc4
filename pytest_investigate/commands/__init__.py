"""What each subcommand does. Its module has a ``run`` that takes the parsed arguments and returns the exit code."""
