"""Cross-validation through the live pipeline."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import msgspec
from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from ..classifiers import DECODERS
from ..data.errors import UserError
from ..data.messages import AdaptMode
from ..data.settings import DecoderName
from .collection import Collection, collect
from .dataset import Dataset, Span
from .metrics import Scores, summarise
from .scoring import Outcome, score_span
from .screening import screen
from .splits import make_folds
from .training import fit_model

log = logging.getLogger(__name__)

Progress = Callable[[int, int], None]
Variant = tuple[DecoderName, AdaptMode]

# Under this many channel-seconds, starting worker processes costs more than it saves.
_WORTH_PROCESSES = 20_000
_MOST_PROCESSES = 5


def evaluate(
    dataset: Dataset,
    decoders: Sequence[DecoderName] = (),
    modes: Sequence[AdaptMode] = (),
    jobs: int | None = None,
    progress: Progress = lambda done, total: None,
) -> list[Scores]:
    """Scores for each decoder under each mode; by default, those of the dataset's settings."""
    variants = _variants(decoders or [dataset.settings.decoder], modes or [dataset.settings.adaptation.mode])
    folds = make_folds(dataset)
    steps = 2 * len(folds)
    progress(0, steps)
    collections = []
    for done, fold in enumerate(folds, 1):
        collections.append([collect(dataset, span) for span in fold])
        progress(done, steps)
    if jobs is None:
        work = sum(run.stop for run in dataset.runs) / dataset.rate * len(dataset.channels) * len(variants)
        slow = work > _WORTH_PROCESSES or any(decoder == "rjdrdl" for decoder, _ in variants)
        jobs = min(len(folds), cpu_count(), _MOST_PROCESSES) if slow else 1
    tasks = (
        delayed(_run_fold)(
            dataset, [each for index, own in enumerate(collections) if index != held for each in own], fold, variants
        )
        for held, fold in enumerate(folds)
    )
    outcomes: dict[Variant, list[Outcome]] = {variant: [] for variant in variants}
    for done, result in enumerate(Parallel(jobs, return_as="generator", pre_dispatch="n_jobs")(tasks), len(folds) + 1):
        for variant in variants:
            outcomes[variant] += result[variant]
        progress(done, steps)
    return [summarise(outcomes[variant], dataset.classes, *variant) for variant in variants]


def _variants(decoders: Sequence[DecoderName], modes: Sequence[AdaptMode]) -> list[Variant]:
    pairs = [(decoder, mode) for decoder in dict.fromkeys(decoders) for mode in dict.fromkeys(modes)]
    possible = [pair for pair in pairs if DECODERS[pair[0]].adapts or pair[1] in ("off", "recenter")]
    for decoder, mode in (pair for pair in pairs if pair not in possible):
        problem = f"The {decoder} decoder cannot adapt its classes, so it has no {mode} mode."
        if not possible:
            raise UserError(problem)
        log.warning(problem)
    return possible


def _run_fold(
    dataset: Dataset, training: list[Collection], held_out: list[Span], variants: list[Variant]
) -> dict[Variant, list[Outcome]]:
    outcomes = {}
    with threadpool_limits(1):
        screened = screen(dataset, training)
        for decoder in dict.fromkeys(decoder for decoder, _ in variants):
            settings = msgspec.structs.replace(dataset.settings, decoder=decoder)
            model = fit_model(replace(dataset, settings=settings), screened)
            for variant in (variant for variant in variants if variant[0] == decoder):
                outcomes[variant] = [score_span(model, span, variant[1]) for span in held_out]
    return outcomes
