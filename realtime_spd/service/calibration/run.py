"""One calibration, from the signal check to its last trial."""

import math

from ...errors import UserError
from ...geometry import Array
from ...interface.feed import Cue, Decision, Hold, Score
from ...signal.eeg.stream import Marker, Source
from ...signal.eeg.trials import VOID
from ..acquisition import Acquisition
from ..signal_watch import SignalWatch
from . import wording
from .buffer import SampleBuffer
from .cueing import Cueing
from .feedback import FeedbackScorer
from .fitness import CHECK_SECONDS, Fitness
from .plan import Plan
from .progress import CalibrationProgress
from .protocol import Phase
from .trials import Following, TrialCounter

_INVITE_EVERY_SECONDS = 2.0
_LISTENERS_SECONDS = 2.0  # For other programs to find our cue stream, which opens with the amplifier's.


class CalibrationRun:
    """Touches nothing outside itself: cues, markers and scores wait in `outbox` for whoever publishes them.

    `collection` is there once the trials have begun, and `complete` is set when they are over. Any call raises
    `UserError` if the calibration cannot go on.
    """

    def __init__(
        self, plan: Plan, progress: CalibrationProgress, acquisition: Acquisition, signal: SignalWatch
    ) -> None:
        self.plan = plan
        self.outbox: list[Cue | Marker | Score] = []
        self.collection: SampleBuffer | None = None
        self.complete = False
        self.progress, self._acquisition, self._signal = progress, acquisition, signal
        self._fitness: Fitness | None = None
        self._counter = TrialCounter(plan)
        self._following = Following(plan, self._counter) if plan.options.follow else None
        self._cueing = None if self._following else Cueing(plan, self._show, self._mark, progress.warn)
        self._scoring = FeedbackScorer(plan) if plan.start else None
        self._invited = -math.inf
        self._newest: float | None = None
        self._breaks = 0
        self._had_cue_giver = False

    def step(self, now: float, hold: Hold | None) -> None:
        """Do what is due. `hold` is what our cues must wait for, if anything."""
        acquisition, newest, self._newest = self._acquisition, self._newest, None
        if self._fitness is None and acquisition.recent.seconds >= CHECK_SECONDS:
            self._fitness = Fitness(self.plan, acquisition, self._signal)
            self.progress.update(state="cueing")
            self.progress.warn(*self._fitness.warnings)
        if self.collection is None:
            if self._fitness and self.progress.status.awaits_start:
                self._invite(now)
            # Another program's cues do not wait for the check, so they are kept while it runs.
            may_begin = self._following or (self._fitness and now - acquisition.connected_at >= _LISTENERS_SECONDS)
            if self.progress.status.awaits_start or not may_begin or not acquisition.eeg:
                return
            self.collection, self._breaks = SampleBuffer(acquisition.eeg.source), acquisition.breaks
            newest = acquisition.signal_time() if acquisition.flowing else None
        if self._cueing:
            broken, self._breaks = acquisition.breaks != self._breaks, acquisition.breaks
            hold = hold or ("signal" if self._lacks_signal() else None)
            if hold != self.progress.status.waits_for:
                self.progress.update(waits_for=hold)
            if self._scoring and newest is not None and not self.plan.options.force:
                broken |= self._scoring.was_blank(newest)
            time = None if newest is None else acquisition.signal_time()
            self._cueing.step(now, time, hold, broken)
            self.complete = self._cueing.finished
        if self._following:
            self._follow(self._following, newest)
        self.complete |= self.collection.is_full
        self.progress.warn(self._fitness.watch(now) if self._fitness else None)

    def add_samples(self, source: Source, samples: Array, times: Array, decisions: list[Decision]) -> None:
        if self.collection is None:
            return
        self.collection.add_samples(source, samples, times)
        self._newest = float(times[-1])
        if self._scoring:
            for decision in decisions:
                self._scoring.add(decision)
            if self._following and self._scoring.is_over(self._newest):
                self.outbox += self._scoring.end(self._newest)

    def add_marker(self, marker: Marker) -> None:
        if self.collection is None:
            return
        self.collection.add_marker(marker)
        label = self._counter.add(marker)
        if self._scoring and marker.text == VOID:
            self._scoring.drop()
        elif self._scoring and (label or self._counter.ends(marker)):
            self.outbox += self._scoring.end(marker.time)
        if self._cueing and self.plan.paradigm.is_stimulus(marker.text):
            self._cueing.note_flash()
        if self._following:
            if not self.plan.options.force and (problem := self._acquisition.markers.clock_problem()):
                raise UserError(str(problem))
            self._following.add(marker, began_trial=label is not None)
            if label:
                self._show(Phase("cue", label, self.plan.settings.training.end, self._counter.counts.total()), None)
        if label and self.plan.selects:
            self.progress.update(cued=[*self.progress.status.cued[: self.progress.status.trial - 1], label])
        if self._scoring and label:
            self._scoring.begin(self.progress.status.trial, label, marker.time)

    def end(self, instruction: str | None = None) -> None:
        """Tell the participant that it is over. A trial that this cuts short gets no score."""
        self.progress.update(waits_for=None)
        if self._scoring and not self.complete:
            self._scoring.drop()
        if self._fitness or self.collection:
            self._show(Phase("end", None, 0.0, self.progress.status.trial), instruction)
            if self._cueing:
                self._mark("end")

    def _lacks_signal(self) -> bool:
        if not self._acquisition.flowing:
            return True
        if self.plan.options.force:
            return False
        if self._acquisition.signal_clock.is_behind or (self._fitness and self._fitness.is_lost()):
            return True
        # One artifact spoils a window's length of decisions, and is no reason to stop.
        return bool(self._scoring) and self._signal.undecodable_seconds() > self.plan.settings.signal.window + 1

    def _follow(self, following: Following, newest: float | None) -> None:
        if rivalry := self._acquisition.markers.rivalry():
            raise UserError(str(rivalry))
        has_cue_giver = bool(self._acquisition.markers.cue_givers)
        if self._had_cue_giver and not has_cue_giver:
            following.stream_closed()
        self._had_cue_giver = has_cue_giver
        if newest is not None:
            self.progress.warn(following.warning(newest))
            self.complete = newest >= following.deadline
        elif not self._acquisition.flowing:
            self.complete = following.deadline < math.inf

    def _invite(self, now: float) -> None:
        """Repeated, for a screen that is opened late."""
        if now - self._invited >= _INVITE_EVERY_SECONDS:
            self._invited = now
            self._show(Phase("ready", None, 0.0, 0), None)

    def _show(self, phase: Phase, instruction: str | None) -> None:
        self.progress.update(trial=phase.trial)
        cue = Cue(
            phase=phase.phase,
            label=phase.label,
            duration=phase.duration,
            trial=phase.trial,
            total=self.progress.status.total,
            instruction=instruction or wording.instruction(self.plan, phase),
            feedback=self.plan.start is not None and not phase.free,
        )
        self.outbox.append(cue)

    def _mark(self, text: str) -> None:
        self.outbox.append(marker := Marker(self._acquisition.signal_time(), text))
        self.add_marker(marker)
