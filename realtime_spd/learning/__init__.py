"""Who teaches the decoder: the cues, or its own confidence."""
