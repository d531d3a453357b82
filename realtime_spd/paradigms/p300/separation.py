"""How far apart several scores put target flashes from the others, and so how to add them."""

from collections.abc import Mapping

import numpy as np

from ...geometry import Array


class Separation:
    """The class means and the covariance of scores that were given before their flashes were learned.

    The scores are added, each by its own separation. `distance` is the sum's separation in standard deviations (d').
    """

    def __init__(self, with_linear: bool) -> None:
        self._counted = np.array([1.0, with_linear])
        self._means, self._covariance = np.zeros((2, 2)), np.eye(2)

    def move(self, scores: Array, target_shares: Array, step: float) -> None:
        weights = np.array([1 - target_shares, target_shares])
        means = weights @ scores / weights.sum(axis=1, keepdims=True)
        noise = scores - weights.T @ means
        self._means += step * (means - self._means)
        self._covariance += step * (noise.T @ noise / len(noise) - self._covariance)
        self._prepare()

    def standardized(self, scores: Array) -> Array:
        """The sum for each row of scores: zero on average for a non-target flash, with a spread of one."""
        return (scores - self._means[0]) @ self._weights

    def linear_alone(self, scores: Array) -> Array:
        """The same for the last of the scores by itself."""
        return (scores - self._means[0, -1]) / np.sqrt(self._covariance[-1, -1] + 1e-12)

    def to_arrays(self) -> dict[str, Array]:
        return {"means": self._means, "covariance": self._covariance}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        self._means, self._covariance = np.array(arrays["means"]), np.array(arrays["covariance"])
        self._prepare()

    def _prepare(self) -> None:
        # A difference under zero is chance, and must not become a confident reversal.
        difference = np.maximum(self._means[1] - self._means[0], 0)
        weights = self._counted * difference / (self._covariance.diagonal() + 1e-12)
        self._weights = weights / (np.sqrt(weights @ self._covariance @ weights) + 1e-12)
        self.distance = float(self._weights @ difference)
