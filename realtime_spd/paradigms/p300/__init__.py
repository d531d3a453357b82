"""The P300 speller, and the plain oddball."""
