"""Everything that changes while a model is in use."""
