"""Stored verdicts: the lock and the cache."""
