"""A discriminant on epochs whose noise is the same at every moment (Sosulski and Tangermann 2022)."""

from collections.abc import Mapping

import numpy as np
from scipy.linalg import solve

from ...geometry import Array

_SHRINKAGE = 0.05


def _statistics(epochs: Array, shares: Array) -> tuple[Array, Array]:
    """The two mean epochs, and the noise covariance at each lag."""
    weights = np.array([1 - shares, shares], dtype=float)
    means = np.tensordot(weights / weights.sum(axis=1, keepdims=True), epochs, 1)
    noise, times = epochs - np.tensordot(weights.T, means, 1), epochs.shape[1]
    # Dividing by the full length tapers the long lags, which keeps the covariance positive definite.
    products = [np.tensordot(noise[:, lag:], noise[:, : times - lag], ((0, 1), (0, 1))) for lag in range(times)]
    return means, np.array(products) / (len(noise) * times)


class ToeplitzLDA:
    """Two classes of (times, channels) epochs. The noise covariance is estimated by lag, which needs few epochs."""

    means: Array
    lags: Array
    weights: Array

    def fit(self, epochs: Array, labels: Array) -> None:
        self.means, self.lags = _statistics(epochs, labels)
        self._solve()

    def learn(self, epochs: Array, shares: Array, step: float) -> None:
        """Move a share `step` of the way to these epochs, each of which is of class 1 with the given probability."""
        means, lags = _statistics(epochs, shares)
        self.means, self.lags = self.means + step * (means - self.means), self.lags + step * (lags - self.lags)
        self._solve()

    def score(self, epochs: Array) -> Array:
        """Class 1 against class 0, for one epoch or many."""
        return epochs.reshape(*epochs.shape[:-2], -1).dot(self.weights) + self.intercept

    def to_arrays(self) -> dict[str, Array]:
        return {"means": self.means, "lags": self.lags}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        self.means, self.lags = np.array(arrays["means"]), np.array(arrays["lags"])
        self._solve()

    def _solve(self) -> None:
        times = range(len(self.lags))
        covariance = np.block([[self.lags[a - b] if a >= b else self.lags[b - a].T for b in times] for a in times])
        covariance[np.diag_indices_from(covariance)] += _SHRINKAGE * covariance.diagonal().mean()
        self.weights = solve(covariance, (self.means[1] - self.means[0]).ravel(), assume_a="pos")
        self.spread = float(np.sqrt(self.weights @ covariance @ self.weights)) + 1e-12  # Of the score, from noise.
        self.intercept = -self.weights.dot(self.means.mean(axis=0).ravel())
