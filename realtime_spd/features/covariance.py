"""The sliding covariance."""

from collections import deque

import numpy as np

from ..geometry import Array
from ..signal.framing import Framing


class SlidingCovariance:
    """X'X / n over the last window, at a cost per hop that does not depend on the window's length.

    Nothing is ever subtracted, so an artifact leaves no rounding residue. Per-hop products fill a ring.
    Each time it is full they are turned, in place, into sums from each slot to the end; a window is then
    one such sum plus the running sum of the hops since.
    """

    def __init__(self, framing: Framing, channels: int) -> None:
        whole_hops, self._extra_samples = divmod(framing.window, framing.hop)
        self._scale = 1 / framing.window
        self._ring = np.zeros((whole_hops, channels, channels))
        self._recent = np.zeros((channels, channels))
        self._hops_needed = whole_hops + bool(self._extra_samples)
        self._tails: deque[Array] = deque(maxlen=self._hops_needed)
        self._hops = 0

    def reset(self) -> None:
        self._hops = 0
        self._recent[:] = 0

    def push(self, hop: Array) -> Array | None:
        """A new (channels, channels) array, or None until the window is full."""
        slot = self._hops % len(self._ring)
        self._hops += 1
        self._recent += np.matmul(hop.T * self._scale, hop, out=self._ring[slot])
        if slot + 1 < len(self._ring):
            total = self._recent + self._ring[slot + 1]
        else:
            total, self._recent = self._recent, np.zeros_like(self._recent)
            for later in range(slot, 1, -1):
                self._ring[later - 1] += self._ring[later]
        if self._extra_samples:
            # The window is not a whole number of hops: it begins with the tail of an older one.
            self._tails.append(hop[-self._extra_samples :].copy())
            total += (self._tails[0].T * self._scale) @ self._tails[0]
        return total if self._hops >= self._hops_needed else None


def shrink(covariance: Array, shrinkage: float, mean_power: float) -> Array:
    """Add a multiple of the identity that follows the signal's own power, so that units do not matter."""
    shrunk = covariance.copy()
    shrunk.ravel()[:: len(shrunk) + 1] += shrinkage * mean_power
    return shrunk
