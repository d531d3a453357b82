"""A simulated player, steered from another thread."""

from collections.abc import Callable
from queue import SimpleQueue

import numpy as np

from ..engine.response import USUAL_SKILL
from ..errors import UserError, listing
from ..interface.feed import PlayerStatus
from ..interface.settings import REST
from ..signal.eeg.channels import names_of
from .actor import Actor
from .faults import DURATIONS, Fault

_BLIP_PERIOD_SECONDS = 2.5  # Brief faults come again and again while they are on.
_MOST_SLIPS = 0.4


class SimulatedPlayer:
    """Requests are checked at once, and take effect when the simulation next calls `catch_up`."""

    def __init__(self, actor: Actor, skill: float) -> None:
        self._actor, self._response = actor, actor.participant.response
        self._intent, self._response.skill = REST, skill
        self._rng = np.random.default_rng(0)
        self._faults: dict[str, Fault] = {}
        self._pending: SimpleQueue[Callable[[], None]] = SimpleQueue()
        actor.steer(REST)

    def intend(self, label: str) -> None:
        labels = self._response.playable_labels()
        alike = (each for each in labels if each.casefold() == label.strip().casefold())
        if (known := label if label in labels else next(alike, None)) is None:
            raise UserError(f"The player cannot intend {label!r}. The labels are {listing(labels, 40)}.")
        if known != self._intent:
            self._intent = known
            self._pending.put(self._attempt)

    def set_skill(self, skill: float) -> None:
        self._response.skill = skill
        self._pending.put(self._attempt)

    def set_fault(self, kind: str, on: bool) -> None:
        if kind not in DURATIONS:
            raise UserError(f"Unknown fault {kind!r}. The kinds are {listing(DURATIONS)}.")
        channels = Fault.parse(kind, names_of(self._actor.participant.source)).channels
        timing = (DURATIONS[kind], _BLIP_PERIOD_SECONDS) if kind in ("nan", "gap") else (np.inf, np.inf)
        others = {name: fault for name, fault in self._faults.items() if name != kind}
        self._faults = others | {kind: Fault(kind, channels, self._actor.now, *timing)} if on else others

    def answered(self) -> None:
        """A command has come."""
        self._pending.put(self._actor.skip_trial)

    def status(self) -> PlayerStatus:
        labels = self._response.playable_labels()
        return PlayerStatus(self._intent, labels, self._response.skill, list(self._faults), list(DURATIONS))

    def catch_up(self) -> list[Fault]:
        """Apply what was asked for, and give the faults that are on."""
        while not self._pending.empty():
            self._pending.get()()
        return list(self._faults.values())

    def _attempt(self) -> None:
        """A poor player sometimes does the wrong thing."""
        slips = self._intent != REST and self._rng.random() < _MOST_SLIPS * (1 - self._response.skill / USUAL_SKILL)
        label = str(self._rng.choice(self._response.playable_labels())) if slips else self._intent
        self._actor.steer(label)
        self._actor.follow(self._response.intending(label))
