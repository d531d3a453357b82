"""Model files, TOML, and writing without losing anything."""
