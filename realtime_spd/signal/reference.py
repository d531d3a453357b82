"""The covariances that observations are measured against."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from ..geometry import Array, expm, roots, symmetrize

_LONGEST_SERIES_STEP = 0.5
_NEGLIGIBLE = 1e-10


def _exponential(step: Array) -> Array:
    """Once the mean has settled, a few terms of the series are exact and cost less than a decomposition."""
    if np.vdot(step, step) > _LONGEST_SERIES_STEP**2:
        return expm(step)
    term, total, power = step, step + np.eye(step.shape[-1]), 1
    while np.vdot(term, term) > _NEGLIGIBLE:
        term = term @ (step / (power := power + 1))
        total += term
    return total


class Reference:
    """A point of the manifold for each band, (bands, n, n). It never changes; moving makes a new one."""

    def __init__(self, mean: Array) -> None:
        self.mean = mean
        # Always the symmetric whitener of the mean. A product of steps would also whiten, but it
        # would slowly rotate the tangent space under the decoder.
        self._root, self.whitener = roots(mean)
        self._broad = self.whitener[0]
        self.power = mean[0].diagonal().copy()
        self._regression: tuple[list[int], Array, Array] | None = None

    @cached_property
    def unexplained_power(self) -> Array:
        """Each channel's power in the broad band that the other channels cannot predict."""
        return 1 / (self.whitener[0] ** 2).sum(axis=0)

    def whiten(self, matrices: Array) -> Array:
        if len(matrices) == 1:  # `dot` costs less to call.
            return self._broad.dot(matrices[0]).dot(self._broad)[None]
        return self.whitener @ matrices @ self.whitener

    def whiten_samples(self, samples: Array, bad_channels: Collection[int]) -> Array:
        """Rows of the broad band, with the bad channels predicted from the good ones."""
        if bad_channels:
            bad, weights, _ = self._regress(bad_channels)
            samples = samples.copy()
            samples[:, bad] = samples @ weights[0].T
        return samples @ self.whitener[0]

    def moved(self, step: Array) -> "Reference":
        """Follow the geodesic along whitened tangent matrices."""
        return Reference(symmetrize(self._root @ _exponential(step) @ self._root))

    def rebuild(self, matrices: Array, bad_channels: Collection[int]) -> Array:
        """Replace the bad channels by their regression on the good ones, plus its usual residual."""
        bad, weights, residual = self._regress(bad_channels)
        rebuilt = matrices.copy()
        cross = weights @ matrices
        cross[:, :, bad] = cross @ weights.mT + residual
        rebuilt[:, bad] = cross
        rebuilt[:, :, bad] = cross.mT
        return rebuilt

    def _regress(self, bad_channels: Collection[int]) -> tuple[list[int], Array, Array]:
        bad = sorted(bad_channels)
        if self._regression is None or self._regression[0] != bad:
            good = np.delete(np.arange(len(self.power)), bad)
            of_good, of_bad = self.mean[:, good], self.mean[:, bad]
            weights = np.zeros_like(of_bad)
            weights[:, :, good] = np.linalg.solve(of_good[:, :, good], of_good[:, :, bad]).mT
            self._regression = (bad, weights, of_bad[:, :, bad] - weights @ of_bad.mT)
        return self._regression
