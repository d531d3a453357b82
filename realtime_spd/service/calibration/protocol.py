"""A calibration protocol, and the sequence of phases that it stands for."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Annotated, Any, Literal

from msgspec import Meta

from ... import limits
from ...errors import UserError, listing
from ...interface.feed import CuePhase
from ...interface.settings import (
    REST,
    DecodingSettings,
    MarkerTable,
    Positive,
    SelectionSettings,
    Table,
    check_class_names,
    override,
)
from ...signal.eeg.trials import FREE_REST, PHASE_MARKERS, VOID, class_markers, marker_key

Seconds = Annotated[float, Meta(ge=0, le=600)]
USUAL_CLASSES = ("left", "right")
_SHORTEST_STRETCH, _USUAL_STRETCH, _LONGEST_STRETCH = 20.0, 25.0, 30.0


@dataclass(frozen=True)
class Phase:
    """`free` marks a stretch of free rest, which is no trial and has the number of the one before it."""

    phase: CuePhase
    label: str | None
    duration: float
    trial: int
    free: bool = False


class Protocol(Table, frozen=True):
    """docs/calibration.md explains the fields. The defaults of those that later versions added change nothing."""

    version: Literal[1, 2, 3] = 3
    classes: tuple[str, ...] | None = None
    trials: Annotated[int, Meta(ge=2, le=1000)] = 20
    ready: Seconds = 5.0
    fixation: Seconds = 1.5
    cue: Seconds = 1.0
    imagery: Seconds = 3.5
    pause: Seconds = 1.5
    pause_jitter: Seconds = 1.0
    break_every: Annotated[int, Meta(ge=0)] = 20
    break_length: Seconds = 20.0
    seed: int = 0
    markers: MarkerTable = {}
    paradigm: str = "auto"
    targets: dict[str, Positive] = {}
    grid: tuple[tuple[str, ...], ...] | None = None
    text: str | tuple[str, ...] = ()
    rounds: Annotated[int, Meta(ge=1, le=100)] = 8
    feedback: bool = False
    free_rest: Seconds = 0.0
    enough_within: Seconds = 0.0

    def __post_init__(self) -> None:
        check_class_names(map(marker_key, self.class_names))
        if reserved := [name for name in self.class_names if marker_key(name) in {*PHASE_MARKERS, FREE_REST, VOID}]:
            raise UserError(f"{listing(reserved)} is the name of a phase, so it cannot be a class")
        if unknown := [name for name in self.markers if name not in self.class_names]:
            raise UserError(f"markers names {listing(unknown)}, which is not among the classes")
        self.class_markers()
        if self.grid is not None:
            SelectionSettings(grid=self.grid)
        limits.require_at_most(len(self.text), 1000, "Items in text")
        seconds = sum(phase.duration for phase in self.phases())
        limits.require_at_most(round(seconds), limits.CALIBRATION_SECONDS, "The protocol's length in seconds")

    @property
    def class_names(self) -> tuple[str, ...]:
        if self.classes is not None:
            return self.classes
        return (*self.targets, REST) if self.targets else USUAL_CLASSES

    @property
    def total(self) -> int:
        return len(self.text) or self.trials * len(self.class_names)

    def class_markers(self) -> dict[str, tuple[str, ...]]:
        return class_markers({name: self.markers.get(name, name) for name in self.class_names})

    def task(self) -> dict[str, Any]:
        """The settings that it implies."""
        given = {"paradigm": self.paradigm, "targets": self.targets, "selection": self.grid and {"grid": self.grid}}
        return {name: value for name, value in given.items() if value and value != "auto"}

    def with_trials(self, trials: int | None) -> "Protocol":
        """That many of each class, or of the text's items. Fewer trials get less free rest, and none are left out."""
        if trials is None:
            return self
        text = list(islice(cycle(self.text), max(0, min(trials, 1000))))
        rest = self.free_rest * min(1, max(0, trials) / self.trials)
        return override(self, {"trials": trials, "text": text, "free_rest": rest, "enough_within": 0})

    def spelling(self, grid: Sequence[Sequence[str]], seconds: float | None) -> "Protocol":
        """Cue the text's items, or with no text `trials` items in random order, each for so many `seconds` if given."""
        items = [item for row in grid for item in row]
        typed = {" ": "_"} if "_" in items else {}
        spelled = typed | {item.casefold(): item for item in items}
        text = [item if item in items else spelled.get(item.casefold()) for item in self.text]
        if absent := [repr(given) for given, item in zip(self.text, text, strict=True) if item is None]:
            raise UserError(
                f"The protocol's text has {listing(dict.fromkeys(absent))}, which the grid lacks. "
                'Use its items, as in text = "CAT" or text = ["Play", "Quit"].'
            )
        shuffled = random.Random(self.seed).sample(items, len(items))
        text = text or list(islice(cycle(shuffled), self.trials))
        return override(self, {"text": text, "imagery": seconds, "free_rest": 0})

    def check_fits(self, settings: DecodingSettings) -> None:
        needed = settings.training.start + settings.signal.window + settings.signal.hop
        if self.cue + self.imagery < needed:
            raise UserError(
                f"The protocol's cue and imagery last {self.cue + self.imagery:g} s, but a training window "
                f"needs {needed:g} s. Lengthen imagery or shorten signal.window."
            )

    def phases(self) -> list[Phase]:
        rng = random.Random(self.seed)
        order = list(self.text) or self._shuffled(rng)
        stretches = max(1, round(self.free_rest / _USUAL_STRETCH)) if self.free_rest else 0
        after = [max(1, round((index + 0.5) / stretches * len(order))) for index in range(stretches)]
        stretch = round(min(max(self.free_rest / max(1, stretches), _SHORTEST_STRETCH), _LONGEST_STRETCH), 3)
        phases = [Phase("ready", None, self.ready, 0)]
        for trial, name in enumerate(order, 1):
            phases += [
                Phase("fixation", None, self.fixation, trial),
                Phase("cue", name, self.cue, trial),
                Phase("imagery", name, self.imagery, trial),
                Phase("pause", None, round(self.pause + rng.random() * self.pause_jitter, 3), trial),
            ]
            free_rest = [Phase("cue", REST, stretch, trial, free=True), Phase("pause", None, self.pause, trial)]
            phases += free_rest * after.count(trial)
            if self.break_every and trial % self.break_every == 0 and trial < len(order):
                phases.append(Phase("break", None, self.break_length, trial))
        return phases

    def _shuffled(self, rng: random.Random) -> list[str]:
        """In blocks that hold each class twice, so that any early end is nearly balanced."""
        order: list[str] = []
        for done in range(0, self.trials, 2):
            order += sorted(self.class_names * min(2, self.trials - done), key=lambda _: rng.random())
        return order
