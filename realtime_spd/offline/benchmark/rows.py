"""One method on one person: calibrate as `train` does, and then stream as `evaluate --in-order` does."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
from threadpoolctl import threadpool_limits

from ...engine.model import Model
from ...engine.portable import untrained_model
from ...engine.registry import with_overrides
from ...errors import UserError
from ...interface.feed import AdaptMode
from ...interface.settings import Settings
from ...io.files.starter import without_calibration
from ...io.readers.cues import blocks_of
from ...paradigms.sustained.paradigm import Sustained
from ..evaluation.cross_validation import model_dataset
from ..evaluation.scoring import score
from ..evaluation.scoring.held import sustained
from ..evaluation.streaming import stream
from ..evaluation.workflow import fitted, start_of, train_and_score, why
from ..training.dataset import Dataset, Span, build_dataset
from ..training.fingerprints import check_samples, require_unseen
from ..training.pooling import pooled
from .methods import OTHERS, Method
from .people import Person, Runs

SCORES = (
    *("accuracy", "balanced_accuracy", "trial_accuracy", "auc", "chance_bound", "abstention", "trials"),
    *("hit_rate", "wrong_rate", "early_rate", "false_per_minute", "rest_seconds", "delay", "bits_per_minute"),
    *("seconds", "rounds", "cpu_seconds", "train_cpu_seconds"),
)
COLUMNS = ("person", "method", "adapt", *SCORES, "warning", "error")
_MOST_OTHERS = 20  # So that the time and memory of a pool do not follow the size of the data set.

Row = dict[str, Any]


@dataclass(frozen=True)
class Job:
    """`others` are pooled, if the method wants that. A mode of None is the model's own."""

    person: Person
    method: Method
    others: Sequence[Person]
    modes: Sequence[AdaptMode | None]

    @classmethod
    def of(cls, person: Person, method: Method, people: list[Person], modes: Sequence[AdaptMode]) -> "Job":
        method, others = replace(method, start_from=method.start_for(person.name)), []
        if OTHERS in (method.train_on, isinstance(method.start_from, str) and method.start_from):
            at = next(at for at, each in enumerate(people) if each is person)
            chosen = sorted((at + step) % len(people) for step in range(1, min(len(people), _MOST_OTHERS + 1)))
            others = [people[each] for each in chosen]
        return cls(person, method, others, modes or [None])


def digest_of(person: Person, reading: Mapping[str, Any]) -> str:
    """Of all that was read, so that a changed side file counts as much as a changed recording."""
    runs = person.read(reading)
    digest = hashlib.sha256(msgspec.json.encode([runs.settings, runs.calibration]))
    for each in runs.recordings:
        digest.update(repr((each.source, each.markers, each.bad_spans)).encode() + each.times.tobytes())
        for block in blocks_of(each):
            digest.update(np.ascontiguousarray(block).tobytes())
    return digest.hexdigest()


def rows_of(job: Job) -> dict[AdaptMode | None, Row]:
    with threadpool_limits(1):
        runs, began = job.person.read(job.method.changes, job.method.classifier), time.thread_time()
        model, calibration, warning = _model(job, runs)
        training = time.thread_time() - began
        model, dataset = model_dataset(model, runs.recordings[calibration:], {}, runs.settings.channels)
        warning = require_unseen(model, dataset.runs) or warning
        if job.method.hide_cues and not sustained(model.info):
            raise UserError(f"{dataset.paradigm.title} needs its markers, so its cues cannot be hidden.")
        rows = {}
        for mode in job.modes:
            try:
                row = _row(model, dataset.runs, mode, job.method, runs.settings)
                rows[mode] = row | {"train_cpu_seconds": training, "warning": warning}
            except Exception as error:  # An estimator of the user's can raise anything.
                rows |= failed(replace(job, modes=[mode]), error)
        return rows


def failed(job: Job, error: Exception) -> dict[AdaptMode | None, Row]:
    return {mode: {"adapt": mode, "error": why(error)} for mode in job.modes}


def _model(job: Job, runs: Runs) -> tuple[Model, int, str | None]:
    """The model to stream with, how many of the person's runs it has used, and why its scores may be too high."""
    method, settings = job.method, runs.settings
    count = 0 if method.train_on == OTHERS else runs.calibration if method.train_on is None else int(method.train_on)
    if len(runs.recordings) <= count + method.warm_up:
        raise UserError(
            f"Of {len(runs.recordings)} runs, none is left to score after the first {count + method.warm_up}."
        )
    if OTHERS in (method.train_on, str(method.start_from)) and not job.others:
        raise UserError("Training on the others needs two or more people.")
    if job.others and not count:
        return _trained(*_pool(job, settings)), 0, None
    start = fitted(_pool(job, settings)[0])[0] if job.others else start_of(method.start_from, method.classifier)
    if count:
        warning = check_samples(dataset := build_dataset(runs.recordings[:count], settings, method.classifier, start))
        return _trained(dataset), count, warning
    untrained = untrained_model if start == "nothing" else without_calibration
    if (model := with_overrides(start, method.changes) if isinstance(start, Model) else untrained(settings)) is None:
        raise UserError("With no run to train on, this method needs a model to start from.")
    return model_dataset(model, runs.recordings, settings.classes, settings.channels)[0], 0, None


def _pool(job: Job, settings: Settings) -> tuple[Dataset, list[list[Span]]]:
    people = {}
    for other in job.others:
        try:
            people[other.name] = other.read(job.method.changes, job.method.classifier).recordings
        except Exception:  # That person's own rows give the reason.
            continue
    if not people:
        raise UserError("No other person's runs can be read.")
    return pooled(people, settings, job.method.classifier, strict=False)


def _trained(dataset: Dataset, people: list[list[Span]] | None = None) -> Model:
    """Cross-validation changes a model only by its threshold, so it is left out where it would choose none."""
    if not isinstance(dataset.paradigm, Sustained) or dataset.settings.commands.threshold is not None:
        return fitted(dataset)[0]
    return train_and_score(dataset, None, people=people if people and len(people) > 1 else None, jobs=1).model


def _row(model: Model, spans: list[Span], mode: AdaptMode | None, method: Method, settings: Settings) -> Row:
    if method.hide_cues:
        spans = [replace(span, recording=replace(span.recording, markers=[])) for span in spans]
    began = time.thread_time()
    tables = stream(model, spans, mode, in_order=True, channels=settings.channels)[method.warm_up :]
    streaming, scores = time.thread_time() - began, score([tables])
    row = {name: getattr(scores, name, None) for name in ("adapt", *SCORES)} | {"cpu_seconds": streaming}
    if scores.selections:
        row |= {"seconds": scores.selections.seconds, "rounds": scores.selections.rounds}
    if scores.selections or sustained(model.info) or any(table.commands for table in tables):  # An oddball has none.
        row |= msgspec.structs.asdict(scores.commands) | {"delay": scores.commands.median_delay}
    return {name: value if value is None or name == "adapt" else float(value) for name, value in row.items()}
