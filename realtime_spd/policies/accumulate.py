"""Choosing one of many items from the flashes that lit them."""

import math

from ..data import limits
from ..data.flashes import Flash, target_label
from ..features.observation import Observation
from ..signal.setup import Setup
from .policy import Belief, Policy

_SUREST_FLASH = 1e-4  # No single flash is believed beyond these odds.
_LEAST_FLASHES = 2  # Of the chosen item: one odd epoch must not choose.


class Tally:
    """Each item's log likelihood against the person attending to none of them."""

    def __init__(self, inattention_odds: float) -> None:
        self._inattention = math.log(inattention_odds)
        self.scores: dict[str, float] = {}
        self.flashes: dict[str, int] = {}

    def add(self, items: tuple[str, ...], target_probability: float | None) -> None:
        """An unusable flash, with no probability, says nothing for or against its items."""
        share = 0.5 if target_probability is None else min(max(target_probability, _SUREST_FLASH), 1 - _SUREST_FLASH)
        score = math.log(share / (1 - share))
        for item in items:
            if item in self.scores or len(self.scores) < limits.ITEMS:
                self.scores[item] = self.scores.get(item, 0.0) + score
                self.flashes[item] = self.flashes.get(item, 0) + (target_probability is not None)

    def posterior(self) -> tuple[dict[str, float], float]:
        """The items' probabilities if the person attends to one, and the probability that they do."""
        top = max(self.scores.values())
        weights = [math.exp(score - top) for score in self.scores.values()]
        total = sum(weights)
        attending = total / (total + math.exp(min(self._inattention - top, 700)))
        return {item: weight / total for item, weight in zip(self.scores, weights, strict=True)}, attending

    def last_choice(self) -> str | None:
        """What to choose when no more flashes will come: the best item, unless the person was not attending."""
        best = max(self.scores, key=self.scores.__getitem__)
        return best if self.scores[best] > 0 and self.posterior()[1] > 0.5 else None


class Accumulate(Policy):
    """Gives one command a selection: when an item is sure enough, or at the limit if the person was attending."""

    def __init__(self, setup: Setup) -> None:
        self._settings, self._odds = setup.settings.selection, setup.rules.inattention_odds
        self._latest = setup.rules.latest_flash
        self._classes, self._target = setup.classes, target_label(setup.classes)
        self._selection: float | None = None
        self._tally, self._flashes, self._over, self._time = Tally(self._odds), 0, False, -math.inf

    def push(self, observation: Observation, probabilities: list[float] | None) -> Belief | None:
        assert observation.flash is not None
        return self.step(observation.flash, probabilities)

    def step(self, flash: Flash, probabilities: list[float] | None) -> Belief | None:
        if not flash.items:
            return Belief(dict(zip(self._classes, probabilities, strict=True)) if probabilities else None)
        if flash.selection != self._selection:
            if self._selection is not None and self._selection > flash.time > self._time - self._latest:
                return None  # A late flash of a selection that another has followed.
            self._selection, self._tally, self._flashes, self._over = flash.selection, Tally(self._odds), 0, False
        if self._over:
            return None
        self._flashes, self._time = self._flashes + 1, flash.time
        self._tally.add(flash.items, probabilities[self._target] if probabilities else None)
        shares, attending = self._tally.posterior()
        best = max(shares, key=shares.__getitem__)
        confidence, enough = shares[best] * attending, self._tally.flashes[best] >= _LEAST_FLASHES
        sure, at_limit = enough and confidence >= self._settings.confidence, self._flashes >= self._settings.limit
        self._over = sure or at_limit
        chosen = sure or (at_limit and self._tally.last_choice() is not None)
        return Belief(shares if probabilities else None, (best, confidence) if chosen else None)
