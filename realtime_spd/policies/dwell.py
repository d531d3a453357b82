"""From a stream of probabilities to single commands."""

import math
from collections.abc import Sequence

from ..data.settings import CommandSettings, is_rest


class CommandTrigger:
    """Fires once when a class's smoothed probability has stayed over the threshold for the dwell time.

    That class cannot fire again until it has fallen below the threshold less the hysteresis, and no
    class can during the refractory time.
    """

    def __init__(self, settings: CommandSettings, hop_seconds: float, classes: Sequence[str]) -> None:
        self._settings = settings
        self._silent = [is_rest(name) for name in classes]
        self._gain = 1 - math.exp(-hop_seconds / settings.smoothing) if settings.smoothing else 1.0
        self._dwell_hops = max(1, round(settings.dwell / hop_seconds))
        self._refractory_hops = round(settings.refractory / hop_seconds)
        self._hops_since_command = self._refractory_hops
        self._latched: set[int] = set()
        self.interrupt()

    def interrupt(self) -> None:
        """A hop without a decision: the evidence so far is void."""
        self._smoothed = [1 / len(self._silent)] * len(self._silent)
        self._leader = -1
        self._held_hops = 0
        self._hops_since_command += 1

    def push(self, probabilities: Sequence[float]) -> tuple[int, float] | None:
        """The class that fires and its smoothed probability, if any."""
        self._hops_since_command += 1
        self._smoothed = [
            old + self._gain * (new - old) for old, new in zip(self._smoothed, probabilities, strict=True)
        ]
        if self._latched:
            # The raw probability counts too, or restarting the average after bad signal would release a held class.
            release = self._settings.threshold - self._settings.hysteresis
            self._latched = {k for k in self._latched if max(self._smoothed[k], probabilities[k]) >= release}
        confidence = max(self._smoothed)
        leader = self._smoothed.index(confidence) if confidence >= self._settings.threshold else -1
        self._held_hops = self._held_hops + 1 if leader == self._leader else 1
        self._leader = leader
        if leader < 0 or self._silent[leader] or leader in self._latched:
            return None
        if self._held_hops < self._dwell_hops or self._hops_since_command < self._refractory_hops:
            return None
        self._latched.add(leader)
        self._hops_since_command = 0
        return leader, confidence
