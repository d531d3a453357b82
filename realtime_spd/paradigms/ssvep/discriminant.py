"""A shrunk discriminant on a few plain features."""

from collections.abc import Mapping

import numpy as np

from ...classifiers.discriminant import class_statistics, discriminant
from ...classifiers.held_out import fit_temperature, trial_folds
from ...geometry import Array

_SHRINKAGE = 0.2
_FOLDS = 5


def _solve(vectors: Array, labels: Array) -> tuple[Array, Array]:
    return discriminant(*class_statistics(vectors, labels, standardize=True), _SHRINKAGE, sharpen=False)


class PlainLDA:
    """Its scores are log likelihoods, scaled on held-out trials."""

    weights: Array
    intercepts: Array

    def fit(self, vectors: Array, labels: Array, trials: Array) -> None:
        self.weights, self.intercepts = _solve(vectors, labels)
        scores = vectors @ self.weights.T + self.intercepts
        for held in trial_folds(labels, trials, _FOLDS):
            weights, intercepts = _solve(vectors[~held], labels[~held])
            scores[held] = vectors[held] @ weights.T + intercepts
        temperature = fit_temperature(scores, labels, trials)
        self.weights, self.intercepts = self.weights / temperature, self.intercepts / temperature

    def scores(self, vector: Array) -> Array:
        return self.weights.dot(vector) + self.intercepts

    def to_arrays(self) -> dict[str, Array]:
        return {"weights": self.weights, "intercepts": self.intercepts}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        self.weights, self.intercepts = np.array(arrays["weights"]), np.array(arrays["intercepts"])
