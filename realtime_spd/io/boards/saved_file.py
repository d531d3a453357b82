"""The tables that BrainFlow saves. They have no header, so the board is told from their shape and their rate."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...errors import UserError, listing
from ...geometry import Array
from .catalog import Board, board_name, eeg_board, eeg_boards, numbered

log = logging.getLogger(__name__)

_UNIX_TIMES = (1e9, 1e10)
_RATE_FACTOR = 1.4  # A few rows, stamped in bursts, give the rate only roughly.


def is_saved_by_brainflow(first_rows: Array) -> bool:
    """Every board has Unix time in one of its last two columns."""
    return min(first_rows.shape) > 3 and bool(_is_unix_time(first_rows[:, -2:]).any())


def saved_columns(path: Path, first_rows: Array, wanted: str | None) -> tuple[list[str], float | None]:
    """The name of each column, empty for those that are not read, and the board's rate if the table keeps to it."""
    try:
        boards: Sequence[Board] = eeg_boards()
    except UserError as error:
        raise UserError(f"{path} has no header row, and seems to be saved by BrainFlow. {error}") from None
    width, times = first_rows.shape[1], _is_unix_time(first_rows)
    boards = [eeg_board(board_name(wanted))] if wanted else boards
    if not (boards := [each for each in boards if each.rows == width and times[each.time_row]]):
        raise UserError(
            f"{path} has no header row, and its {width} columns are not those of {wanted or 'any BrainFlow board'}. "
            "Add a row that names each column, such as time,C3,Cz,C4,marker."
        )
    rate = len(first_rows) / max(np.ptp(first_rows[:, boards[0].time_row]), 1e-9)
    paced = [each for each in boards if 1 / _RATE_FACTOR < each.rate / rate < _RATE_FACTOR]
    first, *others = boards = paced or boards
    choice = f"It fits the BrainFlow boards {listing(each.name for each in boards)}. Name yours with --stream."
    if any((list(each.electrodes), each.marker_row) != (list(first.electrodes), first.marker_row) for each in others):
        raise UserError(f"{path} has no header row, so it does not say which of its columns are EEG. {choice}")
    electrodes = first.electrodes
    if any(each.electrodes != electrodes for each in others):
        log.warning("%s does not name its electrodes, so they are numbered. %s", path, choice)
        electrodes = numbered(list(electrodes))
    names = electrodes | {first.time_row: "timestamp", first.marker_row: "marker"}
    agreed = paced and len({each.rate for each in paced}) == 1
    return [names.get(column, "") for column in range(width)], first.rate if agreed else None


def _is_unix_time(rows: Array) -> Array:
    return np.asarray(((rows > _UNIX_TIMES[0]) & (rows < _UNIX_TIMES[1])).all(axis=0))
