"""One calibration: check the signal, give or follow cues, keep the samples, train."""

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from ..data import limits
from ..data.channels import ChannelMap, eeg_names, map_channels, names_of, select_channels
from ..data.errors import UserError
from ..data.messages import CalibrationStatus, Cue
from ..data.protocol import Phase, Protocol
from ..data.settings import Settings, override
from ..data.stream import Channel, Marker, Source
from ..data.trials import find_trials, labels_by_marker, marker_key
from ..geometry import Array
from ..model import Model
from ..offline.dataset import describe_markers
from ..signal.framing import Framing
from .acquisition import Acquisition
from .trainer import Trainer, TrainingJob

_CHECK_SECONDS = 3.0
_MARKERS_BEFORE_DOUBT = 5


@dataclass(frozen=True)
class CalibrationPlan:
    """With `follow`, cues come from outside. With `force`, a failed signal check only warns."""

    protocol: Protocol
    settings: Settings
    participant: str
    model_path: Path
    follow: bool = False
    force: bool = False


class Calibration:
    """Phases are timed by the samples, so the protocol waits while the amplifier is away.

    `announce` publishes a cue, and the marker that goes with it if there is one.
    """

    def __init__(
        self, plan: CalibrationPlan, acquisition: Acquisition, announce: Callable[[Cue, str | None], None]
    ) -> None:
        if not plan.follow:
            plan.protocol.check_fits(plan.settings)
        self.plan = plan
        self.status = CalibrationStatus("checking", total=plan.protocol.total)
        self._acquisition = acquisition
        self._announce = announce
        self.class_markers = plan.protocol.class_markers()
        self._labels = labels_by_marker(self.class_markers)
        self._upcoming = deque(plan.protocol.phases())
        self._phase: Phase | None = None
        self._remaining = 0.0
        self._source: Source | None = None
        self._mapping: tuple[Source, ChannelMap] | None = None
        self._blocks: list[tuple[Array, Array]] = []
        self._bytes = 0
        self._samples = 0
        self._arrivals: list[tuple[int, Marker]] = []
        self._trainer: Trainer | None = None
        self._last_trial_end = np.inf

    @property
    def active(self) -> bool:
        return self.status.state in ("checking", "cueing", "training")

    @property
    def gives_cues(self) -> bool:
        return self.status.state == "cueing" and not self.plan.follow

    def advance(self) -> Model | None:
        """Take the next step that is due. Returns the new model, once."""
        try:
            if self.status.state == "checking" and self._acquisition.recent.seconds >= _CHECK_SECONDS:
                self._begin()
            if self._trainer and self.status.state == "training" and self._trainer.result.done():
                model, verdict, left_out = self._trainer.result.result()
                path = self.plan.model_path
                report, warnings = str(path.with_suffix(".html")), self.status.warnings + left_out
                self._update(state="done", verdict=verdict, model=str(path), report=report, warnings=warnings)
                return model
        except UserError as error:
            self.fail(str(error))
        return None

    def add_samples(self, source: Source, samples: Array, times: Array) -> None:
        if self.status.state != "cueing" or self._source is None:
            return
        try:
            if self._mapping is None or self._mapping[0] is not source:
                names = names_of(self._source)
                self._mapping = (source, map_channels(source, names, self._source.rate, len(names) // 3))
        except UserError as error:
            self.fail(f"The amplifier came back changed. {error}")
            return
        with np.errstate(over="ignore"):
            self._blocks.append((self._mapping[1].apply(samples).astype(np.float32), times))
        self._bytes += self._blocks[-1][0].nbytes + times.nbytes
        self._samples += len(times)
        self._remaining -= len(times) / source.rate
        if self._bytes > limits.CALIBRATION_BYTES or times[-1] >= self._last_trial_end:
            self.finish()
        elif self.gives_cues and self._remaining <= 0:
            self._next_phase()

    def add_marker(self, marker: Marker) -> None:
        if self.status.state != "cueing":
            return
        self._arrivals.append((self._samples, marker))
        if not self.plan.follow:
            return
        if problem := self._clock_problem():
            self.fail(problem)
        elif marker_key(marker.text) == "end":
            self._last_trial_end = marker.time
        elif (label := self._labels.get(marker_key(marker.text))) is not None:
            trials = find_trials((each for _, each in self._arrivals), self._labels, self.plan.settings.training)
            counts = Counter(trial.label for trial in trials)
            self._show(Phase("cue", self.plan.protocol.classes[label], self.plan.settings.training.end, len(trials)))
            if all(counts[each] >= self.plan.protocol.trials for each in range(len(self.class_markers))):
                self._last_trial_end = marker.time + self.plan.settings.training.end
        elif not self.status.trial and len(self._arrivals) == _MARKERS_BEFORE_DOUBT:
            seen = describe_markers(Counter(each.text for _, each in self._arrivals))
            warning = f"No marker so far is a class's cue: {seen}. Check the classes' markers."
            self._update(warnings=[*self.status.warnings, warning])

    def interrupt(self) -> None:
        """A pause or a lost amplifier: end the trial under way, and give it again afterwards."""
        if not self.gives_cues or self._phase is None:
            return
        if self._phase.phase in ("fixation", "cue", "imagery"):
            trial = self._phase.trial
            self._upcoming = deque(phase for phase in self.plan.protocol.phases() if phase.trial >= trial)
        self._show(Phase("break", None, self.plan.protocol.ready, self._phase.trial))

    def finish(self) -> None:
        """Stop cueing and train on the trials so far."""
        if self.status.state != "cueing" or self._source is None or not self._blocks:
            raise UserError("No trials are being collected, so there is nothing to finish.")
        self._show(Phase("end", None, 0.0, self.status.trial))
        settings = override(self.plan.settings, {"classes": self.class_markers})
        job = TrainingJob(
            self._source, self._blocks, self._arrivals, settings, self.plan.participant, self.plan.model_path
        )
        self._trainer, self._blocks = Trainer(job), []
        self._update(state="training")

    def fail(self, error: str) -> None:
        self._stop(state="failed", error=error)

    def cancel(self) -> None:
        self._stop(state="cancelled")

    def _stop(self, **changes: object) -> None:
        if self.status.state == "cueing":
            self._show(Phase("end", None, 0.0, self.status.trial))
        if self._trainer:
            self._trainer.cancel()
        self._blocks = []
        self._update(**changes)

    def _begin(self) -> None:
        assert self._acquisition.eeg is not None
        source, check = self._acquisition.eeg.source, self._acquisition.check()
        problems = check.problems + [problem for problem in [self.plan.follow and self._clock_problem()] if problem]
        if problems and not self.plan.force:
            raise UserError(f"The signal is not fit for a calibration. {' '.join(problems)}")
        Framing.of(self.plan.settings.signal, source.rate)
        names = eeg_names(source)
        select_channels(source.name, names, self.plan.settings.channels, {})  # Better now than after the last trial.
        self._source = Source(source.name, source.rate, tuple(Channel(name, "EEG", "microvolts") for name in names))
        self._update(state="cueing", warnings=problems + check.warnings)
        if not self.plan.follow:
            self._next_phase()

    def _clock_problem(self) -> str | None:
        return None if self.plan.force else self._acquisition.clock_problem()

    def _next_phase(self) -> None:
        while self._upcoming:
            self._show(self._upcoming.popleft())
            if self._remaining > 0:
                return
        self.finish()

    def _show(self, phase: Phase) -> None:
        self._phase, self._remaining = phase, phase.duration
        self._update(trial=phase.trial)
        cue = Cue(
            phase=phase.phase, label=phase.label, duration=phase.duration, trial=phase.trial, total=self.status.total
        )
        self._announce(cue, None if self.plan.follow else phase.marker)

    def _update(self, **changes: object) -> None:
        self.status = msgspec.structs.replace(self.status, **changes)
