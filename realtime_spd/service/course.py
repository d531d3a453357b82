"""The course of one model's learning, over all its visits."""

import math
import statistics
from collections import deque
from collections.abc import Sequence

from msgspec.structs import replace

from ..engine.model import Model
from ..interface.feed import AdaptationStatus, LearningPoint

_POINT_EVERY_SECONDS = 5.0
_MOST_POINTS = 240
_FAR_WORSE = 0.6
_SCORES_IN_A_ROW = 4


class Course:
    """`points` begin with the `earlier` visits', and are thinned as they grow, so that they span the whole time."""

    def __init__(self, model: Model, earlier: Sequence[LearningPoint]) -> None:
        self.points = list(earlier)
        self._earlier_trials = earlier[-1].adaptation.trials_learned if earlier else 0
        self._usual_score = _usual_score(model, earlier)
        self._frozen_scores = deque[float](maxlen=_SCORES_IN_A_ROW)
        self._next, self._count, self._stride = -math.inf, 0, 1

    @property
    def fits_far_worse(self) -> bool:
        """Whether the model as it was loaded keeps scoring much lower than it used to."""
        scores = self._frozen_scores
        return len(scores) == _SCORES_IN_A_ROW and max(scores) < _FAR_WORSE * self._usual_score

    def is_due(self, now: float) -> bool:
        return now >= self._next

    def in_all(self, today: AdaptationStatus) -> AdaptationStatus:
        return replace(today, trials_learned=self._earlier_trials + today.trials_learned)

    def add(self, point: LearningPoint) -> None:
        self._next = point.time + _POINT_EVERY_SECONDS
        if (score := point.adaptation.frozen_score) is not None and [score] != list(self._frozen_scores)[-1:]:
            self._frozen_scores.append(score)
        if self._count % self._stride == 0:
            self.points.append(point)
        self._count += 1
        if len(self.points) > _MOST_POINTS:
            self.points, self._stride = self.points[::2], 2 * self._stride


def _usual_score(model: Model, earlier: Sequence[LearningPoint]) -> float:
    """On the first visit it is the calibration's. It is zero if this person has none."""
    # A set, since the score stands still for as long as the person rests.
    if scores := {each.adaptation.score for each in earlier if each.adaptation.score is not None}:
        return statistics.median(scores)
    return model.info.verdict.accuracy if model.info.verdict and model.info.people == 1 else 0.0
