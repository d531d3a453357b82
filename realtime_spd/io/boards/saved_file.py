"""The tables that BrainFlow saves. They have no header, so the board is told from their shape and their rate."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...errors import UserError, listing
from ...geometry import Array
from ...signal.eeg.stream import Channel
from .catalog import Board, board_name, eeg_board, eeg_boards, numbered

log = logging.getLogger(__name__)

COUNTER_NAME = "packet counter"
_MOST_SENT_PER_RECEIVED = 3.0
_UNIX_TIMES = (1e9, 1e10)
_RATE_FACTOR = 1.4  # A few rows, stamped in bursts, give the rate only roughly.


def is_saved_by_brainflow(first_rows: Array) -> bool:
    """Every board has Unix time in one of its last two columns."""
    return min(first_rows.shape) > 3 and bool(_is_unix_time(first_rows[:, -2:]).any())


def saved_columns(path: Path, first_rows: Array, wanted: str | None) -> tuple[dict[int, Channel], float | None]:
    """What each column that is read holds, and the board's rate if the table keeps to it."""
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
    sent = len(first_rows) * _sent_per_received(first_rows[:, boards[0].counter_row])
    rate = sent / max(np.ptp(first_rows[:, boards[0].time_row]), 1e-9)
    paced = [each for each in boards if 1 / _RATE_FACTOR < each.rate / rate < _RATE_FACTOR]
    first, *others = boards = paced or boards
    choice = f"It fits the BrainFlow boards {listing(each.name for each in boards)}. Name yours with --stream."
    if any((list(each.electrodes), each.marker_row) != (list(first.electrodes), first.marker_row) for each in others):
        raise UserError(f"{path} has no header row, so it does not say which of its columns are EEG. {choice}")
    electrodes = first.electrodes
    if any(each.electrodes != electrodes for each in others):
        log.warning("%s does not name its electrodes, so they are numbered. %s", path, choice)
        electrodes = numbered(list(electrodes))
    shared = {row: name for row, name in first.auxiliary.items() if all(row in each.auxiliary for each in others)}
    columns = {row: Channel(name, "misc") for row, name in shared.items()}
    columns |= {row: Channel(name, "", first.unit) for row, name in electrodes.items()}
    special = {first.counter_row: COUNTER_NAME, first.time_row: "timestamp", first.marker_row: "marker"}
    agreed = paced and len({each.rate for each in paced}) == 1
    return columns | {row: Channel(name) for row, name in special.items()}, first.rate if agreed else None


def _sent_per_received(counts: Array) -> float:
    steps = (every := np.diff(counts))[every > 0]
    return float(min(steps.mean() / np.quantile(steps, 0.1), _MOST_SENT_PER_RECEIVED)) if len(steps) else 1.0


def _is_unix_time(rows: Array) -> Array:
    return np.asarray(((rows > _UNIX_TIMES[0]) & (rows < _UNIX_TIMES[1])).all(axis=0))
