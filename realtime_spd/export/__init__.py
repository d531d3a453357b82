"""Exporting a recording for other programs."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from ..errors import UserError, listing
from .bids import write_bids
from .formats import WRITERS
from .grid import Grid, on_a_grid

__all__ = ["Grid", "check_target", "on_a_grid", "write_file", "write_into_bids"]

_LIBRARIES = {".vhdr": ("pybv",), ".edf": ("edfio",), "BIDS": ("mne_bids", "pybv")}


def check_target(output: Path, bids: bool) -> None:
    """Refuse, before the long work, what could not be written or would replace a file."""
    kind = "BIDS" if bids else output.suffix
    if not bids and kind not in WRITERS:
        raise UserError(f"{output} must end in one of {listing(WRITERS)}, or be a folder with --bids.")
    if not all(map(find_spec, _LIBRARIES.get(kind, ()))):
        raise UserError(
            f'Exporting to {kind} needs more libraries. In a clone of realtime-spd, run: pip install -e ".[export]"'
        )
    if bids and output.exists() and not output.is_dir():
        raise UserError(f"{output} is a file. With --bids, give the folder of the data set.")
    for path in [] if bids else [output, *map(output.with_suffix, WRITERS[kind][1])]:
        if path.exists():
            raise UserError(f"{path} exists, and an export never replaces a file. Choose another name.")


def write_file(grid: Grid, output: Path) -> Path:
    """In the format of its suffix. The file appears only when it is whole."""
    check_target(output, bids=False)
    with _scratch(output.parent) as folder:
        WRITERS[output.suffix][0](grid, folder / output.name)
        for path in sorted(folder.iterdir(), key=lambda path: path.name == output.name):
            path.rename(output.with_name(path.name))
    return output


def write_into_bids(grid: Grid, root: Path, task: str) -> Path:
    check_target(root, bids=True)
    with _scratch(root) as folder:
        return write_bids(grid, root, task, folder)


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    try:
        parent.mkdir(parents=True, exist_ok=True)
        # The libraries warn of things that are meant here, such as channels without a unit.
        with (
            tempfile.TemporaryDirectory(dir=parent, prefix=".writing-") as folder,
            warnings.catch_warnings(action="ignore"),
        ):
            yield Path(folder)
    except OSError as error:
        raise UserError(f"Cannot write to {parent}: {error.strerror or error}.") from None
