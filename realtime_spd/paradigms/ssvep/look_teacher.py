"""Learning from the looks that the decoder itself found."""

from collections import deque

import numpy as np

from ...engine.adaptation.part import Step
from ...engine.adaptation.teacher import Teacher, step_for
from ...engine.decoder import Lesson, probabilities_of
from ...engine.model import Model
from ..sustained.cue_teacher import LESSON_STRIDE
from ..sustained.dwell import Dwell
from ..sustained.lesson import TrialLesson, Window
from .decoder import Contrasts

_LONGEST_LOOK = 4.0  # A look teaches for no longer than this, however long it lasts.
_LOOK_ENDS_BELOW = 0.5


class LookTeacher(Teacher):
    """Makes one lesson of each look, from the dwell before its command until the target's probability falls.

    A look that the contrasts alone would have fired on counts too. They learn nothing, so they still find the looks
    after learning has gone wrong, or when another person is in the cap.
    """

    def __init__(self, model: Model) -> None:
        setup, settings = model.info.setup(), model.settings
        self._classes = model.classes
        self._contrasts = Contrasts(setup)
        self._stride = setup.framing.hops_in(LESSON_STRIDE)
        pace = self._stride * setup.framing.hop_seconds
        self._dwell = Dwell(settings.commands, model.info.usual_threshold, pace, model.classes)
        self._least_step = step_for(_LONGEST_LOOK, settings.adaptation.centroid_half_life)
        self._recent: deque[Window] = deque(maxlen=round(settings.commands.dwell / pace) + 1)
        self._most_windows = round(_LONGEST_LOOK / pace)
        self._look: list[Window] = []
        self._label: int | None = None
        self._commanded: int | None = None
        self._hops = 0

    def push(self, step: Step) -> list[Lesson]:
        if step.command:
            self._commanded = self._classes.index(step.command.label)
        self._hops += 1
        if self._hops % self._stride:
            return []
        found, self._commanded = self._commanded, None
        view = step.aligned.view
        if view is None or view.features is None or not view.settled or step.probabilities is None:
            self._dwell.step(None)
            self._recent.clear()
            return self._end_look()
        by_contrast = probabilities_of(self._contrasts.by_class(self._contrasts.by_target(view.features)).tolist())
        if (fired := self._dwell.step(by_contrast)) and found is None:
            found = fired[0]
        window = Window.of(step.observation.time, view, list(map(max, step.probabilities, by_contrast)))
        self._recent.append(window)
        lessons = []
        if self._label is not None and window.probabilities[self._label] < _LOOK_ENDS_BELOW:
            lessons = self._end_look()
        if found is not None and found != self._label:
            lessons += self._end_look()
            self._label, self._look = found, list(self._recent)
        elif self._look:
            self._look.append(window)
        return lessons + (self._lessons() if len(self._look) > self._most_windows else [])

    def _end_look(self) -> list[Lesson]:
        lessons, self._label = self._lessons(), None
        return lessons

    def _lessons(self) -> list[Lesson]:
        windows, self._look = self._look, []
        if not windows or self._label is None:
            return []
        weights = np.zeros(len(self._classes))
        weights[self._label] = np.mean([window.probabilities[self._label] for window in windows])
        return [TrialLesson(windows, weights, self._least_step)]
