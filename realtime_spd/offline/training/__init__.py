"""From recordings to a fitted model."""
