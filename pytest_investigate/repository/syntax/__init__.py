"""Source code as units that can be named, hashed and found again."""
