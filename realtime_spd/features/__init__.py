"""Hops to observations."""
