"""The edges of each item's flicker on an even grid, and whether some items' codes are shifts of one another."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...geometry import Array
from ..selection.log import Lit

EVENTS = RISE, FALL, START = range(3)
LONGEST_STRETCH = 30  # In rows. Markers that come in a burst are decoded in several stretches.


ROW_RATE = 120.0  # In Hz. The signal is read at twice this rate, so a step of lag is half a row.
RESPONSE_ROWS = 48
WHITENING_ORDER = 5
NOTCHES = (50.0, 60.0)
_SAME_CODE = 0.12  # Two codes are one if they differ in less than this share of their light.


class Edges:
    """One selection's flicker, in rows from its first marker. `done` counts the rows that have been taken.

    `changing` marks the items that had an edge in the last stretch that had any. A game's targets come and go, and one
    that has gone is no longer a choice.

    Many spellers show one code at a different shift for each item. A lag of half that shift would turn one item into
    its neighbour, so `reach` falls below it once such shifts are seen.
    """

    def __init__(self, first: Lit, reach: int) -> None:
        self.selection, self.start, self.done, self.reach = first.selection, first.time, 0, reach
        self._past, self._shifts = RESPONSE_ROWS - 1, reach
        self._rows = np.zeros((self._past + LONGEST_STRETCH + 2, 0, len(EVENTS)))
        self._light, self._light_before = np.zeros((2, 0))
        self.changing = np.zeros(0, bool)
        self._differences, self._totals = np.zeros((2, 2, self._shifts, 0))
        self.add(first)

    def row_at(self, time: float) -> float:
        return (time - self.start) * ROW_RATE

    def time_of(self, row: int) -> float:
        return self.start + row / ROW_RATE

    def add(self, lit: Lit) -> None:
        """An edge between two rows is shared between them, so any refresh rate is placed exactly."""
        columns = self.selection.items
        if new := len(columns) - len(self._light):
            self._make_room(new)
        light = np.zeros(len(columns))
        light[[columns[item] for item in lit.items if item in columns]] = 1
        change, self._light = light - self._light, light
        events = np.column_stack([change > 0, change < 0, np.full(len(light), lit.time == self.start)])
        row, late = divmod(max(0.0, self.row_at(lit.time) - self.done + self._past), 1)
        self._rows[int(row)] += (1 - late) * events
        self._rows[int(row) + 1] += late * events

    def take(self, rows: int) -> Array:
        """(rows, items, events), after the earlier rows whose responses reach into these."""
        taken = self._rows[: self._past + rows]
        light = self._light_before + np.cumsum(taken[..., RISE] - taken[..., FALL], axis=0)
        if (changing := np.asarray(taken.any(axis=(0, 2)))).any():
            self.changing = changing
        # The first item is the measure of the others, so it says nothing while it is still or gone.
        if self.done >= self._shifts > 0 and not self._are_told_apart() and taken[-rows:, :1, :START].any():
            self._compare_shifts(light[-rows - self._shifts :], rows)
        self._light_before, self.done = light[rows - 1], self.done + rows
        self._rows = np.concatenate([self._rows[rows:], np.zeros_like(taken[:rows])])
        return taken

    def _are_told_apart(self) -> bool:
        """A second of light is enough to show that codes differ. Those that agree may yet part, as after a lead-in."""
        return self.reach == self._shifts and self._totals[0, 0].min(initial=np.inf) >= ROW_RATE

    def _compare_shifts(self, light: Array, rows: int) -> None:
        """The first item against every other at each shift, both ahead and behind."""
        now, earlier = light[-rows:].T, sliding_window_view(light[:-1], rows, axis=0)[::-1]
        for side, (first, second) in enumerate(((now[:1], earlier), (now, earlier[:, :1]))):
            self._differences[side] += np.abs(first - second).sum(axis=-1)
            self._totals[side] += first.sum(axis=-1) + second.sum(axis=-1)
        seen = self._totals >= self._shifts  # An item that has only just appeared may agree by chance.
        same = (seen & (self._differences < _SAME_CODE * self._totals))[..., 1:].any(axis=(0, 2))
        # A shift of n rows is 2n steps of lag, and `same` begins at one row.
        self.reach = int(same.argmax()) if same.any() else self._shifts

    def _make_room(self, new: int) -> None:
        self._rows = np.pad(self._rows, ((0, 0), (0, new), (0, 0)))
        self._rows[:, -new:, START] = self._rows[:, :1, START]
        self._light, self._light_before = np.pad(self._light, (0, new)), np.pad(self._light_before, (0, new))
        self.changing = np.pad(self.changing, (0, new), constant_values=True)
        self._differences, self._totals = np.pad([self._differences, self._totals], ((0, 0),) * 3 + ((0, new),))
