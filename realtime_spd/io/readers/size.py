"""How large a recording is, told without reading its samples."""

from itertools import islice
from pathlib import Path

from ...signal.eeg.stream_choice import eeg_streams
from ..xdf.container import XdfFile
from . import MNE_SUFFIXES
from .csv_layout import find_layout

_LINES_MEASURED = 2000
_ESTIMATE_MARGIN = 0.9


def least_size(path: Path, stream: str | None, encoding: str | None) -> tuple[int, int]:
    """At least how many samples and channels it has. Zeros if that cannot be told; reading it then says why."""
    name = path.name.lower()
    try:
        if name.endswith(".xdf"):
            return _xdf_size(XdfFile(path), stream)
        if name.endswith(MNE_SUFFIXES):
            import mne

            raw = mne.io.read_raw(path, verbose="error")
            # An EDF may hold a faster signal than the EEG, to whose rate MNE would bring all the others.
            return min(int(raw.n_times), _stored_bytes(path, raw.filenames) // 2 // len(raw.ch_names)), len(
                raw.ch_names
            )
        return _table_size(path, stream, encoding or "utf-8-sig")
    except Exception:  # The readers raise all sorts on a damaged file.
        return 0, 0


def _stored_bytes(path: Path, parts: list[Path]) -> int:
    return sum(Path(part).stat().st_size for part in {*parts} or [path])


def _xdf_size(file: XdfFile, wanted: str | None) -> tuple[int, int]:
    fitting = eeg_streams([each.listing for each in file.streams], wanted)
    return max((file.sample_count(each), len(each.source.channels)) for each in file.streams if each.listing in fitting)


def _table_size(path: Path, board: str | None, encoding: str) -> tuple[int, int]:
    layout = find_layout(path, encoding, board)
    with path.open("rb") as file:
        lengths = [len(line) for line in islice(file, layout.first_row, _LINES_MEASURED)]
    rows = _ESTIMATE_MARGIN * path.stat().st_size / max(lengths)
    return int(rows), sum(map(bool, layout.names)) - 2  # Two columns may hold the time and the markers.
