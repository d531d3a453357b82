"""The optional half of a paradigm: what a calibration asks of the person, and what their screen shows."""

from typing import ClassVar

from ..geometry import Array
from ..interface.feed import Stimulus
from ..interface.settings import DecodingSettings, MarkerTable
from .response import Response


class Task:
    """This base class cues each class by its name and shows no stimulus."""

    protocol: ClassVar[str | None] = None
    """The name of its usual calibration protocol. A paradigm without one is not offered in the guide."""
    response: ClassVar[type[Response]] = Response  # type: ignore[type-abstract]
    """How the simulated participant responds. The abstract base class means that it cannot be simulated."""

    def instruction(self, label: str) -> str:
        """What to tell a participant at this cue."""
        return label

    def stimulus(self, settings: DecodingSettings) -> Stimulus | None:
        return None

    def suited_targets(
        self, settings: DecodingSettings, resting: Array, rate: float, refresh_hz: float
    ) -> dict[str, float]:
        """Frequencies for the settings' targets that suit this EEG at rest, and a screen of this refresh rate."""
        return settings.targets

    def trial_seconds(self, settings: DecodingSettings, rounds: int) -> float | None:
        """How long a calibration shows the stimulus for each cue, if that follows from its `rounds`."""
        return None

    def cue_marker(self, label: str) -> str:
        return label

    def training_classes(self, classes: MarkerTable) -> MarkerTable:
        """The `classes` setting for training on a protocol that cued these."""
        return classes
