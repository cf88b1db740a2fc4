"""JSON, TOML and YAML, in which a value is known by its key path and its record."""
