"""Other programs' P300 spellers, translated into this package's `flash:`, `select` and `attend:` markers."""

from .states import StateReader, state_columns
from .translator import SpellerTranslator

__all__ = ["SpellerTranslator", "StateReader", "state_columns"]
