"""Exporting a recording for other programs."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock

from ... import limits
from ...errors import UserError, listing
from ...interface.settings import Settings
from ..files.writing import move_into_place, scratch_folder
from ..readers.size import least_size
from .bids import write_bids
from .formats import WRITERS
from .grid import Grid, on_a_grid, require_exportable, require_likely_unit
from .privacy import without_text

__all__ = [
    "Grid",
    "check_source",
    "check_target",
    "on_a_grid",
    "require_likely_unit",
    "without_text",
    "write_file",
    "write_into_bids",
]

_LIBRARIES = {".vhdr": ("pybv",), ".edf": ("edfio",), "BIDS": ("mne_bids", "pybv")}


def check_target(output: Path, bids: bool) -> None:
    """Refuse, before the long work, what could not be written or would replace a file."""
    kind = "BIDS" if bids else output.suffix.lower()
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


def check_source(path: Path, settings: Settings) -> None:
    """Refuse a recording that is too large, before it is read."""
    whole = path.suffix.lower() not in (".vhdr", ".set", ".gz") and path.is_file()
    if whole and path.stat().st_size < limits.EXPORT_VALUES:  # Each value takes a byte or more.
        return
    samples, channels = least_size(path, settings.stream, settings.encoding)
    if names := settings.names:
        channels = sum(name.strip() != "-" for name in (names.split(",") if isinstance(names, str) else names))
    require_exportable(samples * channels)


def write_file(grid: Grid, output: Path) -> Path:
    """In the format of its suffix. The file appears only when it is whole."""
    check_target(output, bids=False)
    with _scratch(output.parent) as folder:
        draft = folder / output.with_suffix(kind := output.suffix.lower()).name
        WRITERS[kind][0](grid, draft)
        for companion in [each for each in folder.iterdir() if each != draft]:
            move_into_place(companion, output.with_name(companion.name))
        move_into_place(draft, output)
    return output


def write_into_bids(grid: Grid, root: Path, task: str) -> Path:
    """Exports into one data set take turns, since each adds to its shared tables."""
    check_target(root, bids=True)
    with _scratch(root) as folder, FileLock(root / ".export.lock"):
        return write_bids(grid, root, task, folder)


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    try:
        # The libraries warn of things that are meant here, such as channels without a unit.
        with scratch_folder(parent) as folder, warnings.catch_warnings(action="ignore"):
            yield folder
    except OSError as error:
        # When a disk fills up, NumPy says only how many bytes it wrote.
        cause = error.strerror or (f"the disk seems to be full ({error})" if type(error) is OSError else error)
        raise UserError(f"Cannot write to {parent}: {cause}. Nothing was exported.") from None
