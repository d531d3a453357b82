"""The `benchmark` command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..errors import UserError
from . import options as o
from .flags import TrainingFlags, with_flags
from .recordings import Report
from .terminal import progress, say, say_json, say_table


@with_flags
def benchmark(
    flags: TrainingFlags,
    folders: Annotated[
        list[Path] | None, Argument(metavar="FOLDER...", help="One folder of runs for each person.")
    ] = None,
    moabb: Annotated[str | None, Option(metavar="NAME", help="A MOABB data set, such as PhysionetMI.")] = None,
    subjects: Annotated[str | None, Option(metavar="1,2,3", help="Only these people.")] = None,
    decoder: Annotated[list[str] | None, Option(metavar="NAME", help="A decoder; repeat to compare.")] = None,
    classifier: Annotated[
        list[str] | None, Option(metavar="MODULE:NAME", help="An estimator of your own; repeat to compare.")
    ] = None,
    takes: o.Takes = None,
    adapt: Annotated[
        list[str] | None, Option(metavar="MODE", help="off, recenter, supervised or self; repeat to compare.")
    ] = None,
    train_on: Annotated[
        str | None,
        Option(metavar="N|others", help="Calibrate on the first N runs, or on the other people. Default: half."),
    ] = None,
    start_from: Annotated[
        str | None, Option(metavar="MODEL", help="Begin with this model, or with starter, nothing or others.")
    ] = None,
    warm_up: Annotated[int, Option(min=0, metavar="N", help="Stream this many runs before any is scored.")] = 0,
    csv: Annotated[Path | None, Option("--csv", "-o", metavar="FILE.csv", help="Write every row as CSV.")] = None,
    report: Report = None,
    as_json: Annotated[bool, Option("--json", help="Print every row as JSON.")] = False,
    jobs: Annotated[int, Option(min=1, metavar="N", help="How many of this machine's cores to use.")] = 1,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Send the work to this Dask scheduler.")] = None,
    cache: Annotated[Path | None, Option(metavar="FOLDER", help="Where to keep finished rows.")] = None,
    no_cache: Annotated[bool, Option("--no-cache", help="Neither reuse finished rows nor keep them.")] = False,
) -> None:
    """Compare methods over people, as they would run live."""
    from .. import api
    from ..offline.benchmark.moabb import dataset_named
    from ..offline.benchmark.statistics import differences, summary

    if bool(folders) == bool(moabb):
        raise UserError("Give one folder of runs for each person, or a data set with --moabb.")
    methods: dict[str, Any] = {name: name for each in decoder or [] for name in each.split(",")}
    methods |= {name: o.classifier_from(name) for name in classifier or []}
    with progress("Benchmarking") as advance:
        table = api.benchmark(
            dataset_named(moabb) if moabb else folders,
            methods or None,
            adapt=adapt,
            subjects=[name.strip() for name in subjects.split(",")] if subjects else None,
            csv=csv,
            report=report,
            jobs=jobs,
            scheduler=scheduler,
            cache=not no_cache and (cache or True),
            progress=advance,
            train_on=int(train_on) if train_on and train_on.isdecimal() else train_on,
            start_from=start_from,
            warm_up=warm_up,
            **flags.changes(takes=takes),
        )
    if as_json:
        say_json([table.to_json(orient="records", double_precision=15).encode()])
    if table.error.notna().all():
        raise UserError("No row has a score. The warnings above give the reasons.")
    if not as_json:
        say_table(*summary(table))
        for each in differences(table, "accuracy"):
            say(f"{each.later} against {each.first}: accuracy {each.estimate.in_words('+')}, p = {each.p:.2g}.")
