"""Commands for a lab's recordings: export, and the scores of a study."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument, Option

from . import options as o
from .flags import FileFlags, with_flags
from .terminal import progress, say, say_json, say_table


@with_flags
def export(
    flags: FileFlags,
    file: o.File,
    output: Annotated[
        Path, Option("--output", "-o", metavar="OUT", help="A .fif, .vhdr or .edf file, or a BIDS root.")
    ],
    bids: Annotated[bool, Option("--bids", help="Add the recording to the BIDS data set in OUT.")] = False,
    participant: o.Participant = None,
    task: Annotated[str, Option(metavar="NAME", help="The task's label in BIDS.")] = "bci",
    with_text: Annotated[
        bool, Option("--with-text", help="Keep the markers that tell what was written with the communicator.")
    ] = False,
) -> None:
    """Write a recording as FIF, BrainVision, EDF or BIDS, with its cues, gaps and bad spans."""
    from ..io import export as exporting
    from ..offline.evaluation.live_session import bad_spans, read_live_session
    from ..offline.training.reading import read_all
    from ..signal.eeg.recording import GAP_NOTE

    exporting.check_target(output, bids)
    exporting.check_source(file, settings := flags.settings())
    (recording,) = read_all([file], settings)
    recording = replace(recording, participant=participant or recording.participant)
    session = read_live_session(file)
    if not with_text:
        recording = exporting.without_text(recording, private=session is not None and session.private)
    grid = exporting.on_a_grid(recording, bad_spans(session))
    if settings.unit is None:
        exporting.require_likely_unit(grid)
    written = exporting.write_into_bids(grid, output, task) if bids else exporting.write_file(grid, output)
    gaps = [note.length / grid.rate for note in grid.notes if note.text == GAP_NOTE]
    cues = sum(not note.text.startswith("BAD_") for note in grid.notes)
    channels, samples = grid.values.shape
    say(f"Wrote {written}: {channels} channels, {samples / grid.rate:.1f} s at {grid.rate:g} Hz, {cues} markers.")
    if gaps:
        say(f"Gaps: {len(gaps)}, of {sum(gaps):.1f} s in all. They hold the last value, and are marked {GAP_NOTE}.")


def study(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="The data folder, with the service's recordings.")],
    csv: Annotated[Path | None, Option(metavar="FILE.csv", help="Also write the rows as CSV.")] = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also write a page of learning curves.")] = None,
    json: Annotated[bool, Option("--json", help="Print the rows as JSON.")] = False,
) -> None:
    """Show the scores that participants got live, by day and block."""
    from .. import api
    from ..offline.report.study import as_table

    with progress("Reading") as advance:
        rows = api.study(folder, csv=csv, report=report, progress=advance)
    if json:
        say_json([msgspec.json.encode({"rows": rows})])
    else:
        say_table(*as_table(rows))
