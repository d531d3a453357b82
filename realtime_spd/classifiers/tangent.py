"""What the decoders that work in a tangent space share."""

from abc import abstractmethod
from typing import Self

import numpy as np
from sklearn.base import clone

from ..geometry import Array, riemannian_mean, tangent_vectors, upper, whiten
from ..geometry.logarithm import exact_logarithm
from .base import Classifier
from .discriminant import Scatter, choose_regularisation, class_statistics, usual_regularisation


class TangentClassifier(Classifier):
    """Takes the tangent space at the Riemannian mean of all training matrices.

    Arguments:
        shrinkage: of the within-class covariance, 0 to 1. None chooses it: on held-out trials if `fit`
            has `groups`, else by Ledoit-Wolf.
        sharpen: concentrate the discriminant on its strongest spatial filters. None chooses on held-out
            trials if `fit` has `groups`, and is False otherwise.
        centered: the matrices are already recentered, so take the tangent space at the identity.
        step: the share of the way that a class moves for each matrix in `partial_fit`.
    """

    def __init__(
        self, shrinkage: float | None = None, sharpen: bool | None = None, centered: bool = False, step: float = 0.03
    ) -> None:
        self.shrinkage = shrinkage
        self.sharpen = sharpen
        self.centered = centered
        self.step = step

    @abstractmethod
    def _fit_vectors(
        self, vectors: Array, labels: Array, means: Array, scatter: Scatter, weights: Array | None
    ) -> None: ...

    def _fit(self, matrices: Array, labels: Array, trials: Array | None, weights: Array | None) -> None:
        self.reference_ = (
            np.eye(matrices.shape[-1]) if self.centered else riemannian_mean(matrices, weights, tolerance=1e-8)
        )
        self._fit_statistics(tangent_vectors(matrices, self.reference_), labels, trials, weights)

    def fit_logarithms(self, logarithms: Array, labels: Array, trials: Array | None) -> Self:
        if not self.centered:
            return super().fit_logarithms(logarithms, labels, trials)
        self.classes_, self.n_channels_, self.temperature_ = np.arange(labels.max() + 1), logarithms.shape[-1], 1.0
        self.reference_ = np.eye(self.n_channels_)
        self._fit_statistics(upper(logarithms), labels, trials, None)
        self._prepare()
        return self

    def _fit_statistics(self, vectors: Array, labels: Array, trials: Array | None, weights: Array | None) -> None:
        if self.shrinkage is not None and not 0 <= self.shrinkage <= 1:
            raise ValueError(f"shrinkage must be between 0 and 1; got {self.shrinkage}.")
        self.shrinkage_, self.sharpen_ = choose_regularisation(vectors, labels, trials, self.shrinkage, self.sharpen)
        # Ledoit-Wolf's intensity is for standardised features. Sharpening needs a target that no rotation
        # of the channels changes, which the diagonal is not.
        means, scatter = class_statistics(vectors, labels, trials is None and not self.sharpen_, weights)
        self._fit_vectors(vectors, labels, means, scatter, weights)

    def _tangent_matrix(self, matrix: Array, logarithm: Array | None) -> Array:
        if not self.centered:
            return exact_logarithm(whiten(matrix, self.reference_))
        return exact_logarithm(matrix) if logarithm is None else logarithm

    def without_search(self, channels: int) -> None:
        shrinkage, sharpen = usual_regularisation(channels)
        self.shrinkage = shrinkage if self.shrinkage is None else self.shrinkage
        self.sharpen = sharpen if self.sharpen is None else self.sharpen

    def as_fitted_settings(self) -> Self:
        return clone(self).set_params(shrinkage=self.shrinkage_, sharpen=self.sharpen_)
