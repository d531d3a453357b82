"""What `self` means for models from before format 3, which must decide as they did."""

from typing import Literal

import numpy as np

from ...engine.adaptation.part import Step
from ...engine.adaptation.teacher import Teacher, step_for
from ...engine.decoder import ClassLesson, Lesson
from ...geometry import Array
from ...interface.constants import Constants
from ...signal.setup import Setup


class WindowTeacherConstants(Constants, frozen=True):
    self_teaching: Literal["window", "depth"] = "depth"


class WindowTeacher(Teacher):
    """Makes a lesson of at most one confident window per window length.

    A window teaches only how deep its class's trained pattern is now. Its other directions would be
    learned because they agree with the decoder, errors included, and the classes would slowly turn
    towards whatever varies most. Version 1 models learn the whole window.
    """

    def __init__(self, setup: Setup, patterns: Array) -> None:
        self._settings = setup.settings.adaptation
        self._whole_window = setup.constants(WindowTeacherConstants).self_teaching == "window"
        self._patterns = patterns
        self._stride = setup.framing.hops_in(setup.framing.window_seconds)
        self._step = step_for(setup.framing.window_seconds, self._settings.centroid_half_life)
        self._hops = 0

    def push(self, step: Step) -> list[Lesson]:
        aligned, probabilities = step.aligned, step.probabilities
        if aligned.state != "ok" or aligned.view is None or probabilities is None:
            return []
        self._hops += 1
        confidence = max(probabilities)
        if self._hops % self._stride or confidence < self._settings.self_confidence:
            return []
        label, anchor = probabilities.index(confidence), self._settings.self_anchor
        seen = aligned.view.logarithms if self._whole_window else self._along_pattern(aligned.view.logarithms, label)
        return [ClassLesson(label, anchor * self._patterns[label] + (1 - anchor) * seen, self._step)]

    def _along_pattern(self, logarithms: Array, label: int) -> Array:
        pattern = self._patterns[label]
        contrast = pattern - self._patterns.mean(axis=0)
        return pattern + contrast * np.vdot(logarithms - pattern, contrast) / (np.vdot(contrast, contrast) + 1e-12)
