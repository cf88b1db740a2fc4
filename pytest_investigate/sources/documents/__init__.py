"""Ordinary documents, whose sentences a model turns into claims."""
