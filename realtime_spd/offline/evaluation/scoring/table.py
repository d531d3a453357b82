"""The one table that is scored: the trials, decisions and commands of a stretch of EEG."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....engine.model import ModelInfo
from ....geometry import Array


@dataclass(frozen=True)
class Cue:
    """One trial: the class or the item that the person was asked for, from `onset` to `end`.

    Only a selection has a number of `items`. Its `guess` is the best one however unsure, found at `lag` steps.
    """

    label: str
    onset: float
    end: float
    items: int = 0
    guess: str | None = None
    lag: float = 0.0


class Decided(NamedTuple):
    """One window, epoch or stretch of flicker. It has no `probabilities` if the decoder abstained.

    What they lack of one is the probability of being idle.
    `cue` is the index of its trial, and `truth` that of its class, if it has them. `lit` are the items of its flash.
    """

    time: float
    sample: int
    probabilities: list[float] | None
    cue: int | None = None
    truth: int | None = None
    lit: tuple[str, ...] = ()
    resting: bool = False

    @property
    def predicted(self) -> int | None:
        return self.probabilities.index(max(self.probabilities)) if self.probabilities else None


class Fired(NamedTuple):
    """One command. It answers the trial `cue`, unless it came too `early` for that cue to have caused it."""

    time: float
    label: str
    cue: int | None = None
    early: bool = False
    false: bool = False


class Outcome(NamedTuple):
    """What one trial came to. `right` of its `windows` had the cue's label; a selection counts as one window."""

    cue: Cue
    decisions: list[Decided]
    decoded: str | None
    windows: int
    right: int
    command: Fired | None

    @property
    def delay(self) -> float | None:
        return self.command.time - self.cue.onset if self.command else None


@dataclass(frozen=True)
class Table:
    """`origin` is the time of the file's first sample, and `seconds` the length of the stretch.

    `threshold` is the one that gave the commands. `spectra` are what a paradigm wants to know of each trial's signal.
    """

    info: ModelInfo
    cues: list[Cue]
    decisions: list[Decided]
    commands: list[Fired]
    rest_seconds: float = 0.0
    seconds: float = 0.0
    file: str = ""
    origin: float = 0.0
    adapt: str = ""
    threshold: float = 0.0
    spectra: list[tuple[str, Array]] = field(default_factory=list)

    @property
    def classes(self) -> list[str]:
        return list(self.info.class_markers)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """One for each trial in which there was anything to decide on."""
        by_cue = defaultdict(list)
        for decision in self.decisions:
            if decision.cue is not None:
                by_cue[decision.cue].append(decision)
        answers = first_answers(self.commands)
        return [self._outcome(self.cues[at], own, answers.get(at)) for at, own in sorted(by_cue.items())]

    def _outcome(self, cue: Cue, decisions: list[Decided], command: Fired | None) -> Outcome:
        if cue.items:
            chosen = command.label if command else None
            return Outcome(cue, decisions, chosen, 1, int(chosen == cue.label), command)
        usable = [each.probabilities for each in decisions if each.probabilities]
        decoded = self.classes[int(shares_of(usable).sum(axis=0).argmax())] if usable else None
        right = sum(each.predicted == each.truth for each in decisions)
        return Outcome(cue, decisions, decoded, len(decisions), right, command)


def shares_of(probabilities: Sequence[Sequence[float]]) -> Array:
    """Among the classes alone, as a decision publishes them."""
    return np.asarray(probabilities) / np.maximum(np.sum(probabilities, axis=-1, keepdims=True), 1e-300)


def first_answers(commands: list[Fired]) -> dict[int, Fired]:
    """The command that counts for each trial, by the trial's index."""
    return {each.cue: each for each in reversed(commands) if each.cue is not None and not each.early}
