"""Choosing one of many items from the flashes that lit them."""

import math
from typing import Any

from ...decoder import probabilities_of
from ...eeg.flashes import Flash, target_label
from ...signal.observation import Observation, View
from ...signal.setup import Setup
from ..p300.epochs import EpochConstants
from ..p300.tally import Tally, TallyConstants
from ..policy import Belief, Policy


class Accumulate(Policy):
    """Gives one command a selection: when an item is sure enough, or at the limit if the person was attending."""

    def __init__(self, setup: Setup, learner: Any = None) -> None:
        self._learner, self._latest = learner, setup.constants(EpochConstants).latest_flash
        self._settings, self._rules = setup.settings.selection, setup.constants(TallyConstants)
        self._classes, self._target = setup.classes, target_label(setup.classes)
        self._selection: float | None = None
        self._tally, self._flashes, self._over, self._time = Tally(self._rules), 0, False, -math.inf

    def decide(self, observation: Observation, view: View | None, may_command: bool) -> Belief:
        assert observation.flash is not None
        probabilities = probabilities_of(self._learner.decoder.evidence(view)) if view else None
        belief = self.step(observation.flash, probabilities) or Belief(probabilities, published=False)
        return belief if may_command else belief._replace(command=None)

    def step(self, flash: Flash, probabilities: list[float] | None) -> Belief | None:
        if not flash.items:
            return Belief(
                probabilities, dict(zip(self._classes, probabilities, strict=True)) if probabilities else None
            )
        if flash.selection != self._selection:
            if self._selection is not None and self._selection > flash.time > self._time - self._latest:
                return None  # A late flash of a selection that another has followed.
            self._selection, self._tally, self._flashes, self._over = flash.selection, Tally(self._rules), 0, False
        if self._over:
            return None
        self._flashes, self._time = self._flashes + 1, flash.time
        self._tally.add(flash.items, probabilities[self._target] if probabilities else None)
        shares = self._tally.shares()
        best = max(shares, key=shares.__getitem__)
        self._over = self._flashes >= self._settings.limit
        command = None
        if self._over or shares[best] >= self._settings.confidence:
            confidence = shares[best] * self._tally.attending(best)
            sure = confidence >= self._settings.confidence and self._tally.flashes_of(best) >= self._rules.least_flashes
            if sure or (self._over and self._tally.last_choice()):
                self._over, command = True, (best, confidence)
        return Belief(probabilities, shares if probabilities else None, command)
