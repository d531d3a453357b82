"""Code-modulated visual evoked potentials: each item flickers by its own pseudo-random code."""
