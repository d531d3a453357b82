"""Train, save, evaluate: the one order of work, for the command line and the service alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..data.errors import UserError
from ..data.messages import Verdict
from ..data.recording import Recording
from ..data.settings import Settings
from ..io.files.model_file import save_model
from ..io.files.writing import write_atomically
from ..model import Model
from .dataset import build_dataset
from .evaluation import evaluate
from .metrics import verdict_of
from .summary import left_out_lines
from .training import train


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
) -> Trained:
    """The model is on disk before anything else is tried, so no later failure can lose it."""
    from .report import render_report

    dataset = build_dataset(recordings, settings)
    model, screened = train(dataset, participant)
    save_model(model, path)
    notes = left_out_lines(dataset, screened)
    try:
        results = evaluate(dataset, jobs=jobs)
    except UserError as error:
        return Trained(model, None, [*notes, f"The model could not be cross-validated. {error}"])
    try:
        if report:
            write_atomically(report, render_report(dataset, model, screened, results))
    except UserError as error:
        return Trained(model, verdict_of(results[0]), [*notes, str(error)])
    return Trained(model, verdict_of(results[0]), notes, report)
