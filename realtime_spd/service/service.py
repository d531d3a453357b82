"""What the service does with each input and each request. Only the live loop's thread calls it."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from ..engine.model import Model
from ..engine.portable import untrained_model
from ..engine.registry import paradigm_of
from ..engine.session import Held, Shown
from ..errors import UserError
from ..geometry import Array
from ..interface.settings import DecodingSettings
from ..io.lsl.inlet import Inlet
from ..io.xdf import journal
from ..signal.eeg.channels import declared_eeg, eeg_names, names_of
from ..signal.eeg.spellers import SpellerTranslator
from ..signal.eeg.stream import Marker
from ..signal.eeg.trials import labels_by_marker, marker_key
from ..signal.inspection import CLOCK_TOLERANCE_SECONDS
from .acquisition import Acquisition
from .calibration.manager import CalibrationManager
from .calibration.plan import Options, make_plan
from .calibration.progress import CalibrationProgress
from .calibration.protocol import USUAL_CLASSES, Protocol
from .checkup import advice_on
from .config import Config
from .dependencies import Dependencies
from .marker_streams import Task
from .memory import Memory
from .models import Models
from .offers import RestingSignal, Targets
from .output import Output
from .pace import Pace
from .participants import Participants
from .screen import Screen, differs
from .signal_watch import SignalWatch
from .stored import StoredModel
from .traces import raw_channel, traces
from .visit import Visit, first_workspace

log = logging.getLogger(__name__)

_OLDEST_MARK_SECONDS, _EARLIEST_MARK_SECONDS = 60.0, 5.0


class Service:
    """Joins the parts, and passes samples, markers and calibrations between them."""

    def __init__(
        self, world: Dependencies, acquisition: Acquisition, config: Config, model: StoredModel | None
    ) -> None:
        self._world, self._acquisition, self.config, settings = world, acquisition, config, config.settings
        if first := model.model if model else untrained_model(settings):
            config.prepared(first)  # A refusal must leave no recording behind.
        owner = model.model.info.participant if model else None
        self.visit = Visit(world, config, first_workspace(config, owner, world.simulated))
        self.models = Models(config, self.visit, acquisition, world.outlets)
        self.output = Output(world, self.visit)
        self.screen, self.signal = Screen(world.clock), SignalWatch(acquisition, world.clock)
        self.memory, self.pace = Memory(world), Pace()
        self.calibrations = CalibrationManager(
            world, acquisition, self.visit, self.models, self.output, self.screen, self.signal, config.classifier
        )
        self.channels: list[str] = []
        self._spellers = SpellerTranslator(settings.selection.grid, settings.codes.rows, settings.codes.columns)
        given = (each if isinstance(each, list) else [each] for each in settings.classes.values())
        self._usual_cues = {marker_key(str(each)) for each in chain(USUAL_CLASSES, settings.classes, *given)}
        self._resting = RestingSignal()
        self._answered = False
        parts = (self.visit, self.models, self.memory, self.output, self.calibrations)
        self.participants = Participants(world, config, acquisition, *parts, model)

    def close(self) -> None:
        self.calibrations.close()
        self.memory.save()
        self.visit.close()

    @property
    def amplifier_fits(self) -> bool:
        """A calibration can use one that the old model cannot."""
        return not self.models.mismatch or self.calibrations.active

    @property
    def signal_problem(self) -> str | None:
        return self._acquisition.problem

    @property
    def shown_settings(self) -> DecodingSettings | None:
        """Those that say what the participant is shown: the running calibration's, or else the model's."""
        if (progress := self.calibrations.progress) and progress.active and progress.plan:
            return progress.plan.settings
        return self.models.in_use.model.settings if self.models.in_use else None

    @property
    def samples_needed(self) -> int | None:
        """Until the next decision, if there will be one."""
        session = self.visit.session
        return (
            session.pipeline.samples_needed if session.pipeline and session.channel_map and not session.paused else None
        )

    def connect(self, inlet: Inlet) -> None:
        self.memory.is_real = not inlet.listing.is_simulated
        if not self.participants.follow_amplifier():
            self.visit.recorded.connect(inlet)
            self.models.fit()
            self.calibrations.follow_amplifier()
            self.participants.drop_rehearsal()
        if (channels := eeg_names(inlet.source)) != self.channels:
            self.channels = channels
            for line in advice_on(channels) if self.memory.is_real else ():
                log.info("%s", line)

    def rename(self, names: Mapping[str, str]) -> None:
        self.calibrations.refuse_if_active()
        self._acquisition.montages.rename(eeg := self._connected_eeg(), names)
        self.connect(eeg)

    def push(self, inlet: Inlet, samples: Array, stamps: Array) -> None:
        """Decide and publish; only then record and adapt."""
        session, acquisition = self.visit.session, self._acquisition
        for marker in self._spellers.samples(inlet.source, samples, stamps + session.clock_offset):
            self.take_marker(marker)
        self._hold_late_commands(float(stamps.min()) + session.clock_offset)
        self._skip_if_slow(stamps + session.clock_offset, began := self._world.clock())
        decisions, commands = session.push(samples, stamps)
        self.output.decided(decisions, commands, abs(acquisition.signal_clock.usual_age) < CLOCK_TOLERANCE_SECONDS)
        self.visit.recorded.record_samples(samples, stamps)
        self.signal.hear(decisions)
        self._answered |= bool(commands)
        if not (self.models.has_stimulus or self.calibrations.plan) or self.screen.is_stopped:
            self._resting.add(self.visit.id, inlet.source, samples, stamps)
        if session.pipeline:
            session.pipeline.catch_up()
            self.pace.note(self._world.clock() - began, len(decisions))
            if any(each.label for each in decisions) and (point := self.memory.hear_decisions()):
                self.visit.recorded.record(journal.LEARNING, decisions[-1].time, point)
        if self.calibrations.plan and not session.paused:
            self.calibrations.add_samples(inlet.source, samples, stamps + session.clock_offset, decisions)

    def _hold_late_commands(self, oldest: float) -> None:
        """Decided before the samples are, and journalled, so that a policy never commits to a command in vain."""
        unwanted = self.calibrations.active or (self.screen.is_stopped and self.models.needs_flicker)
        before = math.inf if unwanted else self._acquisition.late_before()
        held = Held(everything=True) if before == math.inf else Held() if oldest >= before else Held(before)
        if held != self.visit.session.held:
            self.visit.recorded.apply(held)

    def _skip_if_slow(self, times: Array, now: float) -> None:
        if pipeline := self.visit.session.pipeline:
            due = now - self._acquisition.signal_clock.usual_age
            skipping = self.pace.skipping(float(times[0]), float(times[-1]), due, pipeline.framing, now)
            if skipping != self.visit.session.skipping:
                self.visit.recorded.apply(skipping)

    def step(self) -> None:
        if differs(self.visit.session.screen, screen := self.screen.status):
            self.visit.recorded.apply(Shown(screen))
        self.calibrations.step()
        self.participants.drop_rehearsal()  # It may have had to wait for a calibration, or that may have made one.
        if not self.calibrations.plan:
            self.visit.keep_private()
        self.participants.remember()
        if self._world.stand_in:
            self._world.stand_in.follow(self.shown_settings, self._answered, self.screen.is_stopped)
        self._answered = False

    def reset(self) -> None:
        self.models.reset()
        self.memory.note_reset()

    @property
    def task(self) -> Task:
        if plan := self.calibrations.plan:
            return "following" if plan.options.follow else "own"
        return "own" if self.models.in_use else "none"

    def is_cue(self, text: str) -> bool:
        if plan := self.calibrations.plan:
            return plan.paradigm.is_stimulus(text) or (plan.options.follow and plan.label_of(text) is not None)
        if stored := self.models.in_use:
            info = stored.model.info
            is_class = marker_key(text) in labels_by_marker(info.class_markers)
            return is_class or paradigm_of(info.settings).is_stimulus(text)
        return marker_key(text) in self._usual_cues

    def take_marker(self, marker: Marker) -> None:
        """One from a marker stream. Other spellers' markers are translated into ours."""
        for each in self._spellers.marker(marker):
            if self._accepts(each.text):
                self.visit.recorded.mark(each)
                self.calibrations.add_marker(each)

    def mark(self, markers: Sequence[tuple[str, float | None]], private: bool = False) -> None:
        """Take all of a request's markers or none. Each has the time when it was shown, or None for now."""
        now, clock = self._world.clock(), self._acquisition.signal_clock
        calibrating = self.calibrations.plan is not None
        if private and calibrating:
            raise UserError("A calibration is running, so the communicator must wait.")
        for text, shown in markers:
            if not self._accepts(text):
                raise UserError("This calibration gives its own cues. Start one with follow=true to give yours.")
            if shown is not None and not -_EARLIEST_MARK_SECONDS < now - shown < _OLDEST_MARK_SECONDS:
                raise UserError(f"time is {shown:.1f}, but the service's clock is at {now:.1f}. Read it with `clock`.")
        if private:
            self.visit.private = True
            self.visit.keep_private()
        for text, shown in markers:
            marker = Marker(clock.arriving(now) if shown is None else clock.translated(shown), text)
            self.output.marker(marker, now if shown is None else shown, calibrating, private)
            self.calibrations.add_marker(marker)

    def suited_targets(self, refresh_hz: float = 0.0) -> Callable[[], Targets]:
        """Copies the resting EEG now, and leaves the choice to another thread."""
        shown, screen = self.shown_settings, self.screen.status
        refresh_hz = refresh_hz or (screen.refresh_hz if screen else 0.0)
        return self._resting.chooser(
            self.visit.id, self.visit.session.source, shown.targets if shown else {}, refresh_hz
        )

    def uncalibrated(self, targets: Targets) -> Model:
        if (model := untrained_model(self.config.for_task({"targets": targets}).settings)) is None:
            raise UserError("These settings need a calibration.")
        return model

    def traces(self) -> Callable[[], dict[str, Any]]:
        """Copies the recent EEG now, and leaves the work on it to another thread."""
        eeg, electrodes = self._acquisition.eeg, self.signal.electrodes()
        if eeg is None or not electrodes:
            raise UserError(f"There is no signal to show. {self.signal_problem or ''}".strip())
        return partial(traces, eeg.source, self._acquisition.recent.arrays()[0], electrodes)

    def channel_list(self) -> dict[str, Any]:
        source, assumed = (eeg := self._connected_eeg()).source, eeg.assumes_names
        named = zip(names_of(source), source.channels, strict=True)
        return {"channels": [{"name": name, "eeg": declared_eeg(each)} for name, each in named], "assumed": assumed}

    def samples(self, channel: str, since: float | None) -> dict[str, Any]:
        eeg, recent = self._connected_eeg(), self._acquisition.recent
        if not recent.seconds:
            raise UserError(f"There is no signal. {self.signal_problem or ''}".strip())
        raw, stamps = recent.arrays()
        times = stamps + self.visit.session.clock_offset
        return raw_channel(eeg.source, raw, times, self.visit.recorded.recent_markers, channel, since)

    def calibrate(
        self, participant: str, protocol: Protocol, path: Path, options: Options, start: StoredModel | None
    ) -> CalibrationProgress:
        """A feedback protocol starts from the model in use, unless given one."""
        self.calibrations.refuse_if_active()
        if protocol.feedback and start is None and participant == self.visit.participant:
            start = self.models.in_use
        plan = make_plan(protocol, self.config, path, options, start)
        if participant != self.visit.participant:
            self.participants.change(participant)
        if self.visit.records_only_calibrations:
            is_in_use = start is not None and start is self.models.in_use
            self.participants.record_anew(calibrating=True)
            plan = replace(plan, start=self.models.in_use) if is_in_use else plan
        return self.calibrations.start(plan)

    def recover(self, recording: str | None = None) -> CalibrationProgress:
        """If no one has said who is in the chair, it is taken to be whose calibration this was."""
        self.calibrations.refuse_if_active()
        offer = self.calibrations.offers.find(recording)
        if not self.visit.workspace.is_named and offer.status.participant != self.visit.participant:
            self.participants.change(offer.status.participant)
        return self.calibrations.recover(offer)

    def _connected_eeg(self) -> Inlet:
        if self._acquisition.eeg is None:
            raise UserError(f"There is no amplifier. {self.signal_problem}")
        return self._acquisition.eeg

    def _accepts(self, text: str) -> bool:
        """While a protocol runs, its own cues are the truth. Only the screen knows when it flashed."""
        plan = self.calibrations.plan
        return plan is None or plan.options.follow or plan.paradigm.is_stimulus(text)
