"""What a teacher is. This one teaches nothing."""

from ..decoder import Lesson
from ..eeg.stream import Marker
from ..signal.observation import Observation
from .aligner import Aligned


def step_for(seconds: float, half_life: float) -> float:
    return 1 - 0.5 ** (seconds / half_life)


class Teacher:
    def mark(self, marker: Marker) -> None:
        """Take a marker."""

    def push(self, observation: Observation, aligned: Aligned, probabilities: list[float] | None) -> list[Lesson]:
        """Take an observation that has been decided on, and give the lessons that are now due."""
        return []
