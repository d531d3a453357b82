"""Learning from each selection once it is over, so that it never helps to decide itself."""

from ...engine.adaptation.part import Step
from ...engine.adaptation.teacher import Teacher
from ...engine.decoder import Lesson
from .decoder import SelectionLesson, cropped
from .policy import Standing


class SelectionTeacher(Teacher):
    """If `supervised`, the cue says which item was attended. Otherwise the decoder's choice does, by its confidence.

    A selection that chose nothing teaches nothing, but both models are still scored on it.
    """

    def __init__(self, supervised: bool, reach: int, half_life: float) -> None:
        self._supervised, self._reach, self._half_life = supervised, reach, half_life

    def push(self, step: Step) -> list[Lesson]:
        standing: Standing | None = step.outcome
        if standing is None or not standing.shown:
            return []
        choice = standing.choice
        shift = choice.lag - standing.shown[0][0].centre if choice else 0
        shown = [(showing, cropped(samples, self._reach, shift)) for showing, samples in standing.shown]
        if not self._supervised:
            shares, weight = (choice.shares, choice.confidence) if choice else ({}, 0.0)
            return [SelectionLesson(shown, shares, weight, self._half_life)]
        truth, items = standing.selection.attended, standing.selection.items
        if truth in items or not items:  # An oddball has no items, and its flashes are its cues.
            return [SelectionLesson(shown, {truth: 1.0} if truth else {}, 1.0, self._half_life, truth)]
        return []
