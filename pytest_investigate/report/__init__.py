"""Each report format."""
