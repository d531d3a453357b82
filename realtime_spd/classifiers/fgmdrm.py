"""MDRM after geodesic filtering."""

import numpy as np
from scipy.linalg import orth

from ..geometry import (
    Array,
    expm,
    from_upper,
    geodesic,
    invsqrtm,
    sqrtm,
    squared_distance_to_identity,
    tangent_vectors,
    upper,
    whiten,
)
from .discriminant import Scatter, discriminant
from .mdrm import class_means
from .tangent import TangentClassifier


class FgMDRM(TangentClassifier):
    """Keeps only the discriminant directions of each tangent vector, then picks the nearest class mean.

    See `TangentClassifier` for the arguments. `partial_fit` moves the centroids; the filter stays as fitted.

    >>> import numpy as np
    >>> X = np.array([np.diag([power, 1 / power, 1]) for power in (1.8, 2.0, 2.3, 0.4, 0.5, 0.6)])
    >>> FgMDRM().fit(X, ["left"] * 3 + ["right"] * 3).predict([np.diag([2.1, 0.5, 1])]).tolist()
    ['left']
    """

    stored = ("reference_", "shrinkage_", "sharpen_", "directions_", "centroids_")

    def _fit_vectors(
        self, vectors: Array, labels: Array, means: Array, scatter: Scatter, weights: Array | None
    ) -> None:
        axes, _ = discriminant(means, scatter, self.shrinkage_, self.sharpen_)
        self.directions_ = np.ascontiguousarray(orth(axes.T, rcond=1e-8).T)
        root = sqrtm(self.reference_)
        self.centroids_ = root @ class_means(self._filtered(vectors), labels, weights) @ root

    def _prepare(self) -> None:
        self._whiteners = invsqrtm(whiten(self.centroids_, self.reference_))

    def _filtered(self, vectors: Array) -> Array:
        """Filtered matrices, whitened by the reference."""
        return expm(from_upper(vectors @ self.directions_.T @ self.directions_))

    def _vector_scores(self, vectors: Array) -> Array:
        filtered = self._filtered(vectors)[..., None, :, :]
        return -squared_distance_to_identity(self._whiteners @ filtered @ self._whiteners)

    def scores(self, matrices: Array) -> Array:
        return self._vector_scores(tangent_vectors(matrices, self.reference_))

    def window_scores(self, matrix: Array, logarithm: Array | None = None) -> Array:
        return self._vector_scores(upper(self._tangent_matrix(matrix, logarithm)))

    def _learn(self, matrix: Array, label: int, step: float) -> None:
        root = sqrtm(self.reference_)
        filtered = root @ self._filtered(tangent_vectors(matrix, self.reference_)) @ root
        self.centroids_[label] = geodesic(self.centroids_[label], filtered, step)
