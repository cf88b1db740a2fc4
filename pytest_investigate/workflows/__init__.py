"""Jobs of several steps: ask, import, cycle and publish."""
