"""What a decoder is, and what it learns from."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..geometry import Array
from ..signal.observation import View


@dataclass(frozen=True)
class Prior:
    """Another model's class `patterns`, worth `trials` of each class. NaN where it has no such class or channel.

    `idle` is its pattern of doing nothing, if it knows one.
    """

    patterns: Array
    trials: float
    idle: Array | None = None


@dataclass(frozen=True)
class Examples:
    """The views to train on, stacked, with the class, the trial and the recording of each.

    `reference` is the mean that they were recentered on, and `people` how many they come from. `idle` are those of
    the time outside the trials, if the model has no class for that.
    """

    whitened: Array
    logarithms: Array
    labels: Array
    trials: Array
    features: Array | None = None
    samples: Array | None = None
    recordings: Array | None = None
    reference: Array | None = None
    prior: Prior | None = None
    people: int = 1
    idle: "Examples | None" = None


@dataclass(frozen=True)
class Episode:
    """The usable signal of one attempt, look or selection, which a decision or a cue has ended.

    `guess` says how far the decoder itself believes in each class or item, and adds up to at most one. `truth` is what
    a cue or a game said was meant. It `is_picked` if it was found only because the decoder was sure of it.
    """

    views: Sequence[View]
    guess: dict[str, float]
    truth: str | None = None
    seconds: float = 0.0
    is_picked: bool = False

    @cached_property
    def logarithms(self) -> Array:
        """(bands, n, n): the mean of the views in the tangent space."""
        return np.mean([view.logarithms for view in self.views], axis=0)


class Weights(NamedTuple):
    """How far an episode counts for each class or item. They are `known` if they are no guess.

    What was learned before fades with `half_life`, in seconds of learning.
    """

    of: dict[str, float]
    known: bool
    half_life: float

    def least_step(self, seconds: float) -> float:
        return 1 - 0.5 ** (seconds / self.half_life)

    def by_class(self, classes: Sequence[str]) -> Array:
        return np.array([self.of.get(name, 0.0) for name in classes])


class Decoder(ABC):
    """Classes are numbered from zero."""

    patience: ClassVar[float] = 1.0
    """How far its scores may fall short in all before learning is undone. Noisy scores need more."""

    @property
    def adapts(self) -> bool:
        """Whether it has a `partial_fit`."""
        return False

    @property
    def centroids(self) -> Array:
        """(classes, ..., m, m): the class means, by which the status shows how far learning has gone."""
        return np.ones((0, 1, 1))

    @property
    def estimator(self) -> Any:
        """The user's own classifier as it was fitted, if there is one."""
        return None

    @abstractmethod
    def fit(self, examples: Examples) -> None: ...

    def partial_fit(self, episode: Episode, weights: Weights) -> None:
        """Learn from one episode. Only a decoder that `adapts` is asked to."""
        raise NotImplementedError

    def score(self, episode: Episode) -> float | None:
        """The probability that it gives to the episode's truth or, with none, to its own choice. None if untold."""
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

    def probabilities(self, view: View) -> list[float]:
        """Those of the model's classes. What they leave short of one is the probability that the person is idle."""
        return probabilities_of(self.evidence(view))


def probabilities_of(evidence: list[float]) -> list[float]:
    top = max(evidence)
    weights = [math.exp(score - top) for score in evidence]
    total = sum(weights)
    return [weight / total for weight in weights]


def incremental_steps(counts: Array, weights: Array, least_step: float) -> Array:
    """The share of the way that each class's mean moves towards a trial. Adds the trial to `counts`, in place.

    `weights` say how far the trial belongs to each class. A class's mean is that of all its trials until they number
    1 / `least_step`. From then on it forgets the oldest, so that it can follow a change.

    >>> incremental_steps(np.array([3.0, 99.0]), np.array([1.0, 0.5]), 0.03).tolist()
    [0.25, 0.015]
    """
    counts += weights
    return weights * np.maximum(1 / np.maximum(counts, 1e-9), least_step)


def prefixed(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}
