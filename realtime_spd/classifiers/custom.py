"""The user's own scikit-learn or pyRiemann classifier."""

from typing import Any

import numpy as np
from sklearn.base import clone

from ..errors import UserError
from ..geometry import Array, logm, upper
from .base import Classifier
from .mdrm import class_means

_LEAST_PROBABILITY = 1e-12


class Custom(Classifier):
    """A model file holds its training matrices and never its code, so it is fitted again on loading.

    An estimator that takes no matrices is given their tangent vectors.
    """

    stored = ("matrices_", "labels_", "centroids_")
    adapts = False
    banks = False

    def __init__(self, estimator: Any = None) -> None:
        self.estimator = estimator

    def _fit(self, matrices: Array, labels: Array, trials: Array | None) -> None:
        self.matrices_, self.labels_, self.centroids_ = matrices, labels, class_means(matrices, labels)

    def _prepare(self) -> None:
        if self.estimator is None:
            raise UserError(
                "It uses a classifier of your own, and a model file never holds code. "
                "Name it with --classifier MODULE:NAME, or pass `classifier` in Python."
            )
        if not any(hasattr(self.estimator, method) for method in ("predict_proba", "decision_function")):
            raise UserError(f"{self.estimator!r:.80} is not a classifier with predict_proba or decision_function.")
        try:
            self._fitted, self._takes_matrices = clone(self.estimator).fit(self.matrices_, self.labels_), True
        except ValueError:
            self._fitted, self._takes_matrices = (
                clone(self.estimator).fit(upper(logm(self.matrices_)), self.labels_),
                False,
            )

    def scores(self, matrices: Array) -> Array:
        inputs = matrices if self._takes_matrices else upper(logm(matrices))
        if hasattr(self._fitted, "predict_proba"):
            return np.log(np.maximum(self._fitted.predict_proba(inputs), _LEAST_PROBABILITY))
        margins = self._fitted.decision_function(inputs)
        return margins if margins.ndim == 2 else np.column_stack([np.zeros_like(margins), margins])
