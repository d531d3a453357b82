"""The last seconds of filtered signal, so that stimuli may overlap and their markers may come late."""

import math
from collections import deque

import numpy as np

from ...geometry import Array
from ...signal.bandpass import Band, BandPass
from ...signal.clock import EvenClock
from ...signal.hops import Hop
from ...signal.observation import FILLING
from ...signal.setup import Setup

LATEST_FLASH = 10.0  # The signal is kept for this long, for markers that come late.
_CLOCK_MEMORY = 3.0


class SignalHistory:
    """`times` and `samples` hold no gap. `reason` says why anything earlier is gone."""

    def __init__(self, setup: Setup, band: Band) -> None:
        self._framing = framing = setup.framing
        self._filter = BandPass([band], framing, setup.channels)
        self._clock = EvenClock(framing, _CLOCK_MEMORY)
        hops = framing.hops_in(LATEST_FLASH + framing.window_seconds) + 1
        self._kept = hops * framing.hop
        self._samples, self._times = np.empty((2 * self._kept, setup.channels)), np.empty(2 * self._kept)
        self._faults: deque[dict[int, str]] = deque(maxlen=2 * hops)
        self.empty(FILLING)

    @property
    def times(self) -> Array:
        return self._times[: self._filled]

    @property
    def samples(self) -> Array:
        return self._samples[: self._filled]

    def faults_before(self, end: int) -> dict[int, str]:
        """The channels that cannot be trusted in a window that ends at this row."""
        return self._faults[-1 - (self._filled - end) // self._framing.hop]

    def empty(self, reason: str) -> None:
        self._filter.reset()
        self._clock.reset()
        self._filled, self.reason = 0, reason

    def push(self, hop: Hop) -> None:
        if self._filled == len(self._times):
            self._samples[: self._kept] = self._samples[self._kept :]
            self._times[: self._kept] = self._times[self._kept :]
            self._filled = self._kept
            self.reason = "gap: the stimulus's marker came too late, or is on another clock"
        rows = slice(self._filled, self._filled + len(hop.times))
        self._samples[rows] = self._filter.push(hop.samples)[0]
        times = hop.times if math.isfinite(sum(hop.times.tolist())) else np.full(len(hop.times), hop.time)
        # A search needs the times in order, even while the clock is settling.
        np.maximum.accumulate(self._clock.push(times), out=self._times[rows])
        if self._filled and self._times[self._filled] < self._times[self._filled - 1]:
            np.maximum(self._times[rows], self._times[self._filled - 1], out=self._times[rows])
        self._filled = rows.stop
        self._faults.append(hop.faults)
