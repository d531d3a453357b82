"""Steady-state visual evoked potentials."""
