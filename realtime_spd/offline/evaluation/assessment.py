"""All that `evaluate` does, for the command line and notebooks alike."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from ...engine.model import Model
from ...errors import UserError
from ...interface.feed import AdaptMode
from ...interface.settings import DecoderName, Settings
from ...io.files.writing import write_atomically
from ..training.dataset import Progress, build_dataset
from ..training.fingerprints import check_samples, require_unseen
from ..training.fitting import train
from ..training.reading import name_among, paths_among, read_all
from .comparison import Comparison, compare
from .cross_validation import evaluate, model_dataset, score_model
from .live_score import LiveScore, live_trials, score_of
from .live_session import read_live_session
from .scoring.scores import Scores
from .summary import mixed_participants

log = logging.getLogger(__name__)

_AFRESH = (
    "Each file starts afresh from the model. To carry what it learns from one file to the next, give --in-order "
    "(in Python, in_order=True)."
)


@dataclass(frozen=True)
class Evaluation:
    """`live` has, for each of the service's own recordings, the score that its decisions had at the time."""

    results: list[Scores]
    live: dict[str, LiveScore]
    notes: list[str]
    retrained: bool = True

    @property
    def comparisons(self) -> list[Comparison]:
        return compare(self.results)

    def as_dict(self) -> dict[str, Any]:
        live = [{"file": file} | msgspec.to_builtins(score) for file, score in self.live.items()]
        results, comparisons = msgspec.to_builtins(self.results), msgspec.to_builtins(self.comparisons)
        every = {"results": results, "comparisons": comparisons, "notes": self.notes}
        return {"live": live} | (results[0] if results else {}) | every


def assess(
    given: Sequence[Any],
    settings: Settings,
    *,
    model: Model | None = None,
    model_name: str | None = None,
    in_order: bool = False,
    decoders: Sequence[DecoderName] = (),
    modes: Sequence[AdaptMode] = (),
    estimator: Any = None,
    start_from: Model | str | None = None,
    report: Path | None = None,
    jobs: int | None = None,
    progress: Progress = lambda done, total: None,
) -> Evaluation:
    """Scores `model` as it is, or with none, cross-validates."""
    recordings = read_all(given, settings)
    sessions = {name_among(path, given): own for path in paths_among(given) if (own := read_live_session(path))}
    live = {name: score_of(trials) for name, session in sessions.items() if (trials := live_trials(session))}
    notes = list(filter(None, [mixed_participants(recordings)]))
    if model:
        model, dataset = model_dataset(model, recordings, settings.classes, settings.channels)
        require_unseen(model, dataset.runs)
        modes = list(modes or [model.settings.adaptation.mode])
        scored = {mode: score_model(model, dataset, mode, settings.channels, in_order) for mode in modes}
        results = [scores for scores, _ in scored.values()]
        if len(recordings) > 1 and not in_order and modes != ["off"]:
            notes.append(_AFRESH)
        if report and "off" not in scored:  # A report shows the frozen model beside the one that adapts.
            scored["off"] = score_model(model, dataset, "off", settings.channels, in_order)
    else:
        try:
            dataset = build_dataset(recordings, settings, estimator, start_from)
            check_samples(dataset)
            results = evaluate(dataset, decoders, modes, jobs, progress)
        except UserError as error:
            if not live:
                raise
            notes.append(f"There is only the live score, as no model could be cross-validated. {error}")
            return Evaluation([], live, notes)
        notes += dataset.notes
    if report:
        from ..report.page import render_report

        courses = {
            f"Adaptation of model {loaded}, as recorded live in {name}": course
            for name, session in sessions.items()
            for loaded, course in session.courses.items()
        }
        if model:
            courses |= {f"Adaptation in the mode {mode}": own for mode, (_, own) in scored.items() if mode != "off"}
            shown = [scores for scores, _ in scored.values()]
            page = render_report(dataset, model, None, shown, name=model_name, courses=courses, in_order=in_order)
        else:
            page = render_report(dataset, *train(dataset, settings.service.participant), results, courses=courses)
        if kept := write_atomically(report, page):
            log.info("The file that was there is kept as %s.", kept)
    return Evaluation(results, live, notes, retrained=not model)
