"""A board's table with its samples placed by the packet counter, as they are live."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...geometry import Array
from ...interface.notices.service import PACKETS_LOST
from ...signal.eeg.recording import Rows
from ..boards.packets import NOTABLE_LOSS, place_table
from .csv_time import period_of
from .stamps import without_strays

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class _PlacedRows:
    """The rows `received` stand at `places`. Samples between those lie on a line from one to the next."""

    rows: Rows
    received: Array
    places: Array

    def __getitem__(self, rows: slice) -> Array:
        wanted = np.arange(*rows.indices(self.places[-1] + 1))
        if not len(wanted):
            return self.rows[0:0]
        before, after = np.searchsorted(self.places, wanted, "right") - 1, np.searchsorted(self.places, wanted)
        share = (wanted - self.places[before]) / np.maximum(1, self.places[after] - self.places[before])
        ends = self.received[[before, after]]
        first, last = self.rows[ends.min() : ends.max() + 1][ends - ends.min()]
        return first + share[:, None] * (last - first)


def by_packet_counter(
    rows: Rows, counts: Array, stamps: Array, rate: float, path: Path
) -> tuple[Rows, Array, Array] | None:
    """The samples, their times, and the time of each of the table's rows. None if the counts or the rate do not fit."""
    stamps = without_strays(stamps, path)
    # The rows' numbers are placed, and not their values, so that a long table can stay on disk.
    placed = place_table(np.arange(len(counts), dtype=float)[:, None], counts, stamps, rate)
    if abs(period_of(placed.times) * rate - 1) > 0.05:
        return None
    if placed.lost_share >= NOTABLE_LOSS:
        log.warning("%s: %s", path, PACKETS_LOST(percent=round(100 * placed.lost_share, 1)))
    places = np.flatnonzero(~placed.bridged)
    return _PlacedRows(rows, placed.samples[places, 0].astype(int), places), placed.times, placed.row_times
