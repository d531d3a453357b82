"""What all classifiers share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from copy import copy, deepcopy
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from ..geometry import Array, expm, symmetrize
from .held_out import fit_temperature, trial_folds


class Classifier(ClassifierMixin, BaseEstimator, ABC):
    """A classifier on (count, n, n) SPD matrices. Classes have equal priors.

    A subclass gives `_fit`, `scores` and `centroids_`, and lists its fitted arrays in `stored`.
    Scores are log-probabilities up to a constant and the temperature.
    """

    stored: ClassVar[tuple[str, ...]]
    shared: ClassVar[tuple[str, ...]] = ()  # Large attributes that are replaced but never changed in place.
    banks: ClassVar[bool] = True  # Whether it is quick enough to fit once for each band.
    folds: ClassVar[int] = 5

    centroids_: Array
    step: float

    def __deepcopy__(self, memo: dict) -> Self:
        """The learner copies its decoder in the live loop, so what is `shared` is not copied."""
        memo[id(self)] = twin = copy(self)
        twin.__dict__.update(deepcopy({name: own for name, own in vars(self).items() if name not in self.shared}, memo))
        return twin

    @property
    def adapts(self) -> bool:
        return True

    @abstractmethod
    def _fit(self, matrices: Array, labels: Array, trials: Array | None, weights: Array | None) -> None:
        """Fit on labels 0 to K - 1, and on positive weights with a mean of one."""

    @abstractmethod
    def scores(self, matrices: Array) -> Array:
        """(count, K) scores."""

    def _learn(self, matrix: Array, label: int, step: float) -> None:
        raise NotImplementedError(f"{type(self).__name__} cannot adapt its classes; fit it again instead.")

    def _prepare(self) -> None:
        """Derive what scoring needs from the stored arrays."""

    def window_scores(self, matrix: Array, logarithm: Array | None = None) -> Array:
        """`scores` for one matrix, whose logarithm the caller may already have."""
        return self.scores(matrix[None])[0]

    def linear_form(self) -> tuple[Array, Array] | None:
        """Weights (K, n, n) on a logarithm and intercepts (K,), with the temperature, if the scores are linear."""
        return None

    def without_search(self, channels: int) -> None:
        """Take the usual value for whatever fitting would choose on held-out trials."""

    def as_fitted_settings(self) -> Self:
        """An unfitted copy that keeps the choices made in fitting."""
        return clone(self)

    def fit_only(self, matrices: Array, labels: Array, trials: Array | None, weights: Array | None = None) -> Self:
        """Fit on labels 0 to K - 1, with no checks and at a temperature of one."""
        self.classes_, self.n_channels_, self.temperature_ = np.arange(labels.max() + 1), matrices.shape[-1], 1.0
        self._fit(matrices, labels, trials, weights)
        self._prepare()
        return self

    def fit_logarithms(self, logarithms: Array, labels: Array, trials: Array | None) -> Self:
        """`fit_only`, for recentered matrices that are given as their logarithms."""
        return self.fit_only(symmetrize(expm(logarithms)), labels, trials)

    def _fit_temperature(self, matrices: Array, labels: Array, trials: Array) -> None:
        scores = self.scores(matrices)
        for held in trial_folds(labels, trials, self.folds):
            other = self.as_fitted_settings().fit_only(matrices[~held], labels[~held], trials[~held])
            scores[held] = other.scores(matrices[held])
        self.temperature_ = fit_temperature(scores, labels, trials)

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Fit on matrices `X` and labels `y`.

        `groups` gives each matrix's trial. With it, regularisation and the temperature of the
        probabilities are chosen on held-out trials, as overlapping windows require. `sample_weight` weighs the
        matrices in the fit, but not in those choices. A matrix of weight zero is left out altogether.
        """
        matrices = checked_matrices(X)
        kept = (weights := checked_weights(sample_weight, matrices)) > 0
        classes, labels = np.unique(_one_each(y, matrices)[kept], return_inverse=True)
        if len(classes) < 2:
            raise ValueError("Fitting needs two or more classes.")
        shares = None if sample_weight is None else weights[kept] / weights[kept].mean()
        trials = None if groups is None else np.unique(_one_each(groups, matrices)[kept], return_inverse=True)[1]
        self.fit_only(matrices[kept], labels, trials, shares)
        if trials is not None:
            self._fit_temperature(matrices[kept], labels, trials)
        self.classes_ = classes
        return self

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        step: float | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Move each matrix's class a share `step` of the way towards it, `sample_weight` times over.

        Unfitted, this is `fit`.
        """
        if not hasattr(self, "classes_"):
            if classes is not None and len(np.setdiff1d(np.asarray(classes), np.asarray(y))):
                raise ValueError("The first call to partial_fit needs an example of every class.")
            return self.fit(X, y, sample_weight=sample_weight)
        matrices = self.matching(X)
        names = _one_each(y, matrices)
        if len(unknown := np.setdiff1d(names, self.classes_)):
            raise ValueError(f"Unknown classes {unknown.tolist()}; the fitted ones are {self.classes_.tolist()}.")
        steps = 1 - (1 - (self.step if step is None else step)) ** checked_weights(sample_weight, matrices)
        for matrix, label, own in zip(matrices, np.searchsorted(self.classes_, names), steps, strict=True):
            self._learn(matrix, int(label), float(own))
        self._prepare()
        return self

    def move_centroids(self, logarithms: Array, steps: Array) -> None:
        """Move each class its own share of the way to a matrix, given as one logarithm for all or as one for each."""
        matrices = np.broadcast_to(expm(logarithms), (len(steps), *logarithms.shape[-2:]))
        for label in np.flatnonzero(steps):
            self._learn(matrices[label], int(label), float(steps[label]))
        self._prepare()

    def separation(self) -> float:
        """By how much each centroid scores higher for its own class than for the average class."""
        scores = self._centroid_scores() / self.temperature_
        return float(scores.diagonal().mean() - scores.mean())

    def _centroid_scores(self) -> Array:
        return self.scores(self.centroids_)

    def learn_scatter(self, logarithms: Array, label: int, step: float) -> None:
        """Move the within-class covariance, if it keeps one, towards that of a trial's recentered logarithms."""

    def decision_function(self, X: ArrayLike) -> Array:
        """(count, K) log probabilities up to a constant or, with two classes, the log odds of the second."""
        matrices = self.matching(X)
        scores = self.scores(matrices) / self.temperature_
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict_proba(self, X: ArrayLike) -> Array:
        matrices = self.matching(X)
        return softmax(self.scores(matrices) / self.temperature_, axis=1)

    def predict(self, X: ArrayLike) -> Array:
        matrices = self.matching(X)
        return self.classes_[self.scores(matrices).argmax(axis=1)]

    def to_arrays(self) -> dict[str, Array]:
        names = ("classes_", "n_channels_", "temperature_", *self.stored)
        return {name.rstrip("_"): np.asarray(getattr(self, name)) for name in names}

    def restore(self, arrays: Mapping[str, Array]) -> Self:
        """Take on the fitted state that `to_arrays` gave."""
        for name in ("classes_", "n_channels_", "temperature_", *self.stored):
            array = arrays[name.rstrip("_")]
            setattr(self, name, np.array(array, order="C") if array.ndim else array.item())
        self._prepare()
        return self

    def matching(self, X: ArrayLike) -> Array:
        """`X` as an array, if it holds matrices that this fitted classifier can take."""
        check_is_fitted(self, "classes_")
        matrices = checked_matrices(X)
        if matrices.shape[-1] != self.n_channels_:
            raise ValueError(f"Fitted on {self.n_channels_} channels, but given {matrices.shape[-1]}.")
        return matrices


def checked_matrices(X: ArrayLike) -> Array:
    matrices = np.asarray(X, dtype=float)
    if matrices.ndim != 3 or matrices.shape[1] != matrices.shape[2] or not matrices.size:
        raise ValueError(f"Expected covariance matrices of shape (count, n, n); got {matrices.shape}.")
    if not np.isfinite(matrices).all():
        raise ValueError("The matrices hold NaN or infinity.")
    if np.abs(matrices - matrices.mT).max() > 1e-4 * np.abs(matrices).max():
        raise ValueError("The matrices must be symmetric.")
    try:
        np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        raise ValueError("The matrices must be positive definite; shrink rank-deficient covariances.") from None
    return matrices


def checked_weights(sample_weight: ArrayLike | None, matrices: Array) -> Array:
    weights = np.ones(len(matrices)) if sample_weight is None else _one_each(sample_weight, matrices).astype(float)
    if not (np.isfinite(weights).all() and (weights >= 0).all()):
        raise ValueError("sample_weight must be finite, and not negative.")
    return weights


def _one_each(values: ArrayLike, matrices: Array) -> Array:
    array = np.asarray(values)
    if array.shape != (len(matrices),):
        raise ValueError(f"Expected one value for each of {len(matrices)} matrices; got shape {array.shape}.")
    return array
