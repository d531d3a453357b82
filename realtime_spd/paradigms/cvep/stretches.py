"""Short stretches of signal, each with the edges of every item's flicker."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...config.constants import Constants
from ...eeg.flashes import LIGHT
from ...geometry import Array
from ...signal.hops import Hop
from ...signal.observation import Observation
from ...signal.setup import Setup
from ..selection.extractor import LockedExtractor, Showing
from ..selection.lag import LagBelief
from ..selection.log import Lit, Selection

EVENTS = RISE, FALL, START = range(3)
_LONGEST_STRETCH = 30  # In rows. Markers that come in a burst are decoded in several stretches.


class CodeConstants(Constants, frozen=True):
    row_rate: float = 120.0  # In Hz. The signal is read at twice this rate, so a step of lag is half a row.
    response_rows: int = 48
    whitening_order: int = 5
    notches: tuple[float, ...] = (50.0, 60.0)


@dataclass(frozen=True, slots=True)
class CodeShowing(Showing):
    """`edges` is (rows, items, events). It begins with the rows before this stretch whose responses reach into it."""

    edges: Array


class _Edges:
    """The edges of one selection's flicker, on a grid of rows that starts at its first marker."""

    def __init__(self, first: Lit, constants: CodeConstants) -> None:
        self.selection, self.start, self.done = first.selection, first.time, 0
        self._rate, self._past = constants.row_rate, constants.response_rows - 1
        self._rows = np.zeros((self._past + _LONGEST_STRETCH + 2, 0, len(EVENTS)))
        self._light = np.zeros(0)

    def row_at(self, time: float) -> float:
        return (time - self.start) * self._rate

    def time_of(self, row: int) -> float:
        return self.start + row / self._rate

    def add(self, lit: Lit) -> None:
        """An edge between two rows is shared between them, so any refresh rate is placed exactly."""
        columns = self.selection.items
        if new := len(columns) - len(self._light):
            self._rows, self._light = np.pad(self._rows, ((0, 0), (0, new), (0, 0))), np.pad(self._light, (0, new))
            self._rows[:, -new:, START] = self._rows[:, :1, START]
        light = np.zeros(len(columns))
        light[[columns[item] for item in lit.items if item in columns]] = 1
        change, self._light = light - self._light, light
        events = np.column_stack([change > 0, change < 0, np.full(len(light), lit.time == self.start)])
        row, late = divmod(max(0.0, self.row_at(lit.time) - self.done + self._past), 1)
        self._rows[int(row)] += (1 - late) * events
        self._rows[int(row) + 1] += late * events

    def take(self, rows: int) -> Array:
        taken = self._rows[: self._past + rows]
        self._rows, self.done = np.concatenate([self._rows[rows:], np.zeros_like(taken[:rows])]), self.done + rows
        return taken


class CodeStretches(LockedExtractor):
    """Gives the signal as far as both the samples and the markers have come, at a cost that never grows.

    With `training`, every stretch has the same length, and its `features` are the cued item's edges.
    """

    def __init__(self, setup: Setup, lag: LagBelief, training: bool = False) -> None:
        self._constants = constants = setup.constants(CodeConstants)
        super().__init__(setup, LIGHT, setup.bands[0]._replace(notches=constants.notches), lag)
        self._window, self._training = setup.framing.window, training
        self._least_rows = _LONGEST_STRETCH if training else 1
        self.pace = _LONGEST_STRETCH / constants.row_rate if training else setup.framing.hop_seconds
        self._edges: _Edges | None = None

    def _observations(self, hop: Hop) -> Iterator[Observation]:
        while True:
            edges, upcoming = self._edges, self._log.next_time
            going_on = edges is not None and self._log.continues(edges.selection, upcoming)
            if edges and (rows := self._rows_ready(edges, going_on)) >= self._least_rows:
                while self._log.next_time < edges.time_of(edges.done + rows):
                    if not self._log.continues(edges.selection, self._log.next_time):
                        break
                    if lit := self._log.pop():
                        edges.add(lit)
                # The markers may have ended within these rows, and then nothing is known about the rest.
                if (
                    rows := min(
                        rows, self._rows_ready(edges, self._log.continues(edges.selection, self._log.next_time))
                    )
                ) >= self._least_rows:
                    yield self._observe(hop, edges, rows)
            elif upcoming <= hop.time and not going_on and (edges is None or self._has_caught_up(edges)):
                yield from self._stop(hop)
                self._edges = None
                if (lit := self._log.pop()) and lit.items:  # The flicker begins with the first light.
                    self._edges = _Edges(lit, self._constants)
                    self._edges.add(lit)
            else:
                return

    def _signal_end(self, selection: Selection) -> float:
        """The latest time of a stimulus whose signal is there at every lag."""
        return float(self._history.times[-1]) - (self._centre_for(selection) + self._lag.reach) * self._lag.step

    def _has_caught_up(self, edges: _Edges) -> bool:
        return self._signal_end(edges.selection) >= (edges.selection.last_shown or -math.inf)

    def _rows_ready(self, edges: _Edges, going_on: bool) -> int:
        known = self._log.newest_time if going_on else edges.selection.last_shown or edges.start
        return min(int(edges.row_at(min(known, self._signal_end(edges.selection)))) - edges.done, _LONGEST_STRETCH)

    def _has_stopped(self, selection: Selection) -> bool:
        return self._edges is not None and self._has_caught_up(self._edges) and super()._has_stopped(selection)

    def _observe(self, hop: Hop, edges: _Edges, rows: int) -> Observation:
        selection, lag, history = edges.selection, self._lag, self._history
        time, centre, self._open = edges.time_of(edges.done), self._centre_for(selection), selection
        steps = np.arange(centre - lag.reach - 2 * self._constants.whitening_order, centre + lag.reach + 2 * rows - 1)
        wanted = time + steps * lag.step
        items, size, delay = tuple(selection.items), rows / self._constants.row_rate, hop.time - wanted[-1]
        showing = CodeShowing(selection, time, items, centre, size, delay, None, edges.take(rows))
        after = history.times.searchsorted(wanted).clip(max=len(history.times) - 1)
        if not after[0] or (end := int(after[-1]) + 1) < self._window:
            return Observation(hop.time, hop.sample, None, {}, history.reason, stimulus=showing)
        before, later = history.times[after - 1], history.times[after]
        share = ((wanted - before) / np.maximum(later - before, 1e-9)).clip(0, 1)[:, None]
        samples = (1 - share) * history.samples[after - 1] + share * history.samples[after]
        window = history.samples[end - self._window : end]
        covariance, cued = window.T @ window / len(window), None
        if self._training and selection.attended in selection.items:
            cued = showing.edges[:, selection.items[selection.attended]]
        return Observation(
            hop.time, hop.sample, covariance[None], history.faults_before(end), None, cued, samples, showing
        )
