"""One selection's evidence so far, and the joint posterior over its items and the lag."""

from dataclasses import dataclass

import numpy as np

from ...geometry import Array
from .evidence import Evidence
from .log import Selection
from .rules import Rules

AWAY_ODDS = 1.0  # Before a selection, the odds that the person attends to no item.
_PRIOR_DOUBT = 0.1  # This share of a `prior:` is spread evenly, so that every item stays within reach.


@dataclass(frozen=True)
class Choice:
    """The likeliest item. `shares` assume that some item is attended, and `confidence` does not.

    `away_ratio` is how much the evidence has raised the odds that none is. `lag_shares` go with the `lags`.
    """

    item: str
    confidence: float
    shares: dict[str, float]
    away_ratio: float
    lags: Array
    lag_shares: Array

    @property
    def lag(self) -> int:
        return int(self.lags[self.lag_shares.argmax()])


class Tally:
    """`lag_prior` gives the probabilities of the lags about `centre`."""

    def __init__(self, selection: Selection, centre: int, lag_prior: Array, away_odds: float, rules: Rules) -> None:
        self._selection, self._lag_prior, self._away_odds, self._rules = selection, lag_prior, away_odds, rules
        self._lags = centre + np.arange(len(lag_prior)) - len(lag_prior) // 2
        self._evidence = Evidence(len(lag_prior), rules)
        self._items: dict[str, int] = {}

    def add(self, items: tuple[str, ...], compared: tuple[Array, Array] | None) -> None:
        """Take the items of a stimulus and, unless its signal was unusable, what the decoder made of it."""
        known = self._selection.items
        columns = [self._items.setdefault(item, len(self._items)) for item in items if item in known]
        if compared is not None:
            self._evidence.add(compared[0], compared[1][:, : len(columns)], columns)

    def choice(self, reach: int) -> Choice | None:
        """Only the lags within `reach` of the centre are weighed."""
        if not self._items:
            return None
        lags = slice(len(self._lags) // 2 - reach, len(self._lags) // 2 + reach + 1)
        ratios, lag_prior = self._evidence.log_ratios(len(self._items), lags), self._lag_prior[lags]
        lag_prior = lag_prior / lag_prior.sum()
        top = max(float(ratios.max()), 0.0)
        joint = np.exp(np.maximum(ratios - top, -700)) * self._item_prior()[:, None] * lag_prior
        by_item, attended, nothing = joint.sum(axis=1), float(joint.sum()), float(np.exp(-top))
        best, away = int(by_item.argmax()), self._away_odds * nothing
        return Choice(
            list(self._items)[best],
            float(by_item[best]) / (attended + away),
            dict(zip(self._items, (by_item / attended).tolist(), strict=True)),
            nothing / attended,
            self._lags[lags],
            (joint.sum(axis=0) + away * lag_prior) / (attended + away),
        )

    def _item_prior(self) -> Array:
        """The items that the `prior:` marker leaves out share the rest. None is ever ruled out."""
        if not (given := self._selection.prior):
            return np.full(len(self._items), 1 / len(self._items))
        rest = max(0.0, 1 - sum(given.values())) / max(1, len(self._items.keys() - given.keys()))
        prior, doubt = np.array([given.get(item, rest) for item in self._items]) + 1e-12, _PRIOR_DOUBT
        return (1 - doubt) * prior / prior.sum() + doubt / len(prior)
