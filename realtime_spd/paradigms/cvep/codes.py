"""Modulated Gold codes, which flicker only in short and long flashes and hardly resemble each other at any shift."""

from functools import cache

import numpy as np
from scipy.signal import max_len_seq

from ...geometry import Array

BITS_PER_SECOND = 60


@cache
def gold_codes() -> Array:
    """(65, 126), true for light."""
    first, second = (max_len_seq(6, taps=taps)[0].astype(bool) for taps in ([1], [5, 2, 1]))
    codes = np.array([*(first ^ np.roll(second, shift) for shift in range(len(first))), first, second])
    return np.repeat(codes, 2, axis=1) ^ (np.arange(2 * len(first)) % 2 == 1)
