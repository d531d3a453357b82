"""The course of adaptation over time, as streamed in an evaluation or as the service recorded it."""

from dataclasses import dataclass

from ...geometry import Array
from ...interface.feed import AdaptationStatus


@dataclass(frozen=True)
class Moment:
    """`seconds` count the signal so far. `centroids` are each class's coordinates in the tangent space."""

    seconds: float
    file: str
    status: AdaptationStatus
    centroids: dict[str, Array]
