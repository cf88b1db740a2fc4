"""The user's repository: reading it, running probes in it, and noticing what changed."""
