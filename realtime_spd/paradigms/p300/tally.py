"""The evidence for each item of one selection."""

import math

import numpy as np

from ... import limits
from ...config.constants import Constants


class TallyConstants(Constants, frozen=True):
    surest_flash: float = 1e-4  # No one flash is believed beyond this probability,
    least_flashes: int = 2  # nor chooses an item alone.
    inattention_odds: float = 20.0  # Before any flash, looking away is as likely as this many items together.
    excess_share: float = 0.5


class Tally:
    """Adds each flash's log likelihood ratio to the items that it lit."""

    def __init__(self, constants: TallyConstants) -> None:
        self._constants = constants
        self._columns: dict[str, int] = {}
        # The count, sum and sum of squares of the scores: for each item, and for all flashes.
        self._moments, self._total = np.zeros((limits.ITEMS, 3)), np.zeros(3)

    def __len__(self) -> int:
        return len(self._columns)

    def add(self, items: tuple[str, ...], target_probability: float | None) -> None:
        """An unusable flash, with no probability, says nothing for or against its items."""
        columns = self._columns
        lit = [
            columns.setdefault(item, len(columns)) for item in items if item in columns or len(columns) < limits.ITEMS
        ]
        if target_probability is not None:
            share = min(max(target_probability, self._constants.surest_flash), 1 - self._constants.surest_flash)
            score = math.log(share / (1 - share))
            self._total += (moments := np.array([1.0, score, score * score]))
            self._moments[lit] += moments

    def shares(self) -> dict[str, float]:
        """The items' probabilities, if the person attends to one of them."""
        scores = self._moments[: len(self), 1]
        weights = np.exp(scores - scores.max())
        return dict(zip(self._columns, (weights / weights.sum()).tolist(), strict=True))

    def flashes_of(self, item: str) -> int:
        return int(self._moments[self._columns[item], 0])

    def attending(self, best: str) -> float:
        """The probability that the person attends to any item.

        The other items' scores should average minus half their variance. They lie higher when no P300 overlaps
        them, as in someone who looks away, and part of that excess is held against every flash.
        """
        count, total, squares = (self._total - self._moments[self._columns[best]]).tolist()
        excess = max(0.0, total + (squares - total * total / count) / 2) / count if count else 0.0
        scores = self._moments[: len(self)].dot((-self._constants.excess_share * excess, 1.0, 0.0))
        against = math.log(self._constants.inattention_odds) - np.logaddexp.reduce(scores)
        return 1 / (1 + math.exp(min(against, 700)))

    def last_choice(self) -> str | None:
        """What to choose when no more flashes will come: the best item, unless the person was not attending."""
        best = max(shares := self.shares(), key=shares.__getitem__)
        return best if self._moments[self._columns[best], 1] > 0 and self.attending(best) > 0.5 else None
