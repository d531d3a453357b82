"""An epoch as an SPD matrix, by its covariance with the classes' templates (Barachant and Congedo 2014)."""

from collections.abc import Mapping

import numpy as np
from scipy.linalg import eigh

from ...geometry import Array, invsqrtm, riemannian_mean
from ...signal.covariance import shrink

_FILTERS_PER_CLASS = 4
_SHRINKAGE = 0.05
_MATRICES, _TOLERANCE = 100, 0.1  # Any base near the middle will do for the tangent space.


class XdawnCovariances:
    """xDAWN filters keep the directions in which each class's mean response stands out most."""

    stored = ("filters", "templates", "whitener", "shrinkage")

    def fit(self, epochs: Array, labels: Array) -> None:
        total = shrink(np.tensordot(epochs, epochs, ((0, 1), (0, 1)))[None] / epochs[..., 0].size, 1e-6)[0]
        means = [epochs[labels == label].mean(axis=0) for label in (0, 1)]
        count = min(_FILTERS_PER_CLASS, max(1, len(total) // 2))
        filters = [eigh(mean.T @ mean, total)[1][:, -count:] for mean in means]
        templates = np.hstack([mean @ own for mean, own in zip(means, filters, strict=True)])
        self.filters, self.templates = np.hstack(filters), templates / (templates.std(axis=0) + 1e-12)
        self.shrinkage, self.whitener = np.array(_SHRINKAGE), np.eye(4 * count)
        self.whitener = invsqrtm(
            riemannian_mean(self.transform(epochs[:: -(-len(epochs) // _MATRICES)]), tolerance=_TOLERANCE)
        )

    def transform(self, epochs: Array) -> Array:
        """Recentered matrices for (count, times, channels) epochs."""
        stacked = np.empty((*epochs.shape[:2], len(self.whitener)))
        half = self.filters.shape[1]
        stacked[..., :half], stacked[..., half:] = self.templates, epochs @ self.filters
        return self.whitener @ shrink(stacked.mT @ stacked, float(self.shrinkage)) @ self.whitener

    def to_arrays(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in self.stored}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        for name in self.stored:
            setattr(self, name, np.array(arrays[name]))
