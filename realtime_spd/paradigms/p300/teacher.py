"""Learning from flashes whose truth is known."""

import numpy as np

from ...adaptation.part import Step
from ...adaptation.teacher import Teacher, step_for
from ...decoder import ClassLesson, Lesson
from ...signal.observation import View
from ...signal.setup import Setup


class FlashTeacher(Teacher):
    """Teaches a selection's flashes once it is over, so that its truth never helps to choose it."""

    def __init__(self, setup: Setup) -> None:
        self._settings = setup.settings
        self._seen: list[tuple[int, View]] = []
        self._selection: float | None = None
        self._flashes = 0

    def push(self, step: Step) -> list[Lesson]:
        observation, aligned = step.observation, step.aligned
        flash = observation.flash
        assert flash is not None
        lessons = self._lessons() if flash.selection != self._selection else []
        self._selection = flash.selection
        self._flashes += 1
        if flash.label is not None and aligned.view:
            self._seen.append((flash.label, aligned.view))
        return lessons + self._lessons() if self._flashes >= self._settings.selection.limit else lessons

    def _lessons(self) -> list[Lesson]:
        seen, self._seen, self._flashes = self._seen, [], 0
        by_label = {label: [view for own, view in seen if own == label] for label in (0, 1)}
        # Both classes move at the pace of the rarer, or a shift common to both would come between them.
        seconds = min(map(len, by_label.values())) * self._settings.signal.window
        step = step_for(seconds, self._settings.adaptation.centroid_half_life)
        return [
            ClassLesson(
                label, np.mean([v.logarithms for v in views], axis=0), step, np.array([v.samples for v in views])
            )
            for label, views in by_label.items()
            if seconds
        ]
