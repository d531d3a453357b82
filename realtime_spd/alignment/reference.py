"""The covariance that windows are measured against."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from ..geometry import Array, expm, roots, symmetrize


class Reference:
    """One point of the manifold with what is derived from it. It never changes; moving makes a new one."""

    def __init__(self, mean: Array) -> None:
        self.mean = mean
        # Always the symmetric whitener of the mean. A product of steps would also whiten, but it
        # would slowly rotate the tangent space under the decoder.
        self._root, self.whitener = roots(mean)
        self.power = mean.diagonal().copy()
        self._regression: tuple[list[int], Array, Array] | None = None

    @cached_property
    def unexplained_power(self) -> Array:
        """Each channel's power that the other channels cannot predict."""
        return 1 / (self.whitener**2).sum(axis=0)

    def whiten(self, covariance: Array) -> Array:
        return self.whitener @ covariance @ self.whitener

    def moved(self, step: Array) -> "Reference":
        """Follow the geodesic along a whitened tangent matrix."""
        return Reference(symmetrize(self._root @ expm(step) @ self._root))

    def rebuild(self, covariance: Array, bad_channels: Collection[int]) -> Array:
        """Replace the bad channels by their regression on the good ones, plus its usual residual."""
        bad = sorted(bad_channels)
        if self._regression is None or self._regression[0] != bad:
            good = np.delete(np.arange(len(self.mean)), bad).tolist()
            weights = np.zeros((len(bad), len(self.mean)))
            weights[:, good] = np.linalg.solve(self.mean[np.ix_(good, good)], self.mean[np.ix_(good, bad)]).T
            self._regression = (bad, weights, self.mean[np.ix_(bad, bad)] - weights @ self.mean[:, bad])
        _, weights, residual = self._regression
        rebuilt = covariance.copy()
        cross = weights @ covariance
        cross[:, bad] = cross @ weights.T + residual
        rebuilt[bad] = cross
        rebuilt[:, bad] = cross.T
        return rebuilt
