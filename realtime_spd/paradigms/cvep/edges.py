"""The edges of each item's flicker on an even grid."""

import numpy as np

from ...geometry import Array
from ..selection.log import Lit

EVENTS = RISE, FALL, START = range(3)
LONGEST_STRETCH = 30  # In rows. Markers that come in a burst are decoded in several stretches.


ROW_RATE = 120.0  # In Hz. The signal is read at twice this rate, so a step of lag is half a row.
RESPONSE_ROWS = 48
WHITENING_ORDER = 5
NOTCHES = (50.0, 60.0)
_EACH_EVENT = np.ones(len(EVENTS))


class Edges:
    """One selection's flicker, in rows from its first marker. `done` counts the rows that have been taken.

    `changing` marks the items that had an edge in the last stretch that had any. A game's targets come and go, and one
    that has gone is no longer a choice.
    """

    def __init__(self, first: Lit) -> None:
        self.selection, self.start, self.done = first.selection, first.time, 0
        self._past = RESPONSE_ROWS - 1
        self._rows = np.zeros((self._past + LONGEST_STRETCH + 2, 0, len(EVENTS)))
        self._light: set[int] = set()
        self.changing = np.zeros(0, bool)
        self.add(first)

    def row_at(self, time: float) -> float:
        return (time - self.start) * ROW_RATE

    def time_of(self, row: int) -> float:
        return self.start + row / ROW_RATE

    def add(self, lit: Lit) -> None:
        """An edge between two rows is shared between them, so any refresh rate is placed exactly."""
        columns = self.selection.items
        if new := len(columns) - len(self.changing):
            self._make_room(new)
        light = {columns[item] for item in lit.items if item in columns}
        events = np.zeros((len(columns), len(EVENTS)))
        events.put([len(EVENTS) * column + (RISE if column in light else FALL) for column in light ^ self._light], 1)
        if lit.time == self.start:
            events[:, START] = 1
        self._light = light
        row, late = divmod(max(0.0, self.row_at(lit.time) - self.done + self._past), 1)
        self._rows[int(row)] += (1 - late) * events
        self._rows[int(row) + 1] += late * events

    def take(self, rows: int) -> Array:
        """(rows, items, events), after the earlier rows whose responses reach into these."""
        taken = self._rows[: self._past + rows]
        if np.count_nonzero(changing := taken.sum(axis=0).dot(_EACH_EVENT) > 0):
            self.changing = changing
        self.done += rows
        self._rows = np.concatenate([self._rows[rows:], np.zeros((rows, *taken.shape[1:]))])
        return taken

    def _make_room(self, new: int) -> None:
        self._rows = np.pad(self._rows, ((0, 0), (0, new), (0, 0)))
        self._rows[:, -new:, START] = self._rows[:, :1, START]
        self.changing = np.pad(self.changing, (0, new), constant_values=True)
