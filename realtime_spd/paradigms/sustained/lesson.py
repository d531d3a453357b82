"""What imagery and SSVEP learn from: the windows of one trial."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...engine.decoder import ClassDecoder, Lesson, probabilities_of
from ...geometry import Array, expm
from ...signal.observation import View

OWN_DECISION_WEIGHT = 0.5  # A trial that the decoder labelled itself counts for this share of a cued one.


class Window(NamedTuple):
    """What a teacher keeps of a usable window."""

    time: float
    logarithms: Array
    features: Array | None
    samples: Array | None
    probabilities: list[float]

    @classmethod
    def of(cls, time: float, view: View, probabilities: list[float]) -> "Window":
        return cls(time, view.logarithms, view.features, view.samples, probabilities)


@dataclass
class TrialLesson(Lesson):
    """`weights` say how far the trial belongs to each class. `label` is its class, if a cue told it.

    A class moves at least a share `least_step` of the way for a whole trial. A share `anchor` of that move is back
    towards where known classes last put it. The decoder that learns from the lesson sets `steps` and `targets` to how
    far, and towards what, its classes did move.
    """

    windows: Sequence[Window]
    weights: Array
    least_step: float
    label: int | None = None
    anchor: float = 0.0
    steps: Array | None = None
    targets: Array | None = None

    @cached_property
    def logarithms(self) -> Array:
        """(bands, n, n): the mean of the windows in the tangent space."""
        return np.mean([window.logarithms for window in self.windows], axis=0)

    @cached_property
    def matrices(self) -> Array:
        return expm(self.logarithms)

    def probabilities(self, decoder: ClassDecoder) -> Array:
        """What a decoder makes of the whole trial."""
        views = (View(self.matrices, self.logarithms, each.features, each.samples) for each in self.windows)
        distinct = list(views) if self.windows[0].features is not None else [next(views)]
        return np.mean([probabilities_of(decoder.evidence(view)) for view in distinct], axis=0)

    def move(self, patterns: Array) -> None:
        if self.steps is not None:
            targets = self.logarithms if self.targets is None else self.targets
            patterns += self.steps[:, None, None, None] * (targets - patterns)
