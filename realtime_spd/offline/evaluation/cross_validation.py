"""Cross-validation through the live pipeline."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import msgspec
from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from ...classifiers import can_learn
from ...engine.model import Model
from ...engine.portable import fitted_to
from ...engine.registry import paradigm_of, settings_from
from ...errors import UserError
from ...interface.feed import AdaptMode
from ...interface.settings import DecoderName, MarkerTable, is_rest
from ...paradigms.selection.paradigm import Selecting
from ...signal.eeg.recording import Recording
from ...signal.eeg.trials import class_markers
from ..timing.verdict import planned_times_warning
from ..training.dataset import Dataset, Progress, Span, build_dataset, describe_missing, find_runs
from ..training.fitting import fit_model
from ..training.observations import KeptObservations, collect
from ..training.screening import screen
from .scoring import score
from .scoring.scores import Scores
from .scoring.table import Table
from .scoring.verdicts import qualified
from .splits import confound, make_folds
from .streaming import Moment, stream

log = logging.getLogger(__name__)

Variant = tuple[DecoderName, AdaptMode]

# Under this many channel-seconds, starting worker processes costs more than it saves.
_WORTH_PROCESSES = 20_000
_MOST_PROCESSES = 5
_MOST_FOR_PROCESSES = 100_000  # Beyond this, the workers' copies cost too much memory.
_POOR_SELECTIONS = 0.7


def evaluate(
    dataset: Dataset,
    decoders: Sequence[DecoderName] = (),
    modes: Sequence[AdaptMode] = (),
    jobs: int | None = None,
    progress: Progress = lambda done, total: None,
    folds: list[list[Span]] | None = None,
) -> list[Scores]:
    """Scores for each decoder under each mode; by default, those of the dataset's settings."""
    variants = _variants(dataset, decoders or [dataset.settings.decoder], modes)
    folds = folds or make_folds(dataset)
    steps = 2 * len(folds)
    progress(0, steps)
    collections = []
    for done, fold in enumerate(folds, 1):
        collections.append([collect(dataset, span) for span in fold])
        progress(done, steps)
    if jobs is None:
        work = sum(run.stop for run in dataset.runs) / dataset.rate * len(dataset.channels)
        slow = work * len(variants) > _WORTH_PROCESSES or any(decoder == "rjdrdl" for decoder, _ in variants)
        apart = slow and work < _MOST_FOR_PROCESSES and dataset.estimator is None
        jobs = min(len(folds), cpu_count(), _MOST_PROCESSES) if apart else 1
    tasks = (
        delayed(_run_fold)(
            dataset, [each for index, own in enumerate(collections) if index != held for each in own], fold, variants
        )
        for held, fold in enumerate(folds)
    )
    tables = []
    for done, result in enumerate(Parallel(jobs, return_as="generator", pre_dispatch="n_jobs")(tasks), len(folds) + 1):
        tables.append(result)
        progress(done, steps)
    results = [score([fold[variant] for fold in tables]) for variant in variants]
    return [_qualified(scores, dataset) for scores in results]


def evaluate_model(
    model: Model,
    recordings: Sequence[Recording],
    classes: MarkerTable,
    modes: Sequence[AdaptMode] = (),
    channels: str | list[str] = "auto",
    in_order: bool = False,
) -> list[Scores]:
    """Scores for a model as it is. `classes` replace the markers that it was trained with, by class name."""
    model, dataset = model_dataset(model, recordings, classes, channels)
    modes = list(dict.fromkeys(modes or [model.settings.adaptation.mode]))
    return [score_model(model, dataset, mode, channels, in_order)[0] for mode in modes]


def model_dataset(
    model: Model, recordings: Sequence[Recording], classes: MarkerTable, channels: str | list[str]
) -> tuple[Model, Dataset]:
    """The model with these recordings' markers for its classes, and their trials."""
    given = {name: tuple(map(str, own)) if isinstance(own, list) else (str(own),) for name, own in classes.items()}
    if unknown := [name for name in given if name not in model.classes and not is_rest(name)]:
        raise UserError(f"The model has no class {', '.join(unknown)}. It has {', '.join(model.classes)}.")
    markers = {
        name: given.get(name, own if not given else (name,)) or (name,)
        for name, own in model.info.class_markers.items()
    }
    model = model.with_info(class_markers=class_markers({name: list(own) for name, own in markers.items()}))
    runs, notes = find_runs(recordings, model.info.class_markers, model.settings)
    if not any(run.trials for run in runs):
        if isinstance(paradigm_of(model.settings), Selecting) and not classes:
            build_dataset(recordings, settings_from({"paradigm": model.paradigm}))  # Its refusal explains the markers.
        raise UserError(describe_missing(recordings, markers))
    fitted = fitted_to(model, recordings[0].source, channels)
    return model, Dataset(model.settings, runs, fitted.channels, fitted.rate, model.info.class_markers, {}, notes)


def score_model(
    model: Model, dataset: Dataset, mode: AdaptMode, channels: str | list[str], in_order: bool
) -> tuple[Scores, list[Moment]]:
    moments: list[Moment] = []
    scores = score([stream(model, dataset.runs, mode, in_order, channels, moments)])
    return _qualified(scores, dataset, held_out=False), moments


def _qualified(scores: Scores, dataset: Dataset, held_out: bool = True) -> Scores:
    assert scores.verdict is not None
    doubt, montage = confound(dataset) if held_out else None, dataset.paradigm.montage_warning(dataset.channels)
    verdict = qualified(scores.verdict, doubt, montage, held_out)
    # Markers that are perfectly regular may also be right, so they are suspected only of a poor score.
    if scores.selections and scores.selections.accuracy < _POOR_SELECTIONS:
        warnings = (planned_times_warning(run.recording.markers) for run in dataset.runs)
        verdict.text = " ".join([verdict.text, *islice(filter(None, warnings), 1)])
    return msgspec.structs.replace(scores, verdict=verdict)


def _variants(dataset: Dataset, decoders: Sequence[DecoderName], modes: Sequence[AdaptMode]) -> list[Variant]:
    """With no `modes`, each decoder has the settings' mode, or only recenters if it cannot move its classes."""
    for decoder in decoders:
        dataset.paradigm.check(msgspec.structs.replace(dataset.settings, decoder=decoder))

    def can(decoder: DecoderName, mode: AdaptMode) -> bool:
        return mode in ("off", "recenter") or can_learn(decoder, dataset.estimator)

    usual = dataset.settings.adaptation.mode
    if not modes:
        return [(each, usual if can(each, usual) else "recenter") for each in dict.fromkeys(decoders)]
    pairs = [(decoder, mode) for decoder in dict.fromkeys(decoders) for mode in dict.fromkeys(modes)]
    possible = [pair for pair in pairs if can(*pair)]
    for decoder, mode in (pair for pair in pairs if pair not in possible):
        problem = f"The {decoder} decoder cannot adapt its classes, so it has no {mode} mode."
        if not possible:
            raise UserError(problem)
        log.warning(problem)
    return possible


def _run_fold(
    dataset: Dataset, training: list[KeptObservations], held_out: list[Span], variants: list[Variant]
) -> dict[Variant, list[Table]]:
    tables = {}
    with threadpool_limits(1):
        screened = screen(dataset, training)
        for decoder in dict.fromkeys(decoder for decoder, _ in variants):
            settings = msgspec.structs.replace(dataset.settings, decoder=decoder)
            model = fit_model(replace(dataset, settings=settings), screened)
            for variant in (variant for variant in variants if variant[0] == decoder):
                tables[variant] = stream(model, held_out, variant[1])
    return tables
