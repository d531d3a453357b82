"""What a policy is."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from ..signal.observation import Observation


class Belief(NamedTuple):
    """The probabilities to publish, if any, and the label and confidence of a command, if one is due."""

    probabilities: dict[str, float] | None = None
    command: tuple[str, float] | None = None


class Policy(ABC):
    @abstractmethod
    def push(self, observation: Observation, probabilities: list[float] | None) -> Belief | None:
        """Take the classes' probabilities, or None for an unusable observation. Gives None to publish nothing."""
