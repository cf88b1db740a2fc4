"""Running a command so that it can read the repository and change nothing."""
