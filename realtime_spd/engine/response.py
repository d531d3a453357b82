"""How a simulated person's EEG responds to a paradigm's task."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from ..geometry import Array
from ..interface.settings import REST, DecodingSettings

Schedule = Iterator[tuple[str, float]]
"""(marker, seconds until the next)."""

USUAL_SKILL = 0.5
RHYTHM_SITES = ("c3", "c4", "cz", "c5", "c6")
"""Where the motor rhythms arise. Everyone has them, whatever the task."""
_PAUSE_SECONDS = 2.5


class Response(ABC):
    """`skill` runs from 0, for a person who hardly responds, to 1, for one who always does.

    `rhythm_size` scales the motor rhythms at rest, which are larger in those who are good at imagery.
    """

    electrodes: ClassVar[list[str]]
    """In the order in which a growing cap gets them."""
    layout: ClassVar[list[str]] = []
    usual_channels: ClassVar[int] = 8
    usual_changes: ClassVar[dict[str, Any]] = {}
    calibration_trials: ClassVar[int]
    marker_wait_seconds: ClassVar[float] = 0.0
    """How long the amplifier holds its samples back while a real screen gives the stimulus. A response that begins
    sooner than its marker can arrive would otherwise be missing from them."""

    def __init__(self, settings: DecodingSettings, electrodes: Array, rate: float, rng: np.random.Generator) -> None:
        self._settings, self._electrodes, self._rate, self._rng = settings, electrodes, rate, rng
        self.skill = USUAL_SKILL
        self.rhythm_size = 1.0

    @abstractmethod
    def usual_labels(self) -> list[str]:
        """What it is cued with, unless the user says."""

    @abstractmethod
    def knows(self, label: str) -> bool: ...

    @abstractmethod
    def cue(self, text: str, seconds: float) -> None:
        """Take a marker, for this moment of the signal. A text that it does not know means rest."""

    @abstractmethod
    def add_to(self, brain: Array, rhythms: Array, seconds: Array) -> Array:
        """Add to `brain`, in µV. Gives the motor `rhythms`, weakened or not."""

    def reshape(self, amount: float) -> None:  # noqa: B027
        """Change the response's course in time, as on another day. An `amount` of 1 or -1 is a large change."""

    def spell(self, labels: Sequence[str]) -> None:  # noqa: B027
        """What to choose in turn, where another program leaves the choice to the person."""

    def is_stimulus(self, text: str) -> bool:
        """Whether this marker tells what a screen shows, and not what the person should do."""
        return False

    def cue_for(self, label: str) -> str:
        """The marker that makes the person attend to this class, target or item."""
        return label

    def trials(self, labels: Sequence[str], seed: int = 0) -> Schedule:
        """For ever: a pause, then a cue, in a balanced random order."""
        rng = np.random.default_rng(seed)
        while True:
            for index in rng.permutation(2 * len(labels)):
                yield "pause", _PAUSE_SECONDS
                yield labels[index % len(labels)], self._settings.training.end

    def intending(self, label: str) -> Schedule:
        """What happens for as long as a player intends this."""
        yield label, np.inf

    def after_hearing(self, text: str) -> Schedule | None:
        """What must follow another program's marker, where that program may not do it itself."""
        return None

    def playable_labels(self) -> list[str]:
        return [*self.usual_labels(), REST]

    def calibration_labels(self) -> list[str]:
        """What to cue, for a model that a player can also rest with."""
        return self.playable_labels()
