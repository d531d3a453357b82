"""The service's calibrations, one at a time: starting one, passing its cues on, and putting its model to use."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from ...engine.model import Model
from ...errors import UserError
from ...geometry import Array
from ...interface.feed import CalibrationStatus, Cue, Decision, Hold, Score
from ...interface.notices.service import TRAINING_NOTE
from ...io.files.writing import unused_path
from ...signal.eeg.stream import Marker, Source
from ..acquisition import Acquisition
from ..dependencies import Dependencies
from ..models import Models
from ..output import Output
from ..screen import Screen
from ..signal_watch import SignalWatch
from ..stored import StoredModel
from ..visit import Visit
from . import wording
from .early_end import EarlyEnd
from .job import Excerpt, TrainingJob, TrainingResult, read_excerpt
from .plan import Plan
from .progress import CalibrationProgress
from .run import CalibrationRun
from .trainer import Trainer
from .unfinished import Offer, Offers, RecoveryNote, remove_note, write_note


class CalibrationManager:
    """`progress` is that of the latest calibration. A failure ends the calibration, never the service."""

    def __init__(
        self,
        world: Dependencies,
        acquisition: Acquisition,
        visit: Visit,
        models: Models,
        output: Output,
        screen: Screen,
        signal: SignalWatch,
        classifier: object,
    ) -> None:
        self.progress: CalibrationProgress | None = None
        self._world, self._acquisition = world, acquisition
        self._visit, self._models, self._output = visit, models, output
        self._screen, self._signal, self._classifier = screen, signal, classifier
        self.offers = Offers(visit.workspace)
        self._recovering: Offer | None = None
        self._run: CalibrationRun | None = None
        self._early_end: EarlyEnd | None = None
        self._trainer: Trainer | None = None
        self._job: TrainingJob | None = None
        self._note: Path | None = None
        self._noted_trials = 0

    @property
    def active(self) -> bool:
        return self.progress is not None and self.progress.active

    @property
    def plan(self) -> Plan | None:
        """That of the calibration whose trials are still to come."""
        return self._run.plan if self._run else None

    @property
    def _is_simulated(self) -> bool:
        eeg = self._acquisition.eeg
        return self._visit.workspace.simulated or (eeg is not None and eeg.listing.is_simulated)

    def refuse_if_active(self) -> None:
        if self.active:
            raise UserError("A calibration is running. Finish or cancel it first.")

    def start(self, plan: Plan) -> CalibrationProgress:
        recording = self._visit.recording
        if recording.state == "stopped" and not plan.options.force:
            raise UserError(f"{self._visit.stopped_notice} Or force the calibration, and do without a recording.")
        if plan.start:
            self._models.teach(plan.start, plan.protocol.class_markers())
        status = CalibrationStatus(
            "checking", total=plan.protocol.total, awaits_start=plan.options.wait, name=plan.model_path.stem
        )
        self.progress = CalibrationProgress(status, plan)
        self._run = CalibrationRun(plan, self.progress, self._acquisition, self._signal)
        self._trainer = self._world.new_trainer()
        self._early_end = None if plan.options.follow else EarlyEnd(plan, self._trainer, self._classifier)
        # A selection's markers show whether its stimulus is there. Only the screen can tell of flicker.
        self._screen.expect(plan.options.needs_screen and not plan.selects)
        start = str(stored.path.absolute()) if (stored := plan.head_start) and stored.path else plan.options.start_word
        self._job = TrainingJob(
            plan.training_settings(),
            self._visit.participant,
            str(plan.model_path),
            start,
            simulated=self._is_simulated,
        )
        self._noted_trials = 0
        self._acquisition.markers.forget_cue_givers()
        self._visit.set_paused(False)
        self.step()
        return self.progress

    def follow_amplifier(self) -> None:
        """One model must not mix a simulator's trials with a person's."""
        if not (self._run and self._job) or self._job.simulated == self._is_simulated:
            return
        if self._run.collection:
            self.close()
        else:
            self._job = replace(self._job, simulated=self._is_simulated)

    def recover(self, offer: Offer) -> CalibrationProgress:
        self.offers.remove(offer)
        path = unused_path(Path(offer.note.job.model_path))
        self._job = replace(offer.note.job, model_path=str(path))
        status = CalibrationStatus("training", offer.note.trials, offer.note.total, name=path.stem)
        self.progress, self._recovering = CalibrationProgress(status, None), offer
        excerpt = self._job.excerpt
        assert excerpt
        self._trainer = self._world.new_trainer()
        self._trainer.train(self._job, lambda: read_excerpt(excerpt), self._classifier)
        self._note = offer.path
        return self.progress

    def discard(self, recording: str | None) -> None:
        """Stop offering an unfinished calibration. Its recording stays."""
        self.offers.remove(offer := self.offers.find(recording))
        self._world.disk.submit(remove_note, offer.path)

    def let_begin(self, own_stimulus: bool) -> None:
        progress = self._running()
        if own_stimulus:
            self._screen.expect(False)
        elif not progress.status.awaits_start:
            raise UserError("The calibration has started already.")
        progress.update(awaits_start=False)

    def close_question(self) -> None:
        if self.progress:
            self.progress.update(awaits_choice=False)

    def note_loaded(self, path: Path | None) -> None:
        """The operator has chosen a model. The last calibration's scores say nothing about another one."""
        if (progress := self.progress) is None or progress.active:
            return
        if path and progress.status.model and path.resolve() == Path(progress.status.model).resolve():
            progress.update(awaits_choice=False, held_back=False)
        else:
            progress.update(awaits_choice=False, score=None, blocks=[])

    def finish(self) -> None:
        """Stop cueing and train on the trials so far."""
        progress, run = self._running(), self._run
        if run is None or run.collection is None or not run.collection.samples or self._job is None:
            raise UserError("No trials are being collected, so there is nothing to finish.")
        self._end_run(None)
        self._keep_note(progress, stop=self._visit.recorded.entries)
        assert self._trainer
        self._trainer.train(self._job, run.collection.recording, self._classifier)
        progress.update(state="training")

    def cancel(self) -> None:
        self._running()
        if self._recovering:
            self.offers.put_back(self._recovering)
            self._note = None
        self._conclude(state="cancelled")

    def close(self) -> None:
        """The note stays, so that the service's next start offers the trials so far."""
        if self.active:
            self._note = None
            self._conclude(state="cancelled")

    def add_samples(self, source: Source, samples: Array, times: Array, decisions: list[Decision]) -> None:
        self._tell(lambda run: run.add_samples(source, samples, times, decisions))

    def add_marker(self, marker: Marker) -> None:
        self._tell(lambda run: run.add_marker(marker))

    def step(self) -> None:
        if (run := self._run) and (progress := self.progress):
            no_screen = run.plan.stimulus and self._screen.is_awaited
            hold: Hold | None = "resume" if self._visit.paused else "screen" if no_screen else None
            progress.warn(self._visit.stopped_notice)
            self._tell(lambda run: run.step(self._world.clock(), hold))
            if self._run and (run.complete or (self._early_end and self._early_end.is_due)):
                self._tell(lambda _: self.finish())
            elif self._run and progress.status.trial != self._noted_trials:
                self._keep_note(progress)
        if self._trainer and self._trainer.result.done():
            try:
                self._adopt(*self._trainer.result.result())
            except UserError as error:
                self._conclude(state="failed", error=str(error))

    def _running(self) -> CalibrationProgress:
        if not self.progress or not self.progress.active:
            raise UserError("No calibration is running.")
        return self.progress

    def _tell(self, act: Callable[[CalibrationRun], None]) -> None:
        if run := self._run:
            try:
                act(run)
            except UserError as error:
                self._conclude(state="failed", error=str(error))
            else:
                self._pass_on(run)

    def _pass_on(self, run: CalibrationRun) -> None:
        recording = self._visit.recording
        if run.collection and self._job and not self._job.excerpt and recording.path:
            excerpt = Excerpt(str(Path(recording.path).absolute()), self._visit.recorded.entries)
            self._job = replace(self._job, excerpt=excerpt)
        for item in run.outbox:
            match item:
                case Cue():
                    self._output.cue(item)
                    if self._early_end:
                        self._early_end.hear(item, run.collection)
                case Score():
                    self._output.score(item)
                    run.progress.add_score(item)
                case Marker():
                    self._output.marker(item, self._world.clock(), calibrating=True)
        run.outbox.clear()

    def _keep_note(self, progress: CalibrationProgress, stop: int | None = None) -> None:
        self._noted_trials = progress.status.trial
        # The next start may have a real person in the chair, who must not be offered a simulated visit's trials.
        if (job := self._job) and job.excerpt and not self._visit.workspace.simulated:
            model_path = str(Path(job.model_path).absolute())
            job = replace(job, model_path=model_path, excerpt=replace(job.excerpt, stop=stop))
            self._note = self._note or self._visit.workspace.new_note()
            self._world.disk.submit(
                write_note, self._note, RecoveryNote(job, progress.status.trial, progress.status.total)
            )

    def _adopt(self, model: Model, outcome: TrainingResult) -> None:
        assert self.progress and self._job
        plan, path, verdict = self.progress.plan, Path(self._job.model_path), outcome.verdict
        self.progress.update(verdict=verdict, model=str(path), report=outcome.report)
        self.progress.warn(*(TRAINING_NOTE(note=note) for note in outcome.notes))
        careful = plan is None or plan.options.keep_better  # A recovery has no plan, and always asks.
        worse = bool(careful and self._models.in_use and verdict and not verdict.above_chance)
        foreign = self._job.participant != self._visit.participant
        held_back = worse or foreign
        if not held_back:
            try:
                self._models.use(StoredModel(model, path))
            except UserError as error:
                raise UserError(f"The new model was saved as {path}, but cannot be used. {error}") from None
        self._conclude(state="done", held_back=held_back, awaits_choice=worse and not foreign)

    def _end_run(self, instruction: str | None) -> None:
        if run := self._run:
            run.end(instruction)
            self._pass_on(run)
            self._run = None
            self._models.stop_teaching()

    def _conclude(self, **changes: object) -> None:
        assert self.progress
        self._end_run(wording.STOPPED)
        if self._trainer:
            self._trainer.close()
        if self._note:
            self._world.disk.submit(remove_note, self._note)
        self._trainer = self._job = self._note = self._recovering = None
        self.progress.update(awaits_start=False, **changes)
