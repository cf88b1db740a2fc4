"""What documents name, looked up in the repository and its history by code alone."""
