"""The online Riemannian mean that windows are recentered on."""

import numpy as np

from ..data.settings import AdaptationSettings
from ..geometry import Array
from ..signal.framing import Framing
from .reference import Reference

_POOL_SECONDS = 1.0
_HELD_AFTER_SECONDS = 10.0


class Recentering:
    """Steps along the geodesic towards recent windows: by 1/n at first, then at the half-life's pace.

    That assumes that the classes take turns: one that is held for long would drag the mean to itself. So
    once a class has been decoded for longer than a trial and its pause, as much of the step as the class's
    trained pattern can explain is left out.
    """

    def __init__(self, settings: AdaptationSettings, framing: Framing, mean: Array, patterns: Array) -> None:
        self._pool_hops = framing.hops_in(_POOL_SECONDS)
        self._pool_seconds = self._pool_hops * framing.hop_seconds
        self._least_weight = 1 - 0.5 ** (self._pool_seconds / settings.half_life)
        self._contrasts = patterns - patterns.mean(axis=0)
        self._logarithms = np.zeros_like(mean)
        self._probabilities: list[list[float]] = []
        self._leader, self._led_seconds = -1, 0.0
        self.jump(Reference(mean), settings.prior)

    def jump(self, reference: Reference, seconds: float) -> None:
        """Start over from a reference that is worth `seconds` of signal."""
        self.reference = reference
        self.seconds = seconds
        self._logarithms[:] = 0
        self._probabilities.clear()

    def add(self, logarithm: Array, probabilities: list[float]) -> None:
        self._logarithms += logarithm
        self._probabilities.append(probabilities)
        if len(self._probabilities) < self._pool_hops:
            return
        direction = self._logarithms / self._pool_hops
        leader = int(np.mean(self._probabilities, axis=0).argmax())
        self._led_seconds = self._pool_seconds + (self._led_seconds if leader == self._leader else 0.0)
        self._leader = leader
        if self._led_seconds > _HELD_AFTER_SECONDS:
            contrast = self._contrasts[leader]
            direction -= np.clip(np.vdot(direction, contrast) / (np.vdot(contrast, contrast) + 1e-12), 0, 1) * contrast
        seconds = self.seconds + self._pool_seconds
        weight = max(self._pool_seconds / seconds, self._least_weight)
        self.jump(self.reference.moved(weight * direction), seconds)
