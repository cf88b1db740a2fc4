"""Ordinary Markdown and reStructuredText, as sections and passages with their lines."""
