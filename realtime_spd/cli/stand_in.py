"""The simulated person of `start`, who takes up whichever paradigm the service is using."""

import time
from contextlib import ExitStack
from itertools import cycle

import numpy as np

from ..engine.paradigm import Paradigm
from ..engine.registry import paradigm_of, paradigms
from ..errors import UserError
from ..interface.feed import PlayerStatus
from ..interface.settings import REST, DecodingSettings
from ..service.service import Service
from ..signal.eeg.channels import names_of
from ..signal.eeg.positions import places
from ..simulation.actor import Actor
from ..simulation.faults import Fault
from ..simulation.participant import SimulatedParticipant
from ..simulation.player import SimulatedPlayer
from ..simulation.settings import simulated_settings
from .demo_setup import amplifier

_SKILL, _RHYTHM_SIZE = 0.9, 3.0
_SETTLING_SECONDS, _REST_SECONDS, _PATIENCE_SECONDS = 5.0, 1.5, 30.0


class StandIn:
    """It follows a calibration's cues. In play it tries each label in turn, until an `intend` request steers it."""

    def __init__(self) -> None:
        self._stack = ExitStack()
        self._actor: Actor | None = None
        self._player: SimulatedPlayer | None = None
        self._taken_up: DecodingSettings | None = None
        self._wanted: DecodingSettings | None = None
        self._steered = False
        self._turns = cycle([REST])
        self._commands, self._next_turn = 0, 0.0

    def switch_on(self) -> None:
        if self._actor:
            return
        paradigm = max(paradigms().values(), key=_fewest_essential_sites)
        self._taken_up = self._wanted = simulated_settings({"paradigm": paradigm.name})
        self._actor = Actor(
            SimulatedParticipant(channels=len(paradigm.task.response.electrodes), settings=self._wanted), None
        )
        self._take_up(self._actor, self._wanted)
        self._stack.enter_context(amplifier(self._actor, "Simulated", faults=self._catch_up))

    def close(self) -> None:
        self._stack.close()

    def follow(self, service: Service) -> None:
        """Called by the live loop on every turn."""
        if (player := self._player) is None:
            return
        self._wanted = service.shown_settings or self._wanted
        now, answered = time.monotonic(), service.output.commands != self._commands
        if answered:
            self._commands = service.output.commands
            player.answered()
        if self._steered:
            return
        if service.screen.is_stopped:
            # A response with no stimulus would be taken for one of this person's own rhythms.
            player.intend(REST)
            self._next_turn = now + _REST_SECONDS
        elif answered or now >= self._next_turn:
            label = next(self._turns) if player.status().intent == REST else REST
            if label in player.status().labels:
                player.intend(label)
            self._next_turn = now + (_REST_SECONDS if player.status().intent == REST else _PATIENCE_SECONDS)

    def intend(self, label: str) -> None:
        self._playing().intend(label)
        self._steered = True

    def set_skill(self, skill: float) -> None:
        self._playing().set_skill(skill)

    def set_fault(self, kind: str, on: bool) -> None:
        self._playing().set_fault(kind, on)

    def status(self) -> PlayerStatus | None:
        return self._player.status() if self._player else None

    def _playing(self) -> SimulatedPlayer:
        if self._player is None:
            raise UserError("No simulated person is playing. Start with --simulate.")
        return self._player

    def _catch_up(self) -> list[Fault]:
        """In the amplifier's thread, between two chunks."""
        wanted, current = self._wanted, self._taken_up
        if self._actor and wanted and current and wanted is not current:
            self._taken_up = wanted
            if _task(wanted) != _task(current):
                self._take_up(self._actor, wanted)
        return self._playing().catch_up()

    def _take_up(self, actor: Actor, settings: DecodingSettings) -> None:
        person, source = actor.participant, actor.participant.source
        response = paradigm_of(settings).task.response
        person.response = response(settings, places(names_of(source)), source.rate, np.random.default_rng(0))
        person.response.rhythm_size = _RHYTHM_SIZE
        actor.follow(iter(()))
        self._turns, self._next_turn = cycle(person.response.usual_labels()), time.monotonic() + _SETTLING_SECONDS
        self._player = SimulatedPlayer(actor, _SKILL)


def _fewest_essential_sites(paradigm: Paradigm) -> int:
    """How well this paradigm's simulated cap suits the paradigm that it suits least."""
    return min(len(other.essential_sites.among(paradigm.task.response.electrodes)) for other in paradigms().values())


def _task(settings: DecodingSettings) -> object:
    return settings.paradigm, paradigm_of(settings).task.stimulus(settings)
