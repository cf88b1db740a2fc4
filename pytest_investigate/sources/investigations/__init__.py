"""Investigations: competing explanations in JSON, with their experiments."""
