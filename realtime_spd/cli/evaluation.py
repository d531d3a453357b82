"""The `evaluate` command."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Option

from . import options as o
from .flags import TrainingFlags, with_flags
from .recordings import Report
from .terminal import log, progress, say, say_json, say_table

if TYPE_CHECKING:
    from ..offline.evaluation.assessment import Evaluation


@with_flags
def evaluate(
    flags: TrainingFlags,
    files: o.Files,
    model: Annotated[
        Path | None, Option("--model", metavar="MODEL", help="Score this model as it is, with no training.")
    ] = None,
    untrained: Annotated[
        bool, Option("--no-calibration", help="Score SSVEP, or the starter, as served with no model.")
    ] = False,
    in_order: Annotated[
        bool, Option("--in-order", help="Stream the files in the order given, and carry all adaptation along.")
    ] = False,
    decoder: Annotated[
        list[str] | None, Option(metavar="NAME", help="tslda, mdrm, fgmdrm or rjdrdl; repeat to compare.")
    ] = None,
    classifier: o.Classifier = None,
    adapt: Annotated[
        list[str] | None, Option(metavar="MODE", help="off, recenter, supervised or self; repeat to compare.")
    ] = None,
    takes: o.Takes = None,
    start_from: o.StartFrom = None,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
    report: Report = None,
    jobs: Annotated[int | None, Option(min=1, metavar="N", help="How many folds to run at once.")] = None,
) -> None:
    """Cross-validate through the live pipeline, or score a model."""
    from .. import api

    with progress("Scoring" if model or untrained or in_order else "Cross-validating") as advance:
        result = api.evaluate(
            files,
            model=model,
            calibrate=not untrained,
            decoder=decoder,
            classifier=o.classifier_from(classifier),
            adapt=adapt,
            in_order=in_order,
            start_from=start_from,
            report=report,
            jobs=jobs,
            progress=advance,
            config=flags.config,
            **replace(flags, config=None).changes(takes=takes),
        ).evaluation
    for note in result.notes:
        log.warning("%s", note)
    if as_json:
        say_json([msgspec.json.encode(result.as_dict())])
    else:
        _show(result)
    if report and result.results:
        log.info("The report is in %s.", report)


def _show(result: "Evaluation") -> None:
    from ..offline.evaluation.comparison import in_words
    from ..offline.evaluation.summary import file_rows, has_classes, score_rows, variant_name

    for file, live in result.live.items():
        say(f"Live score of {file}, as the participant got it: {live.text}")
    if not result.results:
        return
    if result.live:
        say()
        kind = "Retrained and cross-validated" if result.retrained else "This model, as it is"
        say(f"{kind}, which is not what the participant got:")
    first, columns = result.results[0], list(map(variant_name, result.results))
    for title, rows in ("", score_rows(result.results)), ("Accuracy in each file", file_rows(result.results)):
        if rows:
            say_table([title, *columns], ([name, *rows[name]] for name in rows))
            say()
    if has_classes(first):
        confusion = zip(first.classes, first.confusion, strict=True)
        say_table(["Cued \\ decoded", *first.classes, "no decision"], ([name, *counts] for name, counts in confusion))
        say()
    for comparison in result.comparisons:
        say(in_words(comparison, first))
    if first.verdict:
        say(f"{columns[0]}: {first.verdict.text}" if len(result.results) > 1 else first.verdict.text)
