"""Adding a grid to a BIDS data set."""

import filecmp
import logging
import re
import unicodedata
from itertools import count
from pathlib import Path

import mne

from ..errors import UserError
from .formats import described, write_brainvision
from .grid import Grid

log = logging.getLogger(__name__)


def write_bids(grid: Grid, root: Path, task: str, scratch: Path) -> Path:
    """A session is a day. Each recording is the next run, so nothing that is there is replaced."""
    import mne_bids

    if grid.participant is None:
        log.warning("The recording names no participant, so it is filed as sub-anonymous. Name one with --participant.")
    subject, task = _label(grid.participant or "anonymous", "--participant"), _label(task, "--task")
    session = grid.started and f"{grid.started:%Y%m%d}"
    run = mne_bids.BIDSPath(subject, session, task, root=root, datatype="eeg", suffix="eeg", extension=".vhdr")
    write_brainvision(grid, draft := scratch / "draft.vhdr")
    for number in count(1):
        taken = run.update(run=f"{number:02}").fpath
        if not list(taken.parent.glob(taken.name.replace("_eeg.vhdr", "_*"))):
            break
        if (data := taken.with_suffix(".eeg")).exists() and filecmp.cmp(data, draft.with_suffix(".eeg"), shallow=False):
            raise UserError(f"This recording is in the data set already, as {taken}.")
    raw = mne.io.read_raw_brainvision(draft, verbose="error")
    raw.set_channel_types(dict(zip(raw.ch_names, grid.kinds, strict=True)), on_unit_change="ignore", verbose="error")
    codes = {text: code for code, text in enumerate(sorted({note.text for note in grid.notes}), 1)}
    mne_bids.write_raw_bids(described(raw, grid), run, event_id=codes or None, verbose="error")
    return run.fpath


def _label(name: str, flag: str) -> str:
    plain = re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name))
    if not (plain and plain.isascii()):
        raise UserError(
            f"BIDS labels have only Latin letters and digits, so {name!r} cannot be one. Give one with {flag}."
        )
    return plain
