"""The user's files, their git history and their syntax."""
