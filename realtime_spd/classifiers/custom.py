"""The user's own estimator in the place of a classifier."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer

from ..errors import UserError
from ..geometry import Array, logm, upper
from .base import Classifier

_LEAST_PROBABILITY = 1e-12
_MOST_LEARNED_VALUES = 2_000_000  # Of what was learned in use, the model file keeps the newest.
_CENTROID_INPUTS = 50
_TAKE_WINDOWS = ("mne.decoding", "pyriemann.estimation", "braindecode")
_TAKE_ROWS = ("sklearn", "xgboost", "lightgbm", "catboost")


def wants_windows(estimator: Any) -> bool:
    return any(kind.__module__.startswith(_TAKE_WINDOWS) for kind in type(_first_step(estimator)).__mro__)


def _wants_rows(estimator: Any) -> bool:
    """Every estimator has scikit-learn's base classes, so only one of its finished estimators says anything."""
    if isinstance(first := _first_step(estimator), FunctionTransformer):
        return False
    makers = (kind.__module__ for kind in type(first).__mro__ if "fit" in vars(kind))
    return not wants_windows(first) and any(
        module.startswith(_TAKE_ROWS) and module != "sklearn.base" for module in makers
    )


def _first_step(estimator: Any) -> Any:
    """Through pipelines, and through searches and ensembles that only pass their input on."""
    if isinstance(estimator, Pipeline):
        inner = next((step for _, step in estimator.steps if step not in (None, "passthrough")), None)
    elif isinstance(estimator, FeatureUnion):
        inner = estimator.transformer_list[0][1]
    elif isinstance(estimator, FrozenEstimator) or type(estimator).__module__.startswith("sklearn"):
        members = vars(estimator).get("estimators")
        inner = members[0][1] if members else vars(estimator).get("estimator")
    else:
        inner = None
    return estimator if inner is None else _first_step(inner)


class Custom(Classifier):
    """A model file holds what the estimator was given and never its code, so it is fitted again on loading.

    `takes` is "covariances" or "windows". One of scikit-learn's own estimators is given the covariances as tangent
    vectors. Windows arrive recentered as (count, samples, channels), and `colour` turns them back into µV.
    `batches_` is zero for what `fit` was given, and numbers the later calls of `partial_fit`.
    """

    stored = ("matrices_", "labels_", "batches_", "colour_", "centroids_")
    shared = ("estimator", "colour", *stored)
    banks = False
    folds = 3

    def __init__(self, estimator: Any = None, takes: str = "covariances", colour: Array | None = None) -> None:
        self.estimator = estimator
        self.takes = takes
        self.colour = colour

    @property
    def adapts(self) -> bool:
        return hasattr(self.estimator, "partial_fit") and getattr(self.estimator, "adapts", True)

    def _fit(self, matrices: Array, labels: Array, trials: Array | None, weights: Array | None) -> None:
        self.matrices_, self.labels_, self.batches_ = self._compact(matrices), labels, np.zeros(len(labels))
        self.colour_ = np.eye(matrices.shape[-1]) if self.colour is None else self.colour
        self._follow_centroids()

    def _prepare(self) -> None:
        if self.estimator is None:
            raise UserError(
                "It uses a classifier of your own, and a model file never holds code. "
                "Name it with --classifier MODULE:NAME, or pass `classifier` in Python."
            )
        if not any(hasattr(self.estimator, method) for method in ("predict_proba", "decision_function")):
            raise UserError(f"{self.estimator!r:.80} is not a classifier with predict_proba or decision_function.")
        self._takes_rows = self.takes != "windows" and _wants_rows(self.estimator)
        self.fitted = clone(self.estimator, safe=False)
        for batch in np.unique(self.batches_):
            if not batch or self.adapts:
                own = self.batches_ == batch
                self._call(
                    self.fitted.partial_fit if batch else self.fitted.fit, self.matrices_[own], self.labels_[own]
                )

    def learn(self, inputs: Array, labels: Array) -> None:
        """One call of the estimator's `partial_fit`."""
        self._call(self.fitted.partial_fit, inputs := self._compact(inputs), labels)
        batch = self.batches_.max() + 1
        kept = (self.batches_ == 0) | (self.batches_ > batch - _MOST_LEARNED_VALUES // inputs.size)
        self.matrices_ = np.concatenate([self.matrices_[kept], inputs])
        self.labels_ = np.concatenate([self.labels_[kept], labels])
        self.batches_ = np.concatenate([self.batches_[kept], np.full(len(labels), batch)])
        self._follow_centroids()

    def scores(self, matrices: Array) -> Array:
        if hasattr(self.fitted, "predict_proba"):
            return np.log(np.maximum(self._call(self.fitted.predict_proba, matrices), _LEAST_PROBABILITY))
        margins = self._call(self.fitted.decision_function, matrices)
        return margins if margins.ndim == 2 else np.column_stack([np.zeros_like(margins), margins])

    def _compact(self, inputs: Array) -> Array:
        return inputs.astype(np.float32) if self.takes == "windows" else inputs

    def _follow_centroids(self) -> None:
        """They only show how far the classes have moved, so the plain mean of the newest covariances will do."""
        own = [
            self.matrices_[np.flatnonzero(self.labels_ == label)[-_CENTROID_INPUTS:]]
            for label in range(self.labels_.max() + 1)
        ]
        if self.takes == "windows":
            own = [each.mT @ each / each.shape[1] + 1e-3 * np.eye(each.shape[2]) for each in own]
        self.centroids_ = np.array([each.mean(axis=0) for each in own])

    def _call(self, method: Callable[..., Any], inputs: Array, *labels: Array) -> Any:
        if self.takes == "windows":
            given, what = np.ascontiguousarray((inputs @ self.colour_).mT), "windows of filtered EEG"
        else:
            given, what = (upper(logm(inputs)), "tangent vectors") if self._takes_rows else (inputs, "covariances")
        try:
            return method(given, *labels)
        except Exception as error:  # The user's code can raise anything.
            raise UserError(
                f"Your classifier's {method.__name__} failed on {what} of shape {given.shape}: {error!r}. "
                'Say what it needs with takes="windows" or "covariances", or with --takes. '
                "If it needs rows, put pyRiemann's TangentSpace before it."
            ) from error
