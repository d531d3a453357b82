"""Telling the signal's drift from what the person is doing, so that a held class does not drag the reference."""

import numpy as np

from ..data.rules import Rules
from ..geometry import Array


def _depth(direction: Array, contrast: Array) -> float:
    return float(np.vdot(direction, contrast) / (np.vdot(contrast, contrast) + 1e-12))


class ExpectedDrift:
    """Drift is what remains of a direction once the pattern expected from the probabilities is taken out."""

    def __init__(self, rules: Rules, patterns: Array, seconds: float) -> None:
        self._patterns = patterns  # Not a copy: it follows what the classes learn.

    def of(self, direction: Array, probabilities: Array) -> Array:
        return direction - np.tensordot(probabilities, self._patterns, axes=1)


class HeldDrift:
    """The rule of version 1 models: all is drift, except the pattern of a class that has led for long."""

    def __init__(self, rules: Rules, patterns: Array, seconds: float) -> None:
        self._held_after, self._seconds = rules.held_after, seconds
        self._contrasts = patterns - patterns.mean(axis=0)
        self._leader, self._led_seconds = -1, 0.0

    def of(self, direction: Array, probabilities: Array) -> Array:
        leader = int(probabilities.argmax())
        self._led_seconds = self._seconds + (self._led_seconds if leader == self._leader else 0.0)
        self._leader = leader
        if self._led_seconds <= self._held_after:
            return direction
        return direction - np.clip(_depth(direction, self._contrasts[leader]), 0, 1) * self._contrasts[leader]


DRIFTS: dict[str, type[ExpectedDrift | HeldDrift]] = {"expected": ExpectedDrift, "held": HeldDrift}
