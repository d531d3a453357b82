"""How well each item's predicted response explains the signal, at each lag."""

import numpy as np

from ... import limits
from ...geometry import Array
from .rules import Rules

_NEAR_LAGS = 4  # Within this many steps of the best lag, a fit is the response itself and not chance.
_AMPLITUDE_SPREAD = 0.3  # The response's size in one selection is its usual size, give or take this share.
_NOISE_PRIOR = 12.0  # The trained noise level counts for this many observations.


class Evidence:
    """A regression of the observed values on each item's predicted ones, kept as sums of products.

    The result is a Bayes factor against no response at all. The offset and the noise level are unknown, and the
    response's size has a Gaussian prior about its usual one. With `chance_items`, the noise is scaled up by how well
    the items fit at other lags, since no whitening is perfect. That many more are assumed to fit as noise would.
    """

    def __init__(self, lags: int, rules: Rules) -> None:
        self._rules, self._count = rules, 0
        self._observed, self._predicted = np.zeros((2, lags)), np.zeros((2, limits.ITEMS))
        self._products = np.zeros((limits.ITEMS, lags))

    def add(self, observed: Array, predicted: Array, columns: list[int] | slice) -> None:
        """Take (values, lags) and (values, items). Items that are not in `columns` are predicted to be zero."""
        self._count += len(observed)
        self._observed += observed.sum(axis=0), (observed * observed).sum(axis=0)
        self._predicted[:, columns] += predicted.sum(axis=0), (predicted * predicted).sum(axis=0)
        self._products[columns] += predicted.T @ observed

    def log_ratios(self, items: int, lags: slice) -> Array:
        """(items, lags)."""
        rules, count = self._rules, max(1, self._count)
        (observed, squares), (predicted, energy) = self._observed[:, lags], self._predicted[:, :items, None]
        fit = self._products[:items, lags] - predicted * observed / count
        energy = np.maximum(energy - predicted * predicted / count, 1e-12)
        total, freedom = (
            squares - observed * observed / count + _NOISE_PRIOR,
            count - 1 + _NOISE_PRIOR,
        )
        if rules.chance_items is not None:
            excess = self._chance_excess(fit / np.sqrt(energy * total / freedom), rules.chance_items)
            fit, energy = fit / excess, energy / excess
        precision = _AMPLITUDE_SPREAD**-2
        explained = (fit + precision) ** 2 / (energy + precision) - precision
        return -freedom / 2 * np.log1p(-np.minimum(explained / total, 1 - 1e-9)) - np.log1p(energy / precision) / 2

    @staticmethod
    def _chance_excess(scores: Array, assumed_items: float) -> float:
        best_lag = int(scores.max(axis=0).argmax())
        far = scores[:, np.abs(np.arange(scores.shape[1]) - best_lag) > _NEAR_LAGS]
        return (
            max(1.0, (np.vdot(far, far) / far.shape[1] + assumed_items) / (len(far) + assumed_items))
            if far.size
            else 1.0
        )
