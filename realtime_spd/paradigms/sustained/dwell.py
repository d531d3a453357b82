"""Commands from a class that is held."""

import math
from collections.abc import Sequence

from ...interface.settings import CommandSettings, is_rest


def smoothing_gain(settings: CommandSettings, pace: float) -> float:
    return 1 - math.exp(-pace / settings.smoothing) if settings.smoothing else 1.0


class Dwell:
    """Fires once when a class's smoothed probability has stayed over the threshold for the dwell time.

    That class cannot fire again until it has fallen below the threshold less the hysteresis, and no
    class can during the refractory time.
    """

    def __init__(self, settings: CommandSettings, threshold: float, pace: float, classes: Sequence[str]) -> None:
        self._threshold, self._release = threshold, threshold - settings.hysteresis
        self._silent = [is_rest(name) for name in classes]
        self._gain = smoothing_gain(settings, pace)
        self._dwell_hops = max(1, round(settings.dwell / pace))
        self._refractory_hops = round(settings.refractory / pace)
        self._hops_since_command = self._refractory_hops
        self._latched: set[int] = set()
        self.step(None)

    def step(self, probabilities: Sequence[float] | None, may_fire: bool = True) -> tuple[int, float] | None:
        """The class that fires and its smoothed probability, if any. A hop without a decision voids the evidence."""
        self._hops_since_command += 1
        if probabilities is None:
            self._smoothed = [1 / len(self._silent)] * len(self._silent)
            self._leader, self._held_hops = -1, 0
            return None
        gain = self._gain
        self._smoothed = [old + gain * (new - old) for old, new in zip(self._smoothed, probabilities, strict=False)]
        if self._latched:
            # The raw probability counts too, or restarting the average after bad signal would release a held class.
            self._latched = {k for k in self._latched if max(self._smoothed[k], probabilities[k]) >= self._release}
        confidence = max(self._smoothed)
        leader = self._smoothed.index(confidence) if confidence >= self._threshold else -1
        self._held_hops = self._held_hops + 1 if leader == self._leader else 1
        self._leader = leader
        if not may_fire or leader < 0 or self._silent[leader] or leader in self._latched:
            return None
        if self._held_hops < self._dwell_hops or self._hops_since_command < self._refractory_hops:
            return None
        self._latched.add(leader)
        self._hops_since_command = 0
        return leader, confidence
