"""Chunks to clean hops: framing, gaps, contacts and filters."""
