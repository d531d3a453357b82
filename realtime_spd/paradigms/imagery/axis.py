"""Continuous control: one smoothed axis between two imagined movements."""

import math

from ...classifiers.learner import Learner
from ...engine.model import Model
from ...interface.settings import is_rest
from ..sustained.policy import HoldingPolicy

# The axis leaves zero, and reaches one, at these differences between its two classes' probabilities.
_AXIS_SMOOTHING = 0.5
_AXIS_RANGE = (0.4, 0.85)
_AXIS_RANGE_WITHOUT_REST = (0.6, 0.95)  # Such a model calls every window a movement.


class SteeringPolicy(HoldingPolicy):
    """Adds the axis, from -1 for `left` to 1 for `right`. Without those, it is from the first class to the second."""

    def __init__(self, model: Model, learner: Learner) -> None:
        super().__init__(model, learner)
        setup, names = model.info.setup(), [name.casefold() for name in model.classes]
        commands = [name for name in names if not is_rest(name)]
        ends = ("left", "right") if {"left", "right"} <= set(names) else commands[:2]
        # With one movement and rest, the axis runs from 0 to 1.
        self._signs = [dict(zip(ends[::-1], (1, -1), strict=False)).get(name, 0) for name in names]
        self._dead, self._full = _AXIS_RANGE if commands != names or model.info.idles else _AXIS_RANGE_WITHOUT_REST
        self._gain = 1 - math.exp(-setup.framing.hop_seconds / _AXIS_SMOOTHING)
        self._smoothed = 0.0

    def axis(self, probabilities: list[float] | None) -> float:
        if probabilities is None:
            self._smoothed = 0.0
            return 0.0
        difference = sum([sign * each for sign, each in zip(self._signs, probabilities, strict=False)])
        self._smoothed += self._gain * (difference - self._smoothed)
        size = (abs(self._smoothed) - self._dead) / (self._full - self._dead)
        return math.copysign(min(size, 1.0), self._smoothed) if size > 0 else 0.0
