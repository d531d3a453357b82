"""c-VEP, imagery, SSVEP and P300. Nothing outside this folder asks which of them is in use."""

from .base import Paradigm
from .portable import fitted_to, untrained_model
from .table import PARADIGMS, montage_advice, paradigm_of, settings_from, with_overrides

__all__ = [
    "PARADIGMS",
    "Paradigm",
    "fitted_to",
    "montage_advice",
    "paradigm_of",
    "settings_from",
    "untrained_model",
    "with_overrides",
]
