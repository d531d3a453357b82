"""What the service does with each input and each request. Only the live loop's thread calls it."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..engine.model import Model
from ..engine.portable import untrained_model
from ..engine.registry import paradigm_of, settings_from
from ..engine.session import Held, Interrupted, Shown
from ..errors import UserError
from ..geometry import Array
from ..interface.feed import Cue, Score
from ..interface.settings import DecodingSettings, Settings
from ..io.lsl.inlet import Inlet
from ..signal.eeg.channels import eeg_names
from ..signal.eeg.spellers import SpellerTranslator
from ..signal.eeg.stream import Marker
from ..signal.eeg.trials import labels_by_marker, marker_key
from ..signal.inspection import CLOCK_TOLERANCE_SECONDS
from .acquisition import Acquisition
from .calibration.manager import CalibrationManager
from .calibration.plan import Options, make_plan
from .calibration.progress import CalibrationProgress
from .calibration.protocol import Protocol
from .checkup import advice_on
from .dependencies import Dependencies
from .learning_path import LearningPath
from .memory import Memory, ReadModel, last_model, with_earlier_learning
from .models import Models, StoredModel, prepared
from .offers import RestingSignal, Targets
from .output import Output
from .plane import TangentPlane
from .screen import Screen, differs
from .signal_watch import SignalWatch
from .traces import traces
from .visit import Visit
from .workspace import SIMULATED_PARTICIPANT, Workspace

log = logging.getLogger(__name__)

_OLDEST_MARK_SECONDS, _EARLIEST_MARK_SECONDS = 60.0, 5.0


class Service:
    """Joins the parts, and holds every action that needs more than one of them.

    `changes` are the settings that the user gave, and `settings` what they come to. With no `model`, the
    participant's last one is read with `read_last_model`, if that is given.
    """

    def __init__(
        self,
        world: Dependencies,
        acquisition: Acquisition,
        changes: Mapping[str, Any],
        settings: Settings,
        model: StoredModel | None,
        on_message: Callable[[Cue | Score], None],
        read_last_model: ReadModel | None,
    ) -> None:
        self._world, self._acquisition, self.changes = world, acquisition, changes
        self._read_last_model = read_last_model
        self._untrained = StoredModel(untrained) if not model and (untrained := untrained_model(settings)) else None
        if first := model or self._untrained:
            prepared(first.model, changes)  # A refusal must leave no recording behind.
        self.visit = Visit(world, settings.service, model.model.info.participant if model else None)
        self.models = Models(changes, settings, self.visit, acquisition, world.outlets)
        self.output = Output(world, self.visit, on_message)
        self._spellers = SpellerTranslator(settings.selection.grid, settings.codes.rows, settings.codes.columns)
        self.screen = Screen(world.clock)
        self.channels: list[str] = []
        self._resting = RestingSignal()
        self.plane = TangentPlane()
        self.signal = SignalWatch(acquisition, world.clock)
        self.calibrations = CalibrationManager(
            world, acquisition, self.visit, self.models, self.output, self.screen, self.signal
        )
        self.memory, self.path = Memory(world), LearningPath(world.clock, self.visit, self.plane)
        if model is None and read_last_model:
            first = self.last_model(self.visit.workspace, read_last_model)
            if first and first.path:
                log.info("%s goes on with %s.", self.visit.participant, first.path)
        self.models.use(first)

    def close(self) -> None:
        self.calibrations.close()
        self.memory.save()
        self.visit.close()

    def last_model(self, workspace: Workspace, read: ReadModel) -> StoredModel | None:
        """What this participant goes on with. It reads files and changes nothing, so any thread may ask."""
        read = self.memory.reader(read, workspace)
        if self._untrained:
            return with_earlier_learning(self._untrained.model, workspace, read)
        return last_model(workspace, self.changes, read)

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

    def connect_markers(self, inlet: Inlet) -> None:
        self.visit.recorded.connect_markers(inlet)

    def record_marker(self, inlet: Inlet, stamp: float, text: str) -> None:
        self.visit.recorded.record_outside_marker(inlet, stamp, text)

    def note_clock_offsets(self, eeg: Inlet | None, markers: Sequence[Inlet]) -> None:
        self.visit.recorded.note_clock_offsets(eeg, markers)

    def connect(self, inlet: Inlet) -> None:
        self.visit.recorded.connect(inlet)
        self.models.fit()
        if (channels := eeg_names(inlet.source)) != self.channels:
            self.channels = channels
            for line in advice_on(channels):
                log.info("%s", line)

    def interrupt(self) -> None:
        self.visit.recorded.apply(Interrupted())

    def push(self, inlet: Inlet, samples: Array, stamps: Array) -> None:
        """Decide and publish; only then record and adapt."""
        session, acquisition = self.visit.session, self._acquisition
        for marker in self._spellers.samples(inlet.source, samples, stamps + session.clock_offset):
            self.take_marker(marker)
        self._hold_late_commands(float(stamps.min()) + session.clock_offset)
        decisions, commands = session.push(samples, stamps)
        self.output.decided(decisions, commands, abs(acquisition.signal_clock.usual_age) < CLOCK_TOLERANCE_SECONDS)
        self.visit.recorded.record_samples(samples, stamps)
        self.signal.hear(decisions)
        if not (self.models.has_stimulus or self.calibrations.plan) or self.screen.is_stopped:
            self._resting.add(inlet.source, samples, stamps)
        if session.pipeline:
            session.pipeline.catch_up()
            if any(each.label for each in decisions):
                self.path.note(session.pipeline, decisions[-1].time)
                if session.pipeline.mode != "off":
                    self.memory.note_change()
        if self.calibrations.plan and not session.paused:
            self.calibrations.add_samples(inlet.source, samples, stamps + session.clock_offset, decisions)

    def _hold_late_commands(self, oldest: float) -> None:
        """Decided before the samples are, and journalled, so that a policy never commits to a command in vain."""
        unwanted = self.calibrations.active or (self.screen.is_stopped and self.models.needs_flicker)
        before = math.inf if unwanted else self._acquisition.late_before()
        held = Held(everything=True) if before == math.inf else Held() if oldest >= before else Held(before)
        if held != self.visit.session.held:
            self.visit.recorded.apply(held)

    def step(self) -> None:
        if differs(self.visit.session.screen, screen := self.screen.status):
            self.visit.recorded.apply(Shown(screen))
        self.calibrations.step()
        self.memory.follow(self.visit.session.pipeline, self.models.loaded, self.visit.workspace)

    def reset(self) -> None:
        self.models.reset()
        self.path.clear()
        self.memory.note_reset()

    def is_cue(self, text: str) -> bool:
        if plan := self.calibrations.plan:
            return plan.paradigm.is_stimulus(text) or (plan.options.follow and plan.label_of(text) is not None)
        if stored := self.models.in_use:
            info = stored.model.info
            is_class = marker_key(text) in labels_by_marker(info.class_markers)
            return is_class or paradigm_of(info.settings).is_stimulus(text)
        return False

    def take_marker(self, marker: Marker) -> None:
        """One from a marker stream. Other spellers' markers are translated into ours."""
        for each in self._spellers.marker(marker):
            if self._accepts(each.text):
                self.visit.recorded.mark(each)
                self.calibrations.add_marker(each)

    def mark(self, markers: Sequence[tuple[str, float | None]]) -> None:
        """Take all of a request's markers or none. Each has the time when it was shown, or None for now."""
        now, clock = self._world.clock(), self._acquisition.signal_clock
        for text, shown in markers:
            if not self._accepts(text):
                raise UserError("This calibration gives its own cues. Start one with follow=true to give yours.")
            if shown is not None and not -_EARLIEST_MARK_SECONDS < now - shown < _OLDEST_MARK_SECONDS:
                raise UserError(f"time is {shown:.1f}, but the service's clock is at {now:.1f}. Read it with `clock`.")
        for text, shown in markers:
            marker = Marker(clock.arriving(now) if shown is None else clock.translated(shown), text)
            self.output.marker(marker, now if shown is None else shown)
            self.calibrations.add_marker(marker)

    def change_participant(self, name: str) -> None:
        """Nothing of the last participant carries over. The same name starts a new file if recording had stopped."""
        self.calibrations.refuse_if_active()
        workspace = Workspace(self.visit.workspace.root, name)
        same = workspace == self.visit.workspace
        if not same or self.visit.recording.state == "stopped":
            kept, pipeline = self.models.in_use, self.visit.session.pipeline
            self.visit.begin_anew(workspace)
            if self._acquisition.eeg:
                self.visit.recorded.connect(self._acquisition.eeg)
            for stream in self._acquisition.markers.open:
                self.visit.recorded.connect_markers(stream.inlet)
            if same and kept and pipeline:
                kept = replace(kept, model=pipeline.adapted_model())
            if not same:
                self.models.forget_mode()
                self._resting = RestingSignal()
                kept = self._untrained
                if kept and self._read_last_model:
                    kept = self.last_model(workspace, self._read_last_model)
            self.models.use(kept, checked=False)
            self.calibrations.progress = self.calibrations.progress if same else None
        self.visit.named = True

    def load(self, stored: StoredModel, checked: bool = True) -> None:
        if (plan := self.calibrations.plan) and plan.start:
            raise UserError("A calibration is giving feedback from the model in use. Finish or cancel it first.")
        self.models.use(stored, checked)
        self.calibrations.note_loaded(stored.path)

    def suited_targets(self, refresh_hz: float = 0.0) -> Callable[[], Targets]:
        """Copies the resting EEG now, and leaves the choice to another thread."""
        shown, screen = self.shown_settings, self.screen.status
        refresh_hz = refresh_hz or (screen.refresh_hz if screen else 0.0)
        return self._resting.chooser(self.visit.session.source, shown.targets if shown else {}, refresh_hz)

    def uncalibrated(self, targets: Targets) -> Model:
        own = {name: value for name, value in self.changes.items() if name != "paradigm"}
        if (model := untrained_model(settings_from({**own, "targets": targets}))) is None:
            raise UserError("These settings need a calibration.")
        return model

    def traces(self) -> Callable[[], dict[str, Any]]:
        """Copies the recent EEG now, and leaves the work on it to another thread."""
        eeg, electrodes = self._acquisition.eeg, self.signal.electrodes()
        if eeg is None or not electrodes:
            raise UserError(f"There is no signal to show. {self.signal_problem or ''}".strip())
        return partial(traces, eeg.source, self._acquisition.recent.arrays()[0], electrodes)

    def calibrate(
        self, participant: str, protocol: Protocol, path: Path, options: Options, start: StoredModel | None
    ) -> CalibrationProgress:
        """A feedback protocol starts from the model in use, unless given one."""
        self.calibrations.refuse_if_active()
        if protocol.feedback and start is None and participant == self.visit.participant:
            start = self.models.in_use
        plan = make_plan(protocol, self.changes, path, options, start)
        if participant != self.visit.participant:
            self.change_participant(participant)
        return self.calibrations.start(plan)

    def recover(self, recording: str | None = None) -> CalibrationProgress:
        """If no one has said who is in the chair, it is taken to be whose calibration this was."""
        self.calibrations.refuse_if_active()
        offer = self.calibrations.offers.find(recording)
        if not self.visit.named:
            self.change_participant(offer.status.participant)
        return self.calibrations.recover(offer)

    def simulate(self) -> None:
        """Simulated EEG is filed under a name of its own, so that no real person's model learns from it."""
        if self._world.start_simulator is None:
            raise UserError("This service has no simulator. Run `realtime-spd start --simulate`.")
        if self.channels:
            raise UserError("This service has had an amplifier. Stop it, and run `realtime-spd start --simulate`.")
        self.change_participant(SIMULATED_PARTICIPANT)
        self._world.start_simulator()

    def take_other_amplifier(self) -> str:
        return str(self._acquisition.take_other())

    def _accepts(self, text: str) -> bool:
        """While a protocol runs, its own cues are the truth. Only the screen knows when it flashed."""
        plan = self.calibrations.plan
        return plan is None or plan.options.follow or plan.paradigm.is_stimulus(text)
