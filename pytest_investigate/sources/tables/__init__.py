"""Evidence files: Markdown with tables of claims."""
