"""Regularised linear discriminants on tangent vectors."""

from dataclasses import dataclass

import numpy as np
from sklearn.covariance import ledoit_wolf_shrinkage

from ..geometry import Array, from_spectrum, from_upper, upper
from .held_out import fit_temperature, losses, trial_folds

_MOST_AXES = 300
_MOST_VALUES = 4_000_000
# (shrinkage, sharpen), with the candidate to beat first: calibrations are short, so it is a cautious one.
_CANDIDATES = [(shrinkage, sharpen) for sharpen in (True, False) for shrinkage in (0.8, 0.95, 0.5, 0.2, 0.05)]
_STANDARD_ERRORS_TO_WIN = 2.0
_ENOUGH_TO_SHARPEN = 5


@dataclass(frozen=True)
class Scatter:
    """The within-class covariance: a scale for each feature, and the leading axes once they are scaled.

    A dense cap has far more tangent dimensions than windows, so the full matrix is never formed.
    """

    deviations: Array
    axes: Array
    variances: Array

    @classmethod
    def of(cls, residuals: Array, standardize: bool) -> "Scatter":
        """With `standardize`, shrinkage is towards the diagonal; without, towards a scaled identity."""
        deviations = _deviations(residuals) if standardize else np.full(residuals.shape[1], max(residuals.std(), 1e-6))
        return cls._of_rows(deviations, residuals / deviations, len(residuals))

    def moved(self, residuals: Array, step: float) -> "Scatter":
        """A share `step` of the way to the covariance of these residuals."""
        old = np.sqrt((1 - step) * self.variances)[:, None] * self.axes
        new = np.sqrt(step / len(residuals)) * residuals / self.deviations
        growth = 1 - step + np.vdot(new, new) / len(self.deviations)  # Scaled features keep a mean variance of one.
        return self._of_rows(self.deviations * np.sqrt(growth), np.concatenate([old, new]), growth)

    @classmethod
    def _of_rows(cls, deviations: Array, scaled: Array, divisor: float) -> "Scatter":
        count, size = scaled.shape
        values, vectors = np.linalg.eigh(scaled @ scaled.T if count < size else scaled.T @ scaled)
        keep = min(_MOST_AXES, _MOST_VALUES // size, int((values > 1e-10 * max(values[-1], 1)).sum()))
        values, axes = values[len(values) - keep :], vectors[:, len(values) - keep :].T
        if count < size:
            axes = (axes / np.sqrt(values)[:, None]) @ scaled
        return cls(deviations, np.ascontiguousarray(axes), values / divisor)

    def apply(self, vectors: Array, shrinkage: float, exponent: int) -> Array:
        """Multiply rows by the shrunk covariance, or (exponent -1) by its inverse."""
        count, size = self.axes.shape
        other_variance = max(0.0, size - self.variances.sum()) / max(1, size - count)
        floor = ((1 - shrinkage) * other_variance + max(shrinkage, 1e-9)) ** exponent
        gains = ((1 - shrinkage) * self.variances + max(shrinkage, 1e-9)) ** exponent
        scales = self.deviations**exponent
        scaled = vectors * scales
        return (floor * scaled + ((scaled @ self.axes.T) * (gains - floor)) @ self.axes) * scales


def _deviations(residuals: Array) -> Array:
    """With a floor, since bridged channels give features that never vary."""
    deviations = residuals.std(axis=0)
    return np.maximum(deviations, max(0.1 * np.median(deviations), 1e-6))


def _ledoit_wolf(vectors: Array, labels: Array) -> float:
    """The mean of the classes' own Ledoit-Wolf intensities, on standardised features."""
    classes = [vectors[labels == k] for k in range(labels.max() + 1)]
    return float(np.mean([ledoit_wolf_shrinkage(own / _deviations(own)) if len(own) > 2 else 1 for own in classes]))


def class_statistics(
    vectors: Array, labels: Array, standardize: bool = False, weights: Array | None = None
) -> tuple[Array, Scatter]:
    weights = np.ones(len(labels)) if weights is None else weights
    means = np.array([np.average(vectors[labels == k], 0, weights[labels == k]) for k in range(labels.max() + 1)])
    return means, Scatter.of((vectors - means[labels]) * np.sqrt(weights)[:, None], standardize)


def discriminant(means: Array, scatter: Scatter, shrinkage: float, sharpen: bool) -> tuple[Array, Array]:
    """Weights (K, p) and intercepts (K,) of the class scores.

    Folded into a symmetric matrix, a weight vector's eigenvectors are spatial filters. A few large
    eigenvalues carry the rhythms and the many small ones fit noise, so `sharpen` squares them (keeping
    their signs) and solves the discriminant again within the resulting directions.
    """
    centre = means.mean(axis=0)
    contrasts = means - centre
    weights = scatter.apply(contrasts, shrinkage, -1)
    if sharpen:
        values, filters = np.linalg.eigh(from_upper(weights))
        directions = upper(from_spectrum(values * np.abs(values), filters))
        covariance = scatter.apply(directions, shrinkage, 1) @ directions.T
        weights = contrasts @ directions.T @ np.linalg.pinv(covariance, 1e-9, hermitian=True) @ directions
    return weights, -(weights * (centre + contrasts / 2)).sum(axis=1)


def held_out_scores(vectors: Array, labels: Array, folds: list[Array], candidates: list[tuple[float, bool]]) -> Array:
    """(candidates, count, K), for each (shrinkage, sharpen)."""
    scores = np.zeros((len(candidates), len(labels), labels.max() + 1))
    for held in folds:
        statistics = class_statistics(vectors[~held], labels[~held])
        for own, candidate in zip(scores, candidates, strict=True):
            weights, intercepts = discriminant(*statistics, *candidate)
            own[held] = vectors[held] @ weights.T + intercepts
    return scores


def usual_regularisation(channels: int) -> tuple[float, bool]:
    """The shrinkage, and whether to sharpen. A few channels have no spatial filters to spare."""
    return _CANDIDATES[0] if channels >= _ENOUGH_TO_SHARPEN else (0.5, False)


def choose_regularisation(
    vectors: Array, labels: Array, trials: Array | None, shrinkage: float | None, sharpen: bool | None
) -> tuple[float, bool]:
    """Fill in what is None: by Ledoit-Wolf for independent matrices, else on held-out trials."""
    if trials is None:
        return _ledoit_wolf(vectors, labels) if shrinkage is None else shrinkage, bool(sharpen)
    candidates = list(
        dict.fromkeys(
            (s if shrinkage is None else shrinkage, sharp if sharpen is None else sharpen) for s, sharp in _CANDIDATES
        )
    )
    folds = list(trial_folds(labels, trials, 5))
    if len(candidates) == 1 or not folds:
        return candidates[0]
    scores = held_out_scores(vectors, labels, folds, candidates)
    index = np.unique(trials, return_inverse=True)[1]
    trial_losses = np.array(
        [
            np.bincount(index, losses(own, labels, trials, fit_temperature(own, labels, trials))) / np.bincount(index)
            for own in scores
        ]
    )
    gains = trial_losses[0] - trial_losses
    error = gains.std(axis=1, ddof=1) / np.sqrt(gains.shape[1])
    return candidates[int(np.argmax(gains.mean(axis=1) - _STANDARD_ERRORS_TO_WIN * error))]
