"""A policy turns the decoder's evidence into what is published: decisions, and now and then a command.

It also knows where an attempt ends, so it gives the episodes that the decoder learns from.
"""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from ..classifiers.decoder import Episode
from ..interface.notices import Notice
from ..signal.eeg.stream import Marker
from ..signal.observation import Observation, View
from .adaptation.part import Step


class Belief(NamedTuple):
    """What a policy makes of one observation.

    A decision goes out if it is `published`, with the `shares` of the classes or items if there are any. `command`
    is a label and its confidence. `probabilities` and `outcome` go into the `Step`, for whatever learns from it.
    """

    probabilities: list[float] | None = None
    shares: dict[str, float] | None = None
    command: tuple[str, float] | None = None
    published: bool = True
    outcome: Any = None
    axis: float | None = None


class Policy(ABC):
    notice: Notice | None = None

    @abstractmethod
    def decide(self, observation: Observation, view: View | None, may_command: bool) -> Belief:
        """`view` is None if the observation is unusable. Unless it `may_command`, it must commit to no command."""

    def mark(self, marker: Marker) -> None:  # noqa: B027
        """Take a marker."""

    def reset(self) -> None:  # noqa: B027
        """Forget what was gathered for learning."""

    def episodes(self, step: Step) -> list[Episode]:
        """Those that have ended by this step. It is given every step while the decoder learns."""
        return []

    def cut_short(self, or_recent: bool) -> Episode | None:
        """A game has said what was meant, so end the attempt under way. With none, give the last seconds if asked."""
        return None

    def named(self, text: str, episode: Episode) -> str | None:
        """The class or item of this episode that a marker's text stands for."""
        return None
