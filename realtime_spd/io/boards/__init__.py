"""Amplifiers that BrainFlow reads, and the files that it saves."""

from .catalog import board_names
from .publisher import PublishedBoard, published_board

__all__ = ["PublishedBoard", "board_names", "published_board"]
