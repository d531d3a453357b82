"""One selection's evidence so far, and the joint posterior over its items, the lag and the sign."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...geometry import Array
from .evidence import NEAR_LAGS, Evidence
from .lag import Cut
from .log import Selection
from .rules import Rules

_PRIOR_DOUBT = 0.1  # This share of a `prior:` is spread evenly, so that every item stays within reach.


class Comparison(NamedTuple):
    """`observed` values (values, lags) and `predicted` ones (values, items), with a noise of about one.

    `shared` (values,) is what any item's stimulus would evoke, and is no part of `predicted`. It cannot tell the item,
    but at the stimulus's `onset` it tells the lag.
    """

    observed: Array
    predicted: Array
    shared: Array | None = None
    onset: bool = False


@dataclass(frozen=True)
class Choice:
    """The likeliest item. `attended` is the probability that any is, and `confidence` that this one is.

    `shares` and `joint` assume that some item is attended. `joint` is (items, signs, lags) about the `cut`.
    """

    item: str
    confidence: float
    attended: float
    shares: dict[str, float]
    cut: Cut
    joint: Array

    @cached_property
    def by_lag(self) -> Array:
        return self.joint.sum(axis=0)

    @property
    def likeliest(self) -> Cut:
        turned, index = np.unravel_index(self.by_lag.argmax(), self.by_lag.shape)
        return Cut(self.cut.lag + int(index) - self.by_lag.shape[1] // 2, self.cut.sign * (1 - 2 * int(turned)))

    @property
    def lag(self) -> int:
        return self.likeliest.lag

    @cached_property
    def rival_share(self) -> float:
        """That of the best other item at quite another lag, where a shifted copy of the same code would fit."""
        by_item = self.joint.sum(axis=1)
        best = int(by_item.sum(axis=1).argmax())
        is_far = np.abs(np.arange(by_item.shape[1]) - by_item[best].argmax()) > NEAR_LAGS
        return float(np.delete(by_item.dot(is_far), best).max(initial=0))


class Tally:
    """`lag_prior` gives the probabilities of (signs, lags) about the `cut`."""

    def __init__(self, selection: Selection, cut: Cut, lag_prior: Array, away_odds: float, rules: Rules) -> None:
        self._selection, self.cut, self._away_odds, self._shape = selection, cut, away_odds, lag_prior.shape
        self._lag_prior = lag_prior.ravel() / lag_prior.sum()
        self._evidence = Evidence(len(lag_prior), lag_prior.shape[1], rules.chance_items)
        self._items: dict[str, int] = {}
        self.saw_onset = False
        self._columns: tuple[tuple[str, ...], list[int] | slice, int] = (), [], 0
        self._prior_of: tuple[object, int, Array] = None, 0, np.ones(0)

    def add(self, items: tuple[str, ...], compared: Comparison | None) -> None:
        """Take the items of a stimulus and, unless its signal was unusable, what the decoder made of it."""
        columns, count = self._columns_of(items)
        if compared is None:
            return
        observed = compared.observed if self._shape[0] == 1 else np.hstack([compared.observed, -compared.observed])
        if compared.shared is not None:
            if compared.onset:
                self.saw_onset = True
                fit = compared.shared @ observed
                weighed = self._lag_prior * np.exp(fit - fit.max()) + 1e-300
                self._lag_prior = weighed / weighed.sum()
            observed = observed - compared.shared[:, None]
        self._evidence.add(observed, compared.predicted[:, :count], columns)

    def _columns_of(self, items: tuple[str, ...]) -> tuple[list[int] | slice, int]:
        """A flicker names the same items again and again, and a slice costs far less than a list."""
        if items != self._columns[0]:
            columns = [
                self._items.setdefault(item, len(self._items)) for item in items if item in self._selection.items
            ]
            self._columns = (
                items,
                slice(len(columns)) if columns == list(range(len(columns))) else columns,
                len(columns),
            )
        return self._columns[1:]

    def choice(self) -> Choice | None:
        if not self._items:
            return None
        ratios = self._evidence.log_ratios(len(self._items))
        top = max(float(ratios.max()), 0.0)
        joint = np.exp(np.maximum(ratios - top, -600)) * (self._item_prior() * self._lag_prior)
        if self._shape[0] > 1:
            # Upside down, one of two items looks exactly like the other. So only the likelier sign counts.
            by_sign = joint.reshape(-1, *self._shape)
            by_sign[:, by_sign.sum(axis=(0, 2)).argmin()] = 0
        by_item = joint.sum(axis=1)
        total, best = float(by_item.sum()), int(by_item.argmax())
        attended = total / (total + self._away_odds * float(np.exp(-top)))
        shares = dict(zip(self._items, (by_item / total).tolist(), strict=True))
        item = list(self._items)[best]
        return Choice(
            item, attended * shares[item], attended, shares, self.cut, (joint / total).reshape(-1, *self._shape)
        )

    def _item_prior(self) -> Array:
        """As a column. The items that the `prior:` marker leaves out share the rest. None is ever ruled out."""
        given, count = self._selection.prior, len(self._items)
        if self._prior_of[0] is not given or self._prior_of[1] != count:
            rest = max(0.0, 1 - sum(given.values())) / max(1, len(self._items.keys() - given.keys()))
            prior = np.array([given.get(item, rest) for item in self._items]) + 1e-12
            self._prior_of = given, count, ((1 - _PRIOR_DOUBT) * prior / prior.sum() + _PRIOR_DOUBT / count)[:, None]
        return self._prior_of[2]
