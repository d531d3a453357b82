"""An epoch after each flash."""

from collections.abc import Iterator

import numpy as np

from ...geometry import Array
from ...signal.eeg.flashes import FLASH
from ...signal.hops import Hop
from ...signal.observation import Observation
from ...signal.setup import Setup
from ..selection.decoder import cropped
from ..selection.extractor import LockedExtractor, Showing
from ..selection.lag import LagBelief
from ..selection.rules import Rules

EPOCH_BINS = 48
LAG_REACH = 10
RULES = Rules(
    FLASH, repeats_within=0.055, quiet_after=2.5, lag_reach=LAG_REACH, lag_wander=0.7, lag_jumps=0.05, needs_turns=True
)


def averaging_matrix(rows: int, bins: int) -> Array:
    """(bins, rows): the means of equal stretches, which need not hold a whole number of rows."""
    edges = np.linspace(0, rows, bins + 1)[:, None]
    covered = np.clip(edges - np.arange(rows), 0, 1)
    return np.diff(covered, axis=0) * (bins / rows)


class FlashEpochs(LockedExtractor):
    """An epoch is averaged into a fixed number of bins, whatever the rate. One bin is one step of lag."""

    def __init__(self, setup: Setup, lag: LagBelief) -> None:
        super().__init__(setup, RULES, setup.bands[0], lag)
        selection, bins = setup.settings.selection, EPOCH_BINS
        self.pace = selection.flash + selection.gap
        self._rate, self._start = setup.rate, setup.settings.training.start
        self._rows = round(setup.framing.window * (1 + 2 * lag.reach / bins))
        self._bins = averaging_matrix(self._rows, bins + 2 * lag.reach)

    def _observations(self, hop: Hop) -> Iterator[Observation]:
        times, half_sample = self._history.times, 0.5 / self._rate
        while (time := self._log.next_time) < hop.time:
            going_on = self._open and self._log.continues(self._open, time)
            if self._open and not going_on:
                yield from self._stop(hop)
            cut = self._lag.cut
            onset = time + self._start + (cut.lag - self._lag.reach) * self._lag.step
            if (first := int(times.searchsorted(onset - half_sample))) + self._rows > len(times):
                return
            if (lit := self._log.pop()) is None or (not lit.items and lit.label is None):
                continue
            self._open = lit.selection
            delay = hop.time - onset - self._rows / self._rate
            showing = Showing(lit.selection, time, lit.items, cut, 1.0, delay, self._log.label_of(lit))
            if onset < times[0] - half_sample:
                yield Observation(hop.time, hop.sample, None, {}, self._history.reason, stimulus=showing)
                continue
            epoch = cut.sign * self._bins.dot(self._history.samples[first : first + self._rows])
            middle, faults = cropped(epoch, self._lag.reach), self._history.faults_before(first + self._rows)
            covariance = middle.T @ middle / len(middle)
            yield Observation(hop.time, hop.sample, covariance[None], faults, samples=epoch, stimulus=showing)
