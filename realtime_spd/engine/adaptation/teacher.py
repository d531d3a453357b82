"""A teacher turns the steps that were decided on into lessons for the decoder."""

from ...signal.eeg.stream import Marker
from ..decoder import Lesson
from .part import Step


def step_for(seconds: float, half_life: float) -> float:
    return 1 - 0.5 ** (seconds / half_life)


class Teacher:
    """This base class teaches nothing, as `off` and `recenter` require."""

    def mark(self, marker: Marker) -> None:
        """Take a marker."""

    def push(self, step: Step) -> list[Lesson]:
        """The lessons that are due after this step."""
        return []
