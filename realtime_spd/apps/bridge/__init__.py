"""Driving other programs from the feed, with key presses and OSC."""
