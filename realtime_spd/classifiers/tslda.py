"""Linear discriminant analysis in the tangent space."""

from typing import Self

import numpy as np

from ..geometry import Array, expm, from_tangent_vectors, from_upper, tangent_vectors, upper
from .discriminant import Scatter, discriminant
from .tangent import TangentClassifier

_USUAL_DEVIATION = 0.25  # Of a tangent coordinate in a 2 s window.


class TSLDA(TangentClassifier):
    """Regularised LDA on tangent vectors (Barachant et al. 2012). See `TangentClassifier` for the arguments.

    `partial_fit` moves the class means and solves the discriminant again. The within-class covariance
    stays as fitted.

    >>> import numpy as np
    >>> X = np.array([np.diag([power, 1 / power, 1]) for power in (1.8, 2.0, 2.3, 0.4, 0.5, 0.6)])
    >>> TSLDA().fit(X, ["left"] * 3 + ["right"] * 3).predict([np.diag([2.1, 0.5, 1])]).tolist()
    ['left']
    """

    stored = ("reference_", "shrinkage_", "sharpen_", "means_", "deviations_", "axes_", "variances_")
    shared = ("axes_",)

    def _fit_vectors(
        self, vectors: Array, labels: Array, means: Array, scatter: Scatter, weights: Array | None
    ) -> None:
        self.means_ = means
        self.deviations_, self.axes_, self.variances_ = scatter.deviations, scatter.axes, scatter.variances

    def set_patterns(self, patterns: Array, temperature: float) -> Self:
        """Take classes at these recentered logarithms, with a noise that is the same in every direction."""
        self.classes_, self.n_channels_, self.temperature_ = np.arange(len(patterns)), patterns.shape[-1], temperature
        self.reference_, self.shrinkage_, self.sharpen_ = np.eye(self.n_channels_), 0.8, False
        self.means_ = upper(patterns)
        self.deviations_ = np.full(self.means_.shape[1], _USUAL_DEVIATION)
        self.axes_, self.variances_ = np.zeros((0, self.means_.shape[1])), np.zeros(0)
        self._prepare()
        return self

    def _prepare(self) -> None:
        scatter = Scatter(self.deviations_, self.axes_, self.variances_)
        self.coef_, self.intercept_ = discriminant(self.means_, scatter, self.shrinkage_, self.sharpen_)
        # In matrix form the weights apply to a window's logarithm as it is.
        self._matrix_weights = from_upper(self.coef_).reshape(len(self.coef_), -1)

    @property
    def centroids_(self) -> Array:  # type: ignore[override]
        return expm(from_upper(self.means_)) if self.centered else from_tangent_vectors(self.means_, self.reference_)

    def scores(self, matrices: Array) -> Array:
        return tangent_vectors(matrices, self.reference_) @ self.coef_.T + self.intercept_

    def window_scores(self, matrix: Array, logarithm: Array | None = None) -> Array:
        return self._matrix_weights.dot(self._tangent_matrix(matrix, logarithm).ravel()) + self.intercept_

    def linear_form(self) -> tuple[Array, Array] | None:
        return (
            (from_upper(self.coef_) / self.temperature_, self.intercept_ / self.temperature_) if self.centered else None
        )

    def move_centroids(self, logarithms: Array, steps: Array) -> None:
        vectors = upper(logarithms) if self.centered else tangent_vectors(expm(logarithms), self.reference_)
        self.means_ += steps[:, None] * (vectors - self.means_)
        self._prepare()

    def _centroid_scores(self) -> Array:
        return self.means_ @ self.coef_.T + self.intercept_

    def learn_scatter(self, logarithms: Array, label: int, step: float) -> None:
        old = Scatter(self.deviations_, self.axes_, self.variances_)
        scatter = old.moved(upper(logarithms) - self.means_[label], step)
        self.deviations_, self.axes_, self.variances_ = scatter.deviations, scatter.axes, scatter.variances

    def _learn(self, matrix: Array, label: int, step: float) -> None:
        self.means_[label] += step * (tangent_vectors(matrix, self.reference_) - self.means_[label])
