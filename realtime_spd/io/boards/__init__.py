"""Amplifiers that BrainFlow reads, and the files that it saves."""
