"""What a decoder is, and what it learns from."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..geometry import Array
from ..signal.observation import View


@dataclass(frozen=True)
class Prior:
    """Another model's class `patterns`, worth `trials` of each class. NaN where it has no such class or channel."""

    patterns: Array
    trials: float


@dataclass(frozen=True)
class Examples:
    """The views to train on, stacked, with the class, the trial and the recording of each.

    `people` is how many they come from.
    """

    whitened: Array
    logarithms: Array
    labels: Array
    trials: Array
    features: Array | None = None
    samples: Array | None = None
    recordings: Array | None = None
    prior: Prior | None = None
    people: int = 1


class Lesson:
    """Signal that a decoder can be scored on and, if it `teaches`, learn from. Each paradigm has its own kinds."""

    @property
    def teaches(self) -> bool:
        return True

    def move(self, patterns: Array) -> None:
        """Move the classes' mean logarithms in place, as the decoder has moved."""


class Decoder(ABC):
    """Classes are numbered from zero."""

    @property
    @abstractmethod
    def adapts(self) -> bool:
        """Whether it can `learn`."""

    @property
    @abstractmethod
    def centroids(self) -> Array:
        """(classes, ..., m, m): the class means, by which adaptation is measured."""

    @abstractmethod
    def fit(self, examples: Examples) -> None: ...

    @abstractmethod
    def learn(self, lesson: Any) -> None:
        """Take a `Lesson` of the kind that this paradigm's teachers give."""

    def score(self, lesson: Any) -> float | None:
        """From 0 to 1, how well it decodes a lesson that it has not learned yet. None if the lesson cannot tell."""
        return None

    @abstractmethod
    def arrays(self) -> dict[str, Array]:
        """All that was fitted, for the model file."""

    @abstractmethod
    def restore(self, arrays: Mapping[str, Array]) -> None: ...


class ClassDecoder(Decoder):
    """A decoder that classifies each observation by itself."""

    @abstractmethod
    def evidence(self, view: View) -> list[float]:
        """Each class's log likelihood, up to a constant."""


def probabilities_of(evidence: list[float]) -> list[float]:
    top = max(evidence)
    weights = [math.exp(score - top) for score in evidence]
    total = sum(weights)
    return [weight / total for weight in weights]


def prefixed(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}
