"""Training on a calibration's trials, and finding them again in its recording after a crash."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from ...engine.registry import paradigm_of
from ...engine.session import ClockOffset, Connected, Marked, Paused
from ...errors import UserError, listing
from ...interface.feed import Verdict
from ...interface.settings import Settings
from ...io.xdf import journal
from ...io.xdf.container import XdfFile
from ...signal.eeg.recording import Recording
from ...signal.eeg.stream import Marker, Source
from ...signal.eeg.trials import class_markers, labels_by_marker
from .buffer import SampleBuffer


class Excerpt(Struct, frozen=True):
    """The part of a recording between two entries of its journal. With no `stop`, it runs to the end."""

    recording: str
    start: int
    stop: int | None = None


class TrainingJob(Struct, frozen=True):
    settings: Settings
    participant: str
    model_path: str
    start_from: str | None = None
    excerpt: Excerpt | None = None
    simulated: bool = False


class TrainingResult(Struct, frozen=True):
    """What there is to say about a model that was saved."""

    verdict: Verdict | None = None
    notes: list[str] = []
    report: str | None = None


def run_job(job: TrainingJob, recording: Recording, classifier: object) -> TrainingResult:
    from ...offline.evaluation.workflow import start_of, train_and_score
    from ...offline.training.dataset import build_dataset

    path = Path(job.model_path)
    try:
        dataset = build_dataset([recording], job.settings, classifier, start_of(job.start_from, classifier))
        report = path.with_suffix(".html")
        trained = train_and_score(
            dataset, path, participant=job.participant, report=report, jobs=1, simulated=job.simulated
        )
    except UserError as error:
        raise UserError(_too_few_trials(recording.markers, job.settings) or str(error)) from None
    return TrainingResult(trained.verdict, trained.notes, str(trained.report) if trained.report else None)


def _too_few_trials(markers: Sequence[Marker], settings: Settings) -> str | None:
    """None if there were enough, or if no cue was recognised, which training explains better."""
    if not settings.classes:
        return None
    classes = class_markers(settings.classes)
    trials = len(paradigm_of(settings).find_trials(markers, labels_by_marker(classes), settings))
    if not 0 < trials < 2 * len(classes):
        return None
    return (
        f"The calibration ended with too few trials to train on: {trials} in all, where each of {listing(classes)} "
        "needs two or more. Calibrate again, and let it run for longer."
    )


def read_excerpt(excerpt: Excerpt) -> Recording:
    """Collect again what the calibration collected, and none of the file's other cues."""
    file = XdfFile(Path(excerpt.recording))
    collection: SampleBuffer | None = None
    source: Source | None = None
    offset, paused, entries = 0.0, False, 0
    for item in journal.in_order(file, journal.read_entries(file)):
        if entries == excerpt.stop and isinstance(item, journal.Entry):
            break
        if collection is None and source and entries >= excerpt.start:
            collection = SampleBuffer(source)
        entries += isinstance(item, journal.Entry)
        match item:
            case (samples, stamps) if collection and source and not paused:
                collection.add_samples(source, samples, stamps + offset)
            case journal.Entry(_, Marked(marker)) if collection:
                collection.add_marker(marker)
            case journal.Entry(_, Connected() as connected):
                source = connected.source
            case journal.Entry(_, ClockOffset(seconds)):
                offset = seconds
            case journal.Entry(_, Paused() as event):
                paused = event.paused
    if collection is None:
        raise UserError(f"{excerpt.recording} ends before the calibration's first trial.")
    return collection.recording()
