"""The online Riemannian mean that observations are recentered on."""

import numpy as np

from ..geometry import Array
from ..interface.settings import AdaptationSettings
from .drift import Drift
from .reference import Reference

_POOL = 1.0  # The reference steps once for this much signal.


class Recentering:
    """Steps along the geodesic by the drift of recent observations: by 1/n at first, then at the half-life's pace."""

    def __init__(
        self, settings: AdaptationSettings, pace: float, mean: Array, patterns: Array, idles: bool = False
    ) -> None:
        """If the model `idles`, the last pattern is that of doing nothing."""
        self._pool_size = max(1, round(_POOL / pace))
        self._pool_seconds = self._pool_size * pace
        self._least_weight = 1 - 0.5 ** (self._pool_seconds / settings.half_life)
        classes = patterns[:-1] if idles else patterns
        self._drift, self._undecided = Drift(mean, classes, self._pool_seconds), [1 / len(classes)] * len(classes)
        self._idle_drift = (
            Drift(mean, np.array([classes.mean(axis=0), patterns[-1]]), self._pool_seconds) if idles else None
        )
        self._logarithms = np.zeros_like(mean)
        self._probabilities: list[list[float]] = []
        self.jump(Reference(mean), settings.prior)

    def jump(self, reference: Reference, seconds: float) -> None:
        """Start over from a reference that is worth `seconds` of signal."""
        self.reference = reference
        self.seconds = seconds
        self._logarithms[:] = 0
        self._probabilities.clear()

    def add(self, logarithms: Array, probabilities: list[float] | None) -> None:
        """What the `probabilities` leave short of one is that of being idle."""
        self._logarithms += logarithms
        self._probabilities.append(probabilities or self._undecided)
        if len(self._probabilities) < self._pool_size:
            return
        trying = (shares := np.mean(self._probabilities, axis=0)).sum()
        direction = self._drift.of(self._logarithms / self._pool_size, shares / trying)
        if self._idle_drift:
            direction = self._idle_drift.of(direction, np.array([trying, 1 - trying]))
        seconds = self.seconds + self._pool_seconds
        weight = max(self._pool_seconds / seconds, self._least_weight)
        self.jump(self.reference.moved(weight * direction), seconds)
