"""Amplifiers without hardware: a simulated participant, injected faults, and a file player."""
