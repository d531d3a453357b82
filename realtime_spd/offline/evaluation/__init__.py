"""Scoring models, offline and as the participant got them."""
