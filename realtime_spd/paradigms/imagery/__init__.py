"""Motor imagery."""
