"""Minimum distance to the Riemannian mean."""

import numpy as np

from ..geometry import Array, geodesic, invsqrtm, riemannian_mean, squared_distance_to_identity
from .base import Classifier


class MDRM(Classifier):
    """Picks the class whose Riemannian mean is nearest (Barachant et al. 2012).

    `step` is the share of the geodesic that a centroid moves for each matrix in `partial_fit`.

    >>> import numpy as np
    >>> X = np.array([np.diag([power, 1 / power, 1]) for power in (1.8, 2.0, 2.3, 0.4, 0.5, 0.6)])
    >>> MDRM().fit(X, ["left"] * 3 + ["right"] * 3).predict([np.diag([2.1, 0.5, 1])]).tolist()
    ['left']
    """

    stored = ("centroids_",)

    def __init__(self, step: float = 0.03) -> None:
        self.step = step

    def _fit(self, matrices: Array, labels: Array, trials: Array | None, weights: Array | None) -> None:
        self.centroids_ = class_means(matrices, labels, weights)

    def _prepare(self) -> None:
        self._whiteners = invsqrtm(self.centroids_)

    def scores(self, matrices: Array) -> Array:
        return -np.stack([squared_distance_to_identity(w @ matrices @ w) for w in self._whiteners], axis=1)

    def window_scores(self, matrix: Array, logarithm: Array | None = None) -> Array:
        return -squared_distance_to_identity(self._whiteners @ matrix @ self._whiteners)

    def _learn(self, matrix: Array, label: int, step: float) -> None:
        self.centroids_[label] = geodesic(self.centroids_[label], matrix, step)


def class_means(matrices: Array, labels: Array, weights: Array | None = None) -> Array:
    members = [labels == label for label in range(labels.max() + 1)]
    return np.array(
        [riemannian_mean(matrices[own], None if weights is None else weights[own], tolerance=1e-8) for own in members]
    )
