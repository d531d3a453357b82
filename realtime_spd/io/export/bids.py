"""Adding a grid to a BIDS data set."""

import csv
import filecmp
import logging
import re
import unicodedata
from itertools import count
from pathlib import Path

import mne

from ...errors import UserError
from ..files.writing import move_into_place
from .formats import described, write_brainvision
from .grid import Grid

log = logging.getLogger(__name__)

_SHARED_FILES = (".tsv", ".json", "readme", ".md", ".rst", ".txt", ".cff")
_CODE = re.compile(r"[1-9][0-9]{0,8}")
_FIRST_TEXT_CODE = 1001  # Above the codes of a trigger port, which keep their own numbers.


def write_bids(grid: Grid, root: Path, task: str, scratch: Path) -> Path:
    """A session is a day. Each recording is the next run, so nothing that is there is replaced.

    The run is written in `scratch` and then moved in, so that a full disk leaves the data set as it was.
    """
    import mne_bids

    if grid.participant is None:
        log.warning("The recording names no participant, so it is filed as sub-anonymous. Name one with --participant.")
    subject, task = _label(grid.participant or "anonymous", "--participant"), _label(task, "--task")
    session = grid.started and f"{grid.started:%Y%m%d}"
    run = mne_bids.BIDSPath(subject, session, task, root=root, datatype="eeg", suffix="eeg", extension=".vhdr")
    write_brainvision(grid, draft := scratch / "draft.vhdr")
    for number in count(1):
        if _is_free(run.update(run=f"{number:02}").fpath, draft.with_suffix(".eeg")):
            break
    raw = mne.io.read_raw_brainvision(draft, verbose="error")
    raw.set_channel_types(dict(zip(raw.ch_names, grid.kinds, strict=True)), on_unit_change="ignore", verbose="error")
    staged = run.copy().update(root=(stage := scratch / "stage"))
    for shared in [*root.glob("*"), *run.directory.parent.glob("*_scans.tsv")]:  # These are added to.
        if shared.is_file() and shared.name.lower().endswith(_SHARED_FILES):
            (copy := stage / shared.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
            lines = shared.read_bytes().splitlines(keepends=True)  # A killed export may have listed this run.
            copy.write_bytes(b"".join(line for line in lines if not line.startswith(f"eeg/{run.basename}\t".encode())))
    codes = _event_codes({note.text for note in grid.notes}, root)
    mne_bids.write_raw_bids(described(raw, grid), staged, event_id=codes or None, verbose="error")
    # The format is BrainVision's, but the amplifier's maker is not known.
    mne_bids.update_sidecar_json(staged.copy().update(extension=".json"), {"Manufacturer": "n/a"}, verbose="error")
    _move_in(stage, root)
    return run.fpath


def _is_free(header: Path, samples: Path) -> bool:
    """Whether this run has no files, or only those that a killed export of the same samples left."""
    if not list(header.parent.glob(header.name.replace("_eeg.vhdr", "_*"))):
        return True
    same = (data := header.with_suffix(".eeg")).exists() and filecmp.cmp(data, samples, shallow=False)
    if same and header.exists():
        raise UserError(f"This recording is in the data set already, as {header}.")
    return same


def _event_codes(texts: set[str], root: Path) -> dict[str, int]:
    """Each marker keeps the value that it has elsewhere in the data set, since EEGLAB pools runs by that column.

    A new marker that is a number takes that number if it is free.
    """
    known: dict[str, int] = {}
    taken: set[int] = set()
    for path in sorted(root.glob("sub-*/**/*_events.tsv")):
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                if _CODE.fullmatch(value := row.get("value") or "") and int(value) not in taken:
                    known.setdefault(row.get("trial_type") or "", int(value))
                    taken.add(int(value))
    new = sorted(texts - known.keys())
    known |= {text: int(text) for text in new if _CODE.fullmatch(text) and int(text) not in taken}
    taken |= {*known.values()}
    free = (code for code in count(_FIRST_TEXT_CODE) if code not in taken)
    return {text: known.get(text) or next(free) for text in sorted(texts)}


def _move_in(stage: Path, root: Path) -> None:
    """Every file arrives whole. The samples go first, and the header, by which programs find a run, goes last."""
    files = [path for path in stage.rglob("*") if path.is_file()]
    for path in sorted(files, key=lambda path: (path.suffix != ".eeg", path.suffix == ".vhdr")):
        (target := root / path.relative_to(stage)).parent.mkdir(parents=True, exist_ok=True)
        if not (target.exists() and filecmp.cmp(path, target, shallow=False)):
            move_into_place(path, target)


def _label(name: str, flag: str) -> str:
    plain = re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name))
    if not (plain and plain.isascii()):
        raise UserError(
            f"BIDS labels have only Latin letters and digits, so {name!r} cannot be one. Give one with {flag}."
        )
    return plain
