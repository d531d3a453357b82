"""Recentered observations to evidence, one decoder a file."""
