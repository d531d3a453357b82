"""Online adaptation as a scikit-learn estimator."""

from collections.abc import Iterator
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted

from ..geometry import Array, logm, riemannian_mean, symmetrize, whiten
from ..interface.feed import AdaptMode
from ..interface.settings import AdaptationSettings
from ..signal.observation import View
from ..signal.recentering import Recentering
from .bands import BandDecoder
from .base import Classifier, checked_matrices, checked_weights
from .decoder import ClassDecoder, Episode
from .learner import Learner

_TRIAL_SECONDS = 4.0  # The live pipeline counts its memory in seconds, and here each matrix is one trial.


class Adaptive(ClassifierMixin, BaseEstimator):
    """Adapts `MDRM`, `TSLDA` or `FgMDRM` with the live pipeline's own recentering and learner.

    `predict`, `predict_proba` and `score` take (count, n, n) covariances as a stream, in the order of recording.
    Each is classified, and then learned from. Every call starts from the fitted estimator and leaves it unchanged.
    `mode` is one of:
        off: classify as fitted.
        recenter: whiten each matrix by the online Riemannian mean of those before it.
        self: also move each class centroid towards the matrix, weighted by that class's probability.
        supervised: move the centroid of its true class instead. Give the labels as `y`.
    The classifier's `step` is the least share of the way that a centroid moves, so 1 / `step` trials are remembered.
    `anchor` is the setting `adaptation.self_anchor`. Live it is 0.5, since people ignore cues; here each matrix is a
    real attempt.

    >>> import numpy as np
    >>> from realtime_spd import MDRM
    >>> X, y = np.array([np.diag([power, 1 / power, 1]) for power in (2.0, 0.5) * 20]), ["left", "right"] * 20
    >>> next_day = X * [5, 1, 1]  # The first electrode has become louder.
    >>> MDRM().fit(X, y).score(next_day, y), Adaptive(MDRM()).fit(X, y).score(next_day, y) > 0.9
    (0.5, True)
    """

    def __init__(self, classifier: Classifier, mode: AdaptMode = "self", anchor: float = 0.0) -> None:
        self.classifier = classifier
        self.mode = mode
        self.anchor = anchor

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """`groups` gives each matrix's trial, if trials have several."""
        self._check_parameters()
        matrices, labels = checked_matrices(X), np.asarray(y)
        self.reference_ = riemannian_mean(matrices, weights := checked_weights(sample_weight, matrices), tolerance=1e-8)
        self.classifier_ = clone(self.classifier)
        if hasattr(self.classifier_, "centered"):
            self.classifier_.centered = True
        self.classifier_.fit(symmetrize(whiten(matrices, self.reference_)), labels, groups, sample_weight)
        self.classes_, trials = (
            self.classifier_.classes_,
            np.arange(len(labels)) if groups is None else np.asarray(groups),
        )
        self.counts_ = np.array([len(np.unique(trials[(labels == name) & (weights > 0)])) for name in self.classes_])
        return self

    def decision_function(self, X: ArrayLike, y: ArrayLike | None = None) -> Array:
        """(count, K) log probabilities or, with two classes, the log odds of the second."""
        scores = np.log(np.maximum(self.predict_proba(X, y), np.finfo(float).tiny))
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict_proba(self, X: ArrayLike, y: ArrayLike | None = None) -> Array:
        """Under `supervised`, each label of `y` is used only after its matrix has been classified."""
        check_is_fitted(self, "classes_")
        self._check_parameters()
        matrices = self.classifier_.matching(X)
        return np.array(list(self._stream(matrices, self._truths(y, len(matrices)))))

    def predict(self, X: ArrayLike, y: ArrayLike | None = None) -> Array:
        probabilities = self.predict_proba(X, y)
        return self.classes_[probabilities.argmax(axis=1)]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        return float(accuracy_score(y, self.predict(X, y), sample_weight=sample_weight))

    def _truths(self, y: Any, count: int) -> list[str | None]:
        if self.mode != "supervised":
            return [None] * count
        if y is None or np.shape(y) != (count,) or not np.isin(y, self.classes_).all():
            raise ValueError(f"The supervised mode needs `y`: one of {self.classes_.tolist()} for each matrix.")
        return [str(label) for label in np.searchsorted(self.classes_, y)]

    def _stream(self, matrices: Array, truths: list[str | None]) -> Iterator[Array]:
        settings, names = (
            AdaptationSettings(self_anchor=self.anchor),
            [str(label) for label in range(len(self.classes_))],
        )
        decoder = BandDecoder(names, {0: self.classifier_}, settings).begin_with(self.counts_)
        half_life = _TRIAL_SECONDS * np.log(0.5) / np.log1p(-np.clip(self.classifier_.step, 1e-9, 1 - 1e-9))
        learner = Learner(decoder, None, half_life, self.mode)
        recentering = Recentering(settings, _TRIAL_SECONDS, self.reference_[None], logm(decoder.centroids))
        for matrix, truth in zip(matrices, truths, strict=True):
            recentered = symmetrize(recentering.reference.whiten(matrix[None]))
            view, current = View(recentered, logm(recentered)), learner.decoder
            assert isinstance(current, ClassDecoder)
            yield np.array(probabilities := current.probabilities(view))
            if learner.is_on:
                learner.learn(Episode([view], dict(zip(names, probabilities, strict=True)), truth, _TRIAL_SECONDS))
            if self.mode != "off":
                recentering.add(view.logarithms, probabilities)

    def _check_parameters(self) -> None:
        if self.mode not in get_args(AdaptMode):
            raise ValueError(f"Unknown mode {self.mode!r}; the choices are {', '.join(get_args(AdaptMode))}.")
        if not (isinstance(self.classifier, Classifier) and self.classifier.adapts):
            raise ValueError(f"Adaptive needs realtime_spd's MDRM, TSLDA or FgMDRM; got {self.classifier!r:.80}.")
