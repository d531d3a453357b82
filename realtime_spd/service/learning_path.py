"""The course of learning since the model was loaded, for the console and for the recording."""

from ..engine.pipeline import LivePipeline
from ..interface.feed import LearningPoint
from ..io.xdf import journal
from .dependencies import Clock
from .plane import TangentPlane
from .visit import Visit

_POINT_EVERY_SECONDS = 5.0
_MOST_POINTS = 240


class LearningPath:
    """The recording gets every point. `points` is thinned as it grows, so that it always spans the whole time."""

    def __init__(self, clock: Clock, visit: Visit, plane: TangentPlane) -> None:
        self._clock, self._visit, self._plane = clock, visit, plane
        self._pipeline: LivePipeline | None = None
        self.clear()

    @property
    def points(self) -> list[LearningPoint]:
        return self._points if self._pipeline is self._visit.session.pipeline else []

    def clear(self) -> None:
        self._points: list[LearningPoint] = []
        self._next, self._count, self._stride = -float("inf"), 0, 1

    def note(self, pipeline: LivePipeline, time: float) -> None:
        """Called after each decision, with its time on the EEG's clock."""
        if pipeline is not self._pipeline:
            self._pipeline = pipeline
            self.clear()
        if (now := self._clock()) < self._next:
            return
        self._next = now + _POINT_EVERY_SECONDS
        point = LearningPoint(now, pipeline.model.id, pipeline.adaptation(), self._plane.place(pipeline)[1])
        self._visit.recorded.record(journal.LEARNING, time, point)
        if self._count % self._stride == 0:
            self._points.append(point)
        self._count += 1
        if len(self._points) > _MOST_POINTS:
            self._points, self._stride = self._points[::2], 2 * self._stride
