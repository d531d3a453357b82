"""Fingerprints, by which a model knows its own samples again.

A fingerprint is a hash of the intervals between eleven steep slopes in a row, on one channel. The intervals stay the
same in another format or unit, under rounding, and in any part of the file that holds them. No value is kept.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter1d

from ..geometry import Array
from .eeg.channels import canonical

MOST_CHANNELS = 8
ENOUGH_MATCHES = 2
ENOUGH_SECONDS = 4.0  # This much of a channel gives several fingerprints.
_SLOPE_SECONDS = 0.03  # A slope is taken between two means of this length, which rounding hardly moves.
_NEIGHBOURHOOD_SECONDS = 0.1
_INTERVALS = 10
_LEAST_DISTINCT_INTERVALS = 7  # Hum and test signals repeat theirs, and do so in every recording.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def hashed_columns(channels: Sequence[str]) -> Array:
    """The same channels, whatever their order."""
    return np.argsort([canonical(name) for name in channels])[:MOST_CHANNELS]


def as_text(hashes: Array) -> list[str]:
    return [f"{each:012x}" for each in hashes.tolist()]


def hashes_of(values: Array, rate: float) -> Array:
    """Those of one channel, in the order of time."""
    width, reach = max(1, round(_SLOPE_SECONDS * rate)), round(_NEIGHBOURHOOD_SECONDS * rate)
    weights = np.r_[np.ones(width), -np.ones(width)]
    slopes = np.abs(np.nan_to_num(np.convolve(values, weights, "valid"), posinf=0, neginf=0))
    steepest = np.flatnonzero((slopes == maximum_filter1d(slopes, 2 * reach + 1)) & (slopes > 0))
    if len(steepest) <= _INTERVALS:
        return np.zeros(0, np.uint64)
    rows = sliding_window_view(np.diff(steepest).astype(np.uint64), _INTERVALS)
    rows = rows[np.count_nonzero(np.diff(np.sort(rows)), axis=1) >= _LEAST_DISTINCT_INTERVALS - 1]
    hashes = np.zeros(len(rows), np.uint64)
    for intervals in rows.T:
        hashes = (hashes ^ (hashes >> np.uint64(29)) ^ intervals) * _MIXER
    return hashes >> np.uint64(16)
