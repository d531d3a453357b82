"""Mending single timestamps that cannot be right."""

import logging
from pathlib import Path

import numpy as np

from ...errors import UserError
from ...geometry import Array
from ...signal.eeg.stream import CLOCK_RESET_SECONDS

log = logging.getLogger(__name__)

_SPIKE_SECONDS = 0.25
_NO_TIME = -1e12


def without_strays(stamps: Array, path: Path) -> Array:
    """One stamp that is far ahead would take the cues of all that follow it. A gap does not come back, so it stays."""
    if len(stamps) < 3:
        return stamps
    known = np.where(np.abs(stamps) < -_NO_TIME, stamps, _NO_TIME)
    steps = np.diff(known)
    far = np.abs(steps) > _SPIKE_SECONDS
    spikes = far[:-1] & far[1:] & (np.abs(steps[:-1] + steps[1:]) < _SPIKE_SECONDS)
    first, last = np.abs(steps[[0, -1]]) > CLOCK_RESET_SECONDS
    if not (stray := np.r_[first and not spikes[0], spikes, last and not spikes[-1]] | (known == _NO_TIME)).any():
        return stamps
    if stray.all():
        raise UserError(f"{path} has no usable timestamps.")
    log.warning("%s: %d timestamps are damaged, and are taken from their neighbours.", path, stray.sum())
    return np.where(stray, np.interp(np.arange(len(stamps)), np.flatnonzero(~stray), stamps[~stray]), stamps)
