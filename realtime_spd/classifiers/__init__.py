"""Scikit-learn classifiers on SPD matrices, and the table of their names."""

from .base import Decoder
from .fgmdrm import FgMDRM
from .mdrm import MDRM
from .rjdrdl import RJDRDL
from .tslda import TSLDA

DECODERS: dict[str, type[Decoder]] = {"tslda": TSLDA, "mdrm": MDRM, "fgmdrm": FgMDRM, "rjdrdl": RJDRDL}

__all__ = ["DECODERS", "MDRM", "RJDRDL", "TSLDA", "Decoder", "FgMDRM"]
