"""How well each item's predicted response explains the signal, at each lag."""

import numpy as np

from ... import limits
from ...geometry import Array

NEAR_LAGS = 4  # Within this many steps of the best lag, a fit is the response itself and not chance.
_SUREST_CHANCE = 4.0  # In standard deviations.
_AMPLITUDE_SPREAD = 0.3  # The response's size in one selection is its usual size, give or take this share.
_NOISE_PRIOR = 12.0  # The trained noise level counts for this many observations.


class Evidence:
    """A regression of the observed values on each item's predicted ones, kept as sums of products.

    The result is a Bayes factor against no response at all. The offset and the noise level are unknown, and the
    response's size has a Gaussian prior about its usual one. With `chance_items`, the noise is scaled up by how well
    the items fit at other lags, since no whitening is perfect. That many more are assumed to fit as noise would.
    """

    def __init__(self, signs: int, lags: int, chance_items: float | None) -> None:
        self._chance_items, self._count, self._offsets = chance_items, 0, np.tile(np.arange(lags), signs)
        self._observed, self._predicted = np.zeros((2, signs * lags)), np.zeros((2, limits.ITEMS))
        self._products = np.zeros((limits.ITEMS, signs * lags))

    def add(self, observed: Array, predicted: Array, columns: list[int] | slice) -> None:
        """Take (values, lags) and (values, items). Items that are not in `columns` are predicted to be zero."""
        self._count += len(observed)
        self._observed += observed.sum(axis=0), (observed * observed).sum(axis=0)
        self._predicted[:, columns] += predicted.sum(axis=0), (predicted * predicted).sum(axis=0)
        self._products[columns] += predicted.T @ observed

    def log_ratios(self, items: int) -> Array:
        """(items, lags)."""
        count = max(1, self._count)
        (observed, squares), (predicted, energy) = self._observed, self._predicted[:, :items, None]
        fit = self._products[:items] - predicted * observed / count
        energy = np.maximum(energy - predicted * predicted / count, 1e-12)
        total, freedom = (
            squares - observed * observed / count + _NOISE_PRIOR,
            count - 1 + _NOISE_PRIOR,
        )
        if self._chance_items is not None:
            excess = self._chance_excess(fit / np.sqrt(energy * total / freedom), self._chance_items)
            fit, energy = fit / excess, energy / excess
        precision = _AMPLITUDE_SPREAD**-2
        explained = (fit + precision) ** 2 / (energy + precision) - precision
        return -freedom / 2 * np.log1p(-np.minimum(explained / total, 1 - 1e-9)) - np.log1p(energy / precision) / 2

    def _chance_excess(self, scores: Array, assumed_items: float) -> float:
        """A shifted copy of the attended code fits well at another lag, which is not chance. So each fit is capped."""
        is_far = np.abs(self._offsets - self._offsets[scores.argmax() % scores.shape[1]]) > NEAR_LAGS
        squares = np.minimum(scores * scores, _SUREST_CHANCE**2).sum(axis=0).dot(is_far) / np.count_nonzero(is_far)
        return max(1.0, (squares + assumed_items) / (len(scores) + assumed_items))
