"""The one interface of everything that changes during use, and what it learns from."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from msgspec import Struct

from ...geometry import Array
from ...interface.feed import AdaptMode, Command, Decision, DecisionState
from ...interface.notices import Notice
from ...signal.eeg.stream import Marker
from ...signal.observation import Observation, View


class Aligned(Struct):
    """The artifact gate's verdict on an observation. There is a `view` only if `state` is ok or degraded."""

    state: DecisionState
    reason: str | None = None
    bad_channels: list[str] = []
    view: View | None = None


class Step(NamedTuple):
    """All that came of one observation. Its messages are not numbered yet.

    `probabilities` are those of the model's classes. `outcome` is whatever else the paradigm's policy concluded,
    such as a selection that has ended.
    """

    observation: Observation
    aligned: Aligned
    probabilities: list[float] | None
    decision: Decision | None
    command: Command | None
    outcome: Any = None


class AdaptivePart(ABC):
    """State that changes during use. `Adaptation` freezes, resets, saves and reports all such parts together."""

    name: ClassVar[str]
    """The prefix of its arrays in `Model.learned`."""

    @abstractmethod
    def learn(self, step: Step) -> None:
        """Take a step that has been decided on. This is the only call that may change what was learned."""

    @abstractmethod
    def reset(self, saved: dict[str, Array]) -> None:
        """Go back to the model as it was loaded. `saved` is what `save` gave for that model, if anything."""

    @abstractmethod
    def save(self) -> dict[str, Array]:
        """What a later session needs to go on from here."""

    def report(self) -> dict[str, Any]:
        """Its fields of `AdaptationStatus`."""
        return {}

    @property
    def notice(self) -> Notice | None:
        """Anything that the operator should know."""
        return None

    @property
    def settling(self) -> bool:
        """True while it has no baseline yet for this signal. Only then does it learn under `off`."""
        return False

    def set_mode(self, mode: AdaptMode) -> None:  # noqa: B027
        """The adaptation mode has changed."""

    def mark(self, marker: Marker) -> None:  # noqa: B027
        """Take a marker."""

    def restart(self) -> None:  # noqa: B027
        """The next sample does not follow the last."""
