"""Calibrating: planning, giving or following cues, keeping the samples, scoring and training."""
