"""The simulated person of `start --simulate`, `sandbox` and `demo`, who sits at an amplifier within the process."""

import inspect
import threading
from collections import deque
from itertools import cycle

import numpy as np
from msgspec.structs import replace

from ..engine.model import Model
from ..engine.paradigm import Paradigm
from ..engine.portable import untrained_model
from ..engine.registry import paradigm_of, paradigms
from ..errors import UserError
from ..interface.feed import PlayerStatus
from ..interface.settings import REST, DecodingSettings, Settings
from ..io.lsl.inlet import Inlet
from ..io.lsl.library import clock
from ..io.lsl.local import LocalInlet
from ..signal.eeg.channels import names_of
from ..signal.eeg.positions import places
from .actor import Actor
from .amplifier import Amplifier, simulate
from .faults import Fault
from .participant import SimulatedParticipant
from .player import SimulatedPlayer
from .schedules import record_trials
from .settings import simulated_settings

_CALIBRATION_SKILL = 0.8
_RHYTHM_SIZE = 3.0  # Large enough that a perfect player is possible.
_CHANNELS = 9
_THRESHOLD = 0.85  # In place of one from cross-validation, which would take longer than all the rest.
_SETTLING_SECONDS, _REST_SECONDS, _PATIENCE_SECONDS = 5.0, 1.5, 30.0


class StandIn:
    """It follows a calibration's cues. In play it tries each label in turn, until it is `steered`.

    With no `settings` it wears a cap that serves every paradigm. Its `streams` are there once it is switched on.
    """

    def __init__(self, settings: Settings | None = None, skill: float = 0.9, steered: bool = False) -> None:
        self.streams: list[Inlet] = []
        self.player: SimulatedPlayer | None = None
        self.steered = steered
        self._own, self._skill = settings, skill
        self._wanted: DecodingSettings | None = None
        self._taken_up = DecodingSettings()
        self._heard: deque[tuple[float | None, str]] = deque()
        self._stop = threading.Event()
        self._turns, self._next_turn = cycle([REST]), 0.0

    def calibrated_model(self) -> Model:
        """From a calibration on an earlier day, unless the paradigm needs none."""
        from ..offline.training.dataset import build_dataset
        from ..offline.training.fitting import train

        assert self._own is not None
        if not (model := untrained_model(self._own)):
            response = (earlier := self._person(day=0)).response
            response.skill, response.rhythm_size = _CALIBRATION_SKILL, _RHYTHM_SIZE
            calibration = record_trials(earlier, response.calibration_labels(), response.calibration_trials)
            model = train(build_dataset([calibration], self._own))[0]
        return model.with_info(usual_threshold=max(_THRESHOLD, paradigm_of(self._own).usual_threshold))

    def switch_on(self) -> None:
        self._actor = Actor(self._person(day=1), None)
        self._take_up(self._own or _widest_settings())
        amplifier = Amplifier(self._actor.participant.source, "Simulated", self._stop, open_stream=LocalInlet)
        self.streams += [amplifier.eeg, amplifier.markers]
        arguments = (self._actor, amplifier, self._take_heard, self._catch_up)
        threading.Thread(target=simulate, args=arguments, name="simulator", daemon=True).start()

    def status(self) -> PlayerStatus | None:
        if self.player is None:
            return None
        return replace(
            self.player.status(), plan=[] if self.steered else self._actor.participant.response.usual_labels()
        )

    def close(self) -> None:
        self._stop.set()

    def hear(self, text: str, time: float) -> None:
        if self.player:
            self._heard.append((time, text))

    def follow(self, shown: DecodingSettings | None, answered: bool, screen_is_stopped: bool) -> None:
        """Called by the live loop on every turn. `answered` says that a command has come since the last."""
        if (player := self.player) is None:
            return
        self._wanted, now = shown or self._wanted, clock()
        if answered:
            player.answered()
        if self.steered:
            return
        if screen_is_stopped:
            # A response with no stimulus would be taken for one of this person's own rhythms.
            player.intend(REST)
            self._next_turn = now + _REST_SECONDS
        elif answered or now >= self._next_turn:
            label = next(self._turns) if player.status().intent == REST else REST
            if label in player.status().labels:
                player.intend(label)
            self._next_turn = now + (_REST_SECONDS if player.status().intent == REST else _PATIENCE_SECONDS)

    def _person(self, day: int) -> SimulatedParticipant:
        settings = self._own or _widest_settings()
        if not _is_simulated(paradigm := paradigm_of(settings)):
            raise UserError(f"{paradigm.title} has no simulated person.")
        channels = _CHANNELS if self._own else len(paradigm.task.response.electrodes)
        return SimulatedParticipant(channels=channels, session=day, drift=0, settings=settings)

    def _take_heard(self) -> list[tuple[float | None, str]]:
        return [self._heard.popleft() for _ in range(len(self._heard))]

    def _catch_up(self) -> list[Fault]:
        """In the amplifier's thread, between two chunks."""
        if (wanted := self._wanted) and wanted is not self._taken_up:
            if _task(wanted) != _task(self._taken_up) and _is_simulated(paradigm_of(wanted)):
                self._take_up(wanted)
            self._taken_up = wanted
        return self.player.catch_up() if self.player else []

    def _take_up(self, settings: DecodingSettings) -> None:
        person, source = self._actor.participant, self._actor.participant.source
        response = paradigm_of(settings).task.response
        person.response = response(settings, places(names_of(source)), source.rate, np.random.default_rng(0))
        person.response.rhythm_size = _RHYTHM_SIZE
        self._actor.follow(iter(()))
        self._turns, self._next_turn = cycle(person.response.usual_labels()), clock() + _SETTLING_SECONDS
        self._taken_up = settings
        self.player = SimulatedPlayer(self._actor, self._skill)


def _is_simulated(paradigm: Paradigm) -> bool:
    return not inspect.isabstract(paradigm.task.response)


def _widest_settings() -> Settings:
    """Those of the paradigm whose simulated cap best suits the paradigm that it suits least."""
    known = {name: each for name, each in paradigms().items() if _is_simulated(each)}

    def fewest_essential_sites(name: str) -> int:
        return min(len(other.essential_sites.among(known[name].task.response.electrodes)) for other in known.values())

    return simulated_settings({"paradigm": max(known, key=fewest_essential_sites)})


def _task(settings: DecodingSettings) -> object:
    return settings.paradigm, paradigm_of(settings).task.stimulus(settings)
