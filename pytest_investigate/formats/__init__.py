"""Reading and writing our own files."""
