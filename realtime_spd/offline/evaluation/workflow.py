"""Train, save, evaluate: the one order of work, for the command line, the service and notebooks alike."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...engine.model import Model
from ...engine.pipeline import check_mode
from ...errors import UserError
from ...interface.feed import Verdict
from ...interface.settings import Settings
from ...io.files.model_file import model_to_bytes, save_model
from ...io.files.writing import write_atomically
from ...signal.eeg.recording import Recording
from ..training.dataset import Dataset, Progress, Span, build_dataset
from ..training.fitting import train
from ..training.screening import Screened
from .cross_validation import evaluate
from .summary import left_out_lines

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    """`verdict` is None if the model could not be scored, and `report` if none was written. `notes` say why."""

    model: Model
    verdict: Verdict | None
    notes: list[str]
    report: Path | None = None


def train_and_save(
    recordings: Sequence[Recording],
    settings: Settings,
    path: Path,
    *,
    participant: str | None = None,
    report: Path | None = None,
    start_from: Model | None = None,
    jobs: int | None = None,
    classifier: Any = None,
    simulated: bool = False,
) -> Trained:
    dataset = build_dataset(recordings, settings, classifier, start_from)
    return train_and_score(dataset, path, participant=participant, report=report, jobs=jobs, simulated=simulated)


def train_and_score(
    dataset: Dataset,
    path: Path | None,
    *,
    participant: str | None = None,
    report: Path | None = None,
    jobs: int | None = None,
    people: list[list[Span]] | None = None,
    simulated: bool = False,
    on_saved: Callable[[Model, Screened], None] = lambda model, screened: None,
    progress: Progress = lambda done, total: None,
) -> Trained:
    """The model is on disk before anything else is tried, so no later failure can lose it.

    It is then written once more, with its verdict and what each threshold gives. For a pool, `people` has
    each person's runs, which are held out together.
    """
    model, screened = train(dataset, participant)
    model = model.with_info(simulated=simulated)
    check_mode(model, dataset.settings.adaptation.mode)
    if path and (kept := save_model(model, path)):
        log.info("The file that was there is kept as %s.", kept)
    on_saved(model, screened)
    notes = left_out_lines(dataset, screened, pooled=bool(people))
    try:
        results = evaluate(dataset, jobs=jobs, progress=progress, folds=people)
        scored = model.with_info(verdict=results[0].verdict, curve=tuple(results[0].curve))
        if path:
            _replace_own(path, model, scored)
    except Exception as error:
        return Trained(
            model, None, [*notes, f"The model could not be cross-validated, so its accuracy is unknown. {_why(error)}"]
        )
    try:
        if report:
            from ..report.page import render_report

            write_atomically(report, render_report(dataset, scored, screened, results, name=path and path.stem))
    except Exception as error:
        return Trained(scored, scored.info.verdict, [*notes, f"The report could not be written. {_why(error)}"])
    return Trained(scored, scored.info.verdict, notes, report)


def _replace_own(path: Path, first: Model, second: Model) -> None:
    """The first version is kept aside like any file that is replaced, and then is of no more use."""
    if (kept := save_model(second, path)) and kept.read_bytes() == model_to_bytes(first):
        kept.unlink()


def _why(error: Exception) -> str:
    return str(error) if isinstance(error, UserError) else repr(error)
