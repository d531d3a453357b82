"""The decoder as it has been taught so far, and the guard that undoes harmful learning."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

from ...geometry import Array, distance
from ...interface.feed import AdaptMode
from ...interface.notices import Notice
from ...interface.notices.decoding import LEARNING_UNDONE
from ...signal.eeg.stream import Marker
from ..decoder import Decoder, Lesson
from ..model import Model
from .part import AdaptivePart, Step
from .teacher import Teacher

_SCORE_MEMORY = 10  # In lessons.
_SCORE_SLACK = 0.05  # A lesson's score may fall short of the loaded model's by this much, as by chance.
_SCORE_DEFICIT = 1.0  # Learning is undone once the shortfalls beyond that add up to this.


class Learner(AdaptivePart):
    """Teaches a copy of the model's decoder. `patterns` are the classes' mean logarithms, and follow the decoder.

    Each lesson is first scored by that copy and by the model as it was loaded. A cumulative sum of their
    differences (Page's test) tells when learning has done harm.
    """

    name = "classes"

    def __init__(self, model: Model, teacher_for: Callable[[AdaptMode], Teacher]) -> None:
        self._model, self._teacher_for = model, teacher_for
        self._mode: AdaptMode = "off"

    def reset(self, saved: dict[str, Array]) -> None:
        self._teacher = self._teacher_for(self._mode)
        self._lessons = self._fallbacks = 0
        self._start_from_model()

    def _start_from_model(self) -> None:
        self.decoder, self.patterns = deepcopy(self._model.decoder), self._model.patterns.copy()
        self._shifts: Array | None = np.zeros(len(self._model.classes))
        self._scores, self._scored, self._deficit = np.zeros(2), 0, 0.0

    def set_mode(self, mode: AdaptMode) -> None:
        self._mode, self._teacher = mode, self._teacher_for(mode)

    def mark(self, marker: Marker) -> None:
        self._teacher.mark(marker)

    def learn(self, step: Step) -> None:
        for lesson in self._teacher.push(step):
            if self._has_done_harm(lesson):
                self._start_from_model()
                self._fallbacks += 1
                return
            if lesson.teaches:
                self.decoder.learn(lesson)
                lesson.move(self.patterns)
                self._lessons += 1
                self._shifts = None

    def _has_done_harm(self, lesson: Lesson) -> bool:
        if (own := self.decoder.score(lesson)) is None or (frozen := self._model.decoder.score(lesson)) is None:
            return False
        self._scored += 1
        self._scores += (np.array([own, frozen]) - self._scores) / min(self._scored, _SCORE_MEMORY)
        self._deficit = max(0.0, self._deficit + frozen - own - _SCORE_SLACK)
        return self._deficit > _SCORE_DEFICIT

    def copies(self) -> tuple[Array, Decoder]:
        return self.patterns.copy(), deepcopy(self.decoder)

    def save(self) -> dict[str, Array]:
        return {}  # The decoder and the patterns have places of their own in the model.

    def report(self) -> dict[str, Any]:
        if self._shifts is None:
            by_band = distance(self.decoder.centroids, self._model.decoder.centroids)
            self._shifts = np.linalg.norm(by_band.reshape(len(by_band), -1), axis=1)
        score, frozen_score = self._scores.round(3).tolist() if self._scored else (None, None)
        return {
            "centroid_shifts": dict(zip(self._model.classes, self._shifts.round(6).tolist(), strict=True)),
            "trials_learned": self._lessons,
            "score": score,
            "frozen_score": frozen_score,
            "fallbacks": self._fallbacks,
        }

    @property
    def notice(self) -> Notice | None:
        """It stands until the new learning has been scored for a while."""
        return LEARNING_UNDONE() if self._fallbacks and self._scored < _SCORE_MEMORY else None
