"""What an extractor is, and what it gives."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from ..geometry import Array
from ..interface.feed import DisplayStatus
from ..interface.notices import Notice
from .eeg.stream import Marker
from .hops import Hop

FILLING = "filling: the first window is not full yet"


def gap_reason(jump: float) -> str:
    return f"gap: the timestamps jumped by {jump:.2f} s"


@dataclass(slots=True)
class Observation:
    """One window or epoch. `matrices` is (bands, n, n), or None with a `reason` if there was no whole signal for it.

    `features` are plain numbers that need no recentering. `samples` (rows, n) are recentered as the matrices are.
    `stimulus` says what was shown, if the observation is tied to markers.
    `screen` is what the participant's screen last reported, if it does report. It is `skipped` if a slow decoder has
    no time for it.
    """

    time: float
    sample: int
    matrices: Array | None
    faults: dict[int, str]
    reason: str | None = None
    features: Array | None = None
    samples: Array | None = None
    stimulus: Any = None
    screen: DisplayStatus | None = None
    skipped: bool = False


@dataclass(slots=True)
class View:
    """A usable observation as decoders see it. `settled` is false if a band is muted, as it rings from bad signal."""

    whitened: Array
    logarithms: Array
    features: Array | None = None
    samples: Array | None = None
    settled: bool = True
    stimulus: Any = None


class Extractor(ABC):
    """`pace` is the usual time between observations. `notice` is anything that the operator should know."""

    pace: float

    @property
    def notice(self) -> Notice | None:
        return None

    @abstractmethod
    def push(self, hop: Hop) -> list[Observation]:
        """The observations that this hop completes."""

    @abstractmethod
    def restart(self) -> None:
        """The next hop does not follow the last."""

    def mark(self, marker: Marker) -> None:  # noqa: B027
        """Take a marker, if observations are tied to them."""
