"""Choices made on held-out trials: the folds, and the temperature of the probabilities."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import minimize_scalar

from ..geometry import Array


def trial_folds(labels: Array, trials: Array, most: int) -> Iterator[Array]:
    """Masks of held-out windows: consecutive whole trials from every class. None if a class has one trial."""
    by_class = [np.unique(trials[labels == label]) for label in np.unique(labels)]
    count = min(most, *map(len, by_class))
    for fold in range(count if count > 1 else 0):
        yield np.isin(trials, np.concatenate([np.array_split(own, count)[fold] for own in by_class]))


def _targets(labels: Array, trials: Array, classes: int) -> Array:
    """The labels as probabilities, softened by the number of trials (Laplace's rule).

    Otherwise a calibration without a single error would claim certainty. A class of one trial cannot be held out,
    and so proves next to nothing.
    """
    proven = all(np.ptp(trials[labels == label]) for label in np.unique(labels))
    doubt = 1 / ((len(np.unique(trials)) if proven else classes) + classes)
    return np.eye(classes)[labels] * (1 - classes * doubt) + doubt


def _cross_entropy(scores: Array, targets: Array) -> Array:
    return np.logaddexp.reduce(scores, axis=1) - np.vecdot(targets, scores)


def losses(scores: Array, labels: Array, trials: Array, temperature: float) -> Array:
    """Each window's cross-entropy."""
    return _cross_entropy(scores / temperature, _targets(labels, trials, scores.shape[1]))


def fit_temperature(scores: Array, labels: Array, trials: Array) -> float:
    """The divisor of held-out scores under which their softmax is best calibrated."""
    spread = float((scores - scores.mean(axis=1, keepdims=True)).std()) or 1.0
    targets = _targets(labels, trials, scores.shape[1])
    best = minimize_scalar(
        lambda exponent: _cross_entropy(scores / (spread * np.exp(exponent)), targets).mean(),
        bounds=(-4, 4),
        method="bounded",
    )
    return float(spread * np.exp(best.x))
