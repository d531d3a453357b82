"""A policy turns the decoder's evidence into what is published: decisions, and now and then a command."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from ..interface.notices import Notice
from ..signal.observation import Observation, View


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
