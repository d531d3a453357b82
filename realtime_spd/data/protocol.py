"""A calibration protocol, and the sequence of phases that it stands for."""

import random
from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from . import limits
from .errors import UserError, listing
from .messages import CuePhase
from .settings import DecodingSettings, MarkerTable, Table, check_class_names
from .trials import class_markers, marker_key

Seconds = Annotated[float, Meta(ge=0, le=600)]
_RESERVED = {"ready", "fixation", "pause", "break", "end"}


@dataclass(frozen=True)
class Phase:
    phase: CuePhase
    label: str | None
    duration: float
    trial: int

    @property
    def marker(self) -> str | None:
        """The class is marked at its cue; imagery follows on from the cue and has no marker."""
        return {"cue": self.label, "imagery": None}.get(self.phase, self.phase)


class Protocol(Table, frozen=True):
    """docs/calibration.md explains the fields."""

    version: Literal[1] = 1
    classes: tuple[str, ...] = ("left", "right")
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

    def __post_init__(self) -> None:
        check_class_names(map(marker_key, self.classes))
        if reserved := [name for name in self.classes if marker_key(name) in _RESERVED]:
            raise UserError(f"{listing(reserved)} is the name of a phase, so it cannot be a class")
        if unknown := [name for name in self.markers if name not in self.classes]:
            raise UserError(f"markers names {listing(unknown)}, which is not among the classes")
        self.class_markers()
        seconds = sum(phase.duration for phase in self.phases())
        limits.require_at_most(round(seconds), limits.CALIBRATION_SECONDS, "The protocol's length in seconds")

    @property
    def total(self) -> int:
        return self.trials * len(self.classes)

    def class_markers(self) -> dict[str, tuple[str, ...]]:
        return class_markers({name: self.markers.get(name, name) for name in self.classes})

    def check_fits(self, settings: DecodingSettings) -> None:
        needed = settings.training.start + settings.signal.window + settings.signal.hop
        if self.cue + self.imagery < needed:
            raise UserError(
                f"The protocol's cue and imagery last {self.cue + self.imagery:g} s, but a training window "
                f"needs {needed:g} s. Lengthen imagery or shorten signal.window."
            )

    def phases(self) -> list[Phase]:
        """Shuffled in blocks that hold each class twice, so that any early end is nearly balanced."""
        rng = random.Random(self.seed)
        order: list[str] = []
        for done in range(0, self.trials, 2):
            block = self.classes * min(2, self.trials - done)
            order += sorted(block, key=lambda _: rng.random())
        phases = [Phase("ready", None, self.ready, 0)]
        for trial, name in enumerate(order, 1):
            phases += [
                Phase("fixation", None, self.fixation, trial),
                Phase("cue", name, self.cue, trial),
                Phase("imagery", name, self.imagery, trial),
                Phase("pause", None, round(self.pause + rng.random() * self.pause_jitter, 3), trial),
            ]
            if self.break_every and trial % self.break_every == 0 and trial < len(order):
                phases.append(Phase("break", None, self.break_length, trial))
        return phases
