"""Evidence to commands."""
