"""The decoder as it has been taught so far."""

from copy import deepcopy

import numpy as np

from ..decoder import Lesson
from ..geometry import Array, distance
from ..model import Model


class Learner:
    """Works on copies, so the model stays as it was. `patterns` follow the decoder."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.decoder = deepcopy(model.decoder)
        self.patterns = model.patterns.copy()
        self.lessons = 0
        self._shifts: Array | None = np.zeros(len(model.classes))

    def learn(self, lesson: Lesson) -> None:
        self.decoder.learn(lesson)
        self.patterns[lesson.label] += lesson.step * (lesson.logarithms - self.patterns[lesson.label])
        self.lessons += 1
        self._shifts = None

    def shifts(self) -> dict[str, float]:
        """Each class's Riemannian distance from where the model has it."""
        if self._shifts is None:
            by_band = distance(self.decoder.centroids, self._model.decoder.centroids)
            self._shifts = np.linalg.norm(by_band.reshape(len(by_band), -1), axis=1)
        return dict(zip(self._model.classes, self._shifts.round(6).tolist(), strict=True))
