"""Sliding means of products, such as the covariance."""

from collections import deque

import numpy as np

from ..geometry import Array
from .framing import Framing


class SlidingProduct:
    """A'B / n over the last window, at a cost per hop that does not depend on the window's length.

    Nothing is ever subtracted, so an artifact leaves no rounding residue. Per-hop products fill a ring.
    Each time it is full they are turned, in place, into sums from each slot to the end; a window is then
    one such sum plus the running sum of the hops since.
    """

    def __init__(self, framing: Framing, shape: tuple[int, ...]) -> None:
        whole_hops, self._extra_samples = divmod(framing.window, framing.hop)
        self._scale = 1 / framing.window
        self._ring = list(np.zeros((whole_hops, *shape)))
        self._recent = np.zeros(shape)
        self._hops_needed = whole_hops + bool(self._extra_samples)
        self._tails: deque[Array] = deque(maxlen=self._hops_needed)
        self._hops = 0

    def reset(self) -> None:
        self._hops = 0
        self._recent[:] = 0

    def push(self, first: Array, second: Array) -> Array | None:
        """Take a hop of each, as (..., hop, columns). Gives a new array, or None until the window is full."""
        slot = self._hops % len(self._ring)
        self._hops += 1
        scaled = (first * self._scale).mT
        self._recent += np.matmul(scaled, second, out=self._ring[slot])
        if slot + 1 < len(self._ring):
            total = self._recent + self._ring[slot + 1]
        else:
            total, self._recent = self._recent, np.zeros_like(self._recent)
            for later in range(slot, 1, -1):
                self._ring[later - 1] += self._ring[later]
        if extra := self._extra_samples:
            # The window is not a whole number of hops: it begins with the tail of an older one.
            self._tails.append(scaled[..., -extra:] @ second[..., -extra:, :])
            total += self._tails[0]
        return total if self._hops >= self._hops_needed else None


def shrink(matrices: Array, shrinkage: float, mean_power: Array | None = None) -> Array:
    """Add to each of (count, n, n) a multiple of the identity that follows its power, so that units do not matter."""
    shrunk = matrices.copy()
    if mean_power is None and len(shrunk) == 1:  # On so few numbers, Python's sum is the quicker.
        diagonal = shrunk.reshape(-1)[:: shrunk.shape[-1] + 1]
        diagonal += sum(diagonal.tolist()) * shrinkage / len(diagonal)
        return shrunk
    diagonals = shrunk.reshape(len(shrunk), -1)[:, :: shrunk.shape[-1] + 1]
    if mean_power is None:
        diagonals += np.add.reduce(diagonals, axis=1, keepdims=True) * (shrinkage / diagonals.shape[1])
    else:
        diagonals += shrinkage * mean_power[:, None]
    return shrunk
