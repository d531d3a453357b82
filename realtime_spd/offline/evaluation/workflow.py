"""Train, save, evaluate: the one order of work, for the command line, the service and notebooks alike."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...engine.model import Model
from ...engine.pipeline import check_mode
from ...errors import UserError, listing
from ...interface.feed import Verdict
from ...io.files.model_file import load_model, model_to_bytes, save_model
from ...io.files.writing import write_atomically
from ..training.dataset import Dataset, Progress, Span
from ..training.fingerprints import fingerprints
from ..training.fitting import train
from ..training.screening import Screened
from .cross_validation import evaluate
from .summary import describe_trials, has_named_decoder, left_out_lines

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    """`verdict` is None if the model could not be scored, and `report` if none was written. `notes` say why."""

    model: Model
    verdict: Verdict | None
    notes: list[str]
    report: Path | None = None


def model_from(given: Any, classifier: Any) -> Model | None:
    return given if given is None or isinstance(given, Model) else load_model(given, classifier)


def start_of(given: Any, classifier: Any) -> Model | str | None:
    """What `start_from` stands for: a model, or one of the two words."""
    is_word = isinstance(given, str | Path) and str(given) in ("starter", "nothing")
    return str(given) if is_word else model_from(given, classifier)


def fitted(dataset: Dataset, participant: str | None = None) -> tuple[Model, Screened]:
    """A model that knows its own samples again."""
    model, screened = train(dataset, participant)
    return model.with_info(fingerprints=fingerprints(dataset, model.channels)), screened


def train_and_tell(dataset: Dataset, path: Path | None, tell: Callable[[str], None] | None, **options: Any) -> Model:
    """`train_and_score`, with its results in words. With nobody to `tell`, they are logged."""
    say = tell or log.info

    def announce(model: Model) -> None:
        kind = model.settings.decoder if has_named_decoder(model) else dataset.paradigm.title
        classes = f" for {listing(model.classes, 16)}" * (len(dataset.trained_classes) > 1)
        if path:
            say(f"Saved {path}: {kind} model {model.id}{classes}.")
        channels = f"{len(model.channels)} channels at {model.rate:g} Hz: {listing(model.channels, 32)}"
        say(f"Trained on {describe_trials(dataset)}, with {channels}.")

    trained = train_and_score(dataset, path, on_saved=announce, **options)
    for line in trained.notes + [f"The report is in {trained.report}."] * bool(trained.report):
        say(line)
    if (verdict := trained.verdict) is None:
        log.warning("%s", "The model's accuracy is unknown." if tell else trained.notes[-1])
    else:
        say(verdict.text)
        if not (verdict.above_chance and verdict.trusted):
            log.warning("%s", "Do not rely on this model." if tell else verdict.text)
    return trained.model


def train_and_score(
    dataset: Dataset,
    path: Path | None,
    *,
    participant: str | None = None,
    report: Path | None = None,
    jobs: int | None = None,
    people: list[list[Span]] | None = None,
    simulated: bool = False,
    on_saved: Callable[[Model], None] = lambda model: None,
    progress: Progress = lambda done, total: None,
) -> Trained:
    """The model is on disk before anything else is tried, so no later failure can lose it.

    It is then written once more, with its verdict and what each threshold gives. For a pool, `people` has
    each person's runs, which are held out together.
    """
    model, screened = fitted(dataset, participant)
    model = model.with_info(simulated=simulated)
    check_mode(model, dataset.settings.adaptation.mode)
    if path and (kept := save_model(model, path)):
        log.info("The file that was there is kept as %s.", kept)
    on_saved(model)
    notes = left_out_lines(dataset, screened, pooled=bool(people))
    try:
        results = evaluate(dataset, jobs=jobs, progress=progress, folds=people)
        scored = model.with_info(verdict=results[0].verdict, curve=tuple(results[0].curve))
        if path:
            _replace_own(path, model, scored)
    except Exception as error:
        return Trained(
            model, None, [*notes, f"The model could not be cross-validated, so its accuracy is unknown. {why(error)}"]
        )
    try:
        if report:
            from ..report.page import render_report

            write_atomically(report, render_report(dataset, scored, screened, results, name=path and path.stem))
    except Exception as error:
        return Trained(scored, scored.info.verdict, [*notes, f"The report could not be written. {why(error)}"])
    return Trained(scored, scored.info.verdict, notes, report)


def _replace_own(path: Path, first: Model, second: Model) -> None:
    """The first version is kept aside like any file that is replaced, and then is of no more use."""
    if (kept := save_model(second, path)) and kept.read_bytes() == model_to_bytes(first):
        kept.unlink()


def why(error: Exception) -> str:
    return str(error) if isinstance(error, UserError) else repr(error)
