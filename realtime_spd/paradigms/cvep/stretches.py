"""Short stretches of signal, each with the edges of every item's flicker."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ...geometry import Array
from ...signal.eeg.flashes import LIGHT
from ...signal.hops import Hop
from ...signal.observation import Observation
from ...signal.setup import Setup
from ..selection.extractor import LockedExtractor, Showing
from ..selection.lag import LagBelief
from ..selection.log import Selection
from ..selection.rules import Rules
from .edges import LONGEST_STRETCH, NOTCHES, RESPONSE_ROWS, ROW_RATE, WHITENING_ORDER, Edges

RULES = Rules(
    LIGHT,
    repeats_within=0.0,
    quiet_after=1.0,
    lag_reach=18,
    lag_wander=1.0,
    lag_jumps=0.1,
    least_size=0.45,
    chance_items=4.0,
    may_be_shifted=True,
)


@dataclass(frozen=True, slots=True)
class CodeShowing(Showing):
    """`edges` is (rows, items, events). It begins with the rows before this stretch whose responses reach into it.

    The flicker began so many rows `earlier`.
    """

    edges: Array
    earlier: int

    @property
    def rows(self) -> int:
        return len(self.edges) - RESPONSE_ROWS + 1


class CodeStretches(LockedExtractor):
    """Gives the signal as far as both the samples and the markers have come, at a cost that never grows.

    With `training`, every stretch has the same length, and its `features` are the cued item's edges.
    """

    def __init__(self, setup: Setup, lag: LagBelief, training: bool = False) -> None:
        super().__init__(setup, RULES, setup.bands[0]._replace(notches=NOTCHES), lag)
        self._window, self._training = setup.framing.window, training
        self._least_rows = LONGEST_STRETCH if training else 1
        self.pace = LONGEST_STRETCH / ROW_RATE if training else setup.framing.hop_seconds
        self._edges: Edges | None = None

    def _forget(self) -> None:
        super()._forget()
        self._edges = None

    def _observations(self, hop: Hop) -> Iterator[Observation]:
        while True:
            while self._edges and (rows := self._advance(self._edges)):
                yield self._observe(hop, self._edges, rows)
            if not self._another_begins(hop):
                return
            yield from self._stop(hop)
            self._edges = Edges(lit) if (lit := self._log.pop()) else None

    def _advance(self, edges: Edges) -> int:
        """Take in the markers of the next stretch, and give its length in rows. Zero if it is not ready."""
        if (rows := self._rows_ready(edges)) < self._least_rows:
            return 0
        while self._log.next_time < edges.time_of(edges.done + rows) and self._goes_on(edges):
            if lit := self._log.pop():
                edges.add(lit)
        # The markers may have ended within these rows, and then nothing is known about the rest.
        return rows if (rows := min(rows, self._rows_ready(edges))) >= self._least_rows else 0

    def _goes_on(self, edges: Edges) -> bool:
        return self._log.continues(edges.selection, self._log.next_time)

    def _another_begins(self, hop: Hop) -> bool:
        edges = self._edges
        return self._log.next_time <= hop.time and (
            not edges or (not self._goes_on(edges) and self._has_caught_up(edges))
        )

    def _signal_end(self) -> float:
        """The latest time of a stimulus whose signal is there at every lag."""
        return float(self._history.times[-1]) - (self._lag.cut.lag + self._lag.reach) * self._lag.step

    def _has_caught_up(self, edges: Edges) -> bool:
        return self._signal_end() >= (edges.selection.last_shown or -math.inf)

    def _rows_ready(self, edges: Edges) -> int:
        known = self._log.newest_time if self._goes_on(edges) else edges.selection.last_shown or edges.start
        return min(int(edges.row_at(min(known, self._signal_end()))) - edges.done, LONGEST_STRETCH)

    def _has_stopped(self, selection: Selection) -> bool:
        return self._edges is not None and self._has_caught_up(self._edges) and super()._has_stopped(selection)

    def _observe(self, hop: Hop, edges: Edges, rows: int) -> Observation:
        selection, lag, history = edges.selection, self._lag, self._history
        time, cut, earlier, self._open = edges.time_of(edges.done), lag.cut, edges.done, selection
        steps = np.arange(cut.lag - lag.reach - 2 * WHITENING_ORDER, cut.lag + lag.reach + 2 * rows - 1)
        wanted = time + steps * lag.step
        size, delay, taken = rows / ROW_RATE, hop.time - wanted[-1], edges.take(rows)
        items = tuple(compress(selection.items, edges.changing))
        changing = taken if len(items) == taken.shape[1] else taken[:, edges.changing]
        showing = CodeShowing(selection, time, items, cut, size, delay, None, changing, earlier)
        after = np.minimum(history.times.searchsorted(wanted), len(history.times) - 1)
        if not after[0] or (end := int(after[-1]) + 1) < self._window:
            return Observation(hop.time, hop.sample, None, {}, history.reason, stimulus=showing)
        before, later = history.times[after - 1], history.times[after]
        share = np.minimum((wanted - before) / np.maximum(later - before, 1e-9), 1)[:, None]
        samples = cut.sign * ((1 - share) * history.samples[after - 1] + share * history.samples[after])
        window = history.samples[end - self._window : end]
        covariance, cued = window.T @ window / len(window), None
        if self._training and selection.attended in selection.items:
            cued = taken[:, selection.items[selection.attended]]
        return Observation(
            hop.time, hop.sample, covariance[None], history.faults_before(end), None, cued, samples, showing
        )
