"""All that `evaluate` does, for the command line and notebooks alike."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from ..config.settings import DecoderName, Settings
from ..errors import UserError
from ..io.files.writing import write_atomically
from ..messages.feed import AdaptMode
from ..model import Model
from ..training.dataset import Progress, build_dataset
from ..training.fitting import train
from ..training.reading import paths_among, read_all
from .cross_validation import evaluate, evaluate_model
from .live_score import LiveScore, live_score
from .scoring.scores import Scores
from .summary import mixed_participants

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    """`live` has, for each of the service's own recordings, the score that its decisions had at the time."""

    results: list[Scores]
    live: dict[str, LiveScore]
    notes: list[str]

    def as_dict(self) -> dict[str, Any]:
        live = [{"file": file} | msgspec.to_builtins(score) for file, score in self.live.items()]
        results = msgspec.to_builtins(self.results)
        return {"live": live} | (results[0] if results else {}) | {"results": results, "notes": self.notes}


def assess(
    given: Sequence[Any],
    settings: Settings,
    *,
    model: Model | None = None,
    decoders: Sequence[DecoderName] = (),
    modes: Sequence[AdaptMode] = (),
    estimator: Any = None,
    start_from: Model | None = None,
    report: Path | None = None,
    jobs: int | None = None,
    progress: Progress = lambda done, total: None,
) -> Evaluation:
    """Scores `model` as it is, or with none, cross-validates."""
    recordings = read_all(given, settings)
    live = {path.name: score for path in paths_among(given) if (score := live_score(path))}
    notes = list(filter(None, [mixed_participants(recordings)]))
    if model:
        return Evaluation(evaluate_model(model, recordings, settings.classes, modes, settings.channels), live, notes)
    try:
        dataset = build_dataset(recordings, settings, estimator, start_from)
        results = evaluate(dataset, decoders, modes, jobs, progress)
    except UserError as error:
        if not live:
            raise
        return Evaluation(
            [], live, [*notes, f"There is only the live score, as no model could be cross-validated. {error}"]
        )
    if report:
        from ..report.page import render_report

        page = render_report(dataset, *train(dataset, settings.service.participant), results)
        if kept := write_atomically(report, page):
            log.info("The file that was there is kept as %s.", kept)
    return Evaluation(results, live, notes + dataset.notes)
