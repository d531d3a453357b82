"""What the decoders that work in a tangent space share."""

from typing import Self

import numpy as np
from sklearn.base import clone

from ..geometry import Array, riemannian_mean, tangent_vectors
from .base import Classifier
from .discriminant import Scatter, choose_regularisation, class_statistics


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

    def _fit_statistics(self, matrices: Array, labels: Array, trials: Array | None) -> tuple[Array, Array, Scatter]:
        """Set the tangent space and the regularisation; return the vectors, class means and scatter."""
        if self.shrinkage is not None and not 0 <= self.shrinkage <= 1:
            raise ValueError(f"shrinkage must be between 0 and 1; got {self.shrinkage}.")
        self.reference_ = np.eye(matrices.shape[-1]) if self.centered else riemannian_mean(matrices, tolerance=1e-8)
        vectors = tangent_vectors(matrices, self.reference_)
        self.shrinkage_, self.sharpen_ = choose_regularisation(vectors, labels, trials, self.shrinkage, self.sharpen)
        # Ledoit-Wolf's intensity is for standardised features. Sharpening needs a target that no rotation
        # of the channels changes, which the diagonal is not.
        return vectors, *class_statistics(vectors, labels, standardize=trials is None and not self.sharpen_)

    def as_fitted_settings(self) -> Self:
        return clone(self).set_params(shrinkage=self.shrinkage_, sharpen=self.sharpen_)
