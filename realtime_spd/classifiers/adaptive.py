"""Online adaptation as a scikit-learn estimator."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from ..geometry import Array, geodesic, logm, riemannian_mean, symmetrize, whiten
from .base import Classifier, checked_matrices
from .incremental import incremental_steps

_MODES = ("off", "recenter", "self")
_OWN_DECISION_WEIGHT = 0.5  # A trial that the classifier labelled itself counts for this share of a training one.
_REFERENCE_PRIOR = 4.0  # On a new day, the training data's mean is worth this many matrices.


class Adaptive(ClassifierMixin, BaseEstimator):
    """Adapts `MDRM`, `TSLDA` or `FgMDRM` without labels, by the rule of the live pipeline.

    `predict`, `predict_proba` and `score` take (count, n, n) covariances as a stream, in the order of recording.
    Each is classified, and then learned from. Every call starts from the fitted estimator and leaves it unchanged.

    `mode` is one of:
        off: classify as fitted.
        recenter: whiten each matrix by the online Riemannian mean of those before it.
        self: also move each class centroid towards the matrix, weighted by that class's probability.

    The classifier's `step` is the least share of the way that a mean moves, so 1 / `step` trials are remembered.

    >>> import numpy as np
    >>> from realtime_spd import MDRM
    >>> X, y = np.array([np.diag([power, 1 / power, 1]) for power in (2.0, 0.5) * 20]), ["left", "right"] * 20
    >>> next_day = X * [5, 1, 1]  # The first electrode has become louder.
    >>> MDRM().fit(X, y).score(next_day, y), Adaptive(MDRM()).fit(X, y).score(next_day, y) > 0.9
    (0.5, True)
    """

    def __init__(self, classifier: Classifier, mode: Literal["off", "recenter", "self"] = "self") -> None:
        self.classifier = classifier
        self.mode = mode

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` gives each matrix's trial, if trials have several."""
        self._check_parameters()
        matrices = checked_matrices(X)
        self.reference_ = riemannian_mean(matrices, tolerance=1e-8)
        self.classifier_ = clone(self.classifier).fit(symmetrize(whiten(matrices, self.reference_)), y, groups)
        self.classes_ = self.classifier_.classes_
        self.counts_ = np.unique(np.asarray(y), return_counts=True)[1].astype(float)
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "classes_")
        self._check_parameters()
        return np.array(list(self._stream(self.classifier_.matching(X))))

    def predict(self, X: ArrayLike) -> Array:
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]

    def _stream(self, matrices: Array) -> Iterator[Array]:
        classifier, reference, counts = deepcopy(self.classifier_), self.reference_, self.counts_.copy()
        for seen, matrix in enumerate(matrices, 1):
            recentered = symmetrize(whiten(matrix, reference))
            probabilities = softmax(classifier.scores(recentered[None])[0] / classifier.temperature_)
            yield probabilities
            if self.mode == "self":
                weights = _OWN_DECISION_WEIGHT * probabilities
                classifier.move_centroids(logm(recentered), incremental_steps(counts, weights, classifier.step))
            if self.mode != "off":
                reference = geodesic(reference, matrix, max(1 / (_REFERENCE_PRIOR + seen), classifier.step))

    def _check_parameters(self) -> None:
        if self.mode not in _MODES:
            raise ValueError(f"Unknown mode {self.mode!r}; the choices are {', '.join(_MODES)}.")
        if not (isinstance(self.classifier, Classifier) and self.classifier.adapts):
            raise ValueError(f"Adaptive needs realtime_spd's MDRM, TSLDA or FgMDRM; got {self.classifier!r:.80}.")
