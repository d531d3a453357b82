"""An epoch after each flash."""

import math
from collections import deque

import numpy as np

from ...config.constants import Constants
from ...eeg.flashes import Flash, FlashLog
from ...eeg.stream import Marker
from ...eeg.trials import labels_by_marker
from ...geometry import Array
from ...signal.bandpass import BandPass
from ...signal.hops import Hop
from ...signal.observation import FILLING, Extractor, Observation, gap_reason
from ...signal.setup import Setup

_MOST_WAITING_FLASHES = 20_000


class EpochConstants(Constants, frozen=True):
    epoch_bins: int = 48
    latest_flash: float = 10.0


def averaging_matrix(rows: int, bins: int) -> Array:
    """(bins, rows): the means of equal stretches, which need not hold a whole number of rows."""
    edges = np.linspace(0, rows, bins + 1)[:, None]
    covered = np.clip(edges - np.arange(rows), 0, 1)
    return np.diff(covered, axis=0) * (bins / rows)


class FlashEpochs(Extractor):
    """Keeps the last seconds of filtered signal, so that epochs may overlap and markers may come late.

    An epoch is averaged into a fixed number of bins, whatever the rate.
    """

    def __init__(self, setup: Setup) -> None:
        framing, selection = setup.framing, setup.settings.selection
        self.pace = selection.flash + selection.gap
        self._framing, self._delay = framing, setup.settings.training.start
        self._filter = BandPass(setup.bands[:1], framing, setup.channels)
        self._flashes = FlashLog(labels_by_marker(setup.class_markers), _MOST_WAITING_FLASHES)
        self._bins = averaging_matrix(framing.window, setup.constants(EpochConstants).epoch_bins)
        hops = framing.hops_in(setup.constants(EpochConstants).latest_flash + framing.window_seconds) + 1
        self._kept = hops * framing.hop
        self._samples = np.empty((2 * self._kept, setup.channels))
        self._times = np.empty(2 * self._kept)
        self._faults: deque[dict[int, str]] = deque(maxlen=2 * hops)
        self._filled = 0
        self._reason = FILLING

    def mark(self, marker: Marker) -> None:
        self._flashes.mark(marker)

    def restart(self) -> None:
        self._empty(FILLING)

    def push(self, hop: Hop) -> list[Observation]:
        if hop.jump:
            self._empty(gap_reason(hop.jump))
            if hop.jump < 0:
                self._flashes.clear()  # The old clock's times will come round again, with other signal.
            return []
        self._keep(hop)
        observations = []
        while (onset := self._flashes.next_time + self._delay) < hop.time:
            half_sample = 0.5 / self._framing.rate
            first = int(self._times[: self._filled].searchsorted(onset - half_sample))
            if first + self._framing.window > self._filled:
                break
            lost = onset < self._times[0] - half_sample
            observations.append(self._observe(hop, self._flashes.pop(), None if lost else first))
        return observations

    def _observe(self, hop: Hop, flash: Flash, first: int | None) -> Observation:
        if first is None:
            return Observation(hop.time, hop.sample, None, {}, self._reason, flash=flash)
        end = first + self._framing.window
        epoch = self._bins @ self._samples[first:end]
        faults = self._faults[-1 - (self._filled - end) // self._framing.hop]
        covariance = epoch.T @ epoch / len(epoch)
        return Observation(hop.time, hop.sample, covariance[None], faults, samples=epoch, flash=flash)

    def _keep(self, hop: Hop) -> None:
        if self._filled == len(self._times):
            self._samples[: self._kept], self._times[: self._kept] = (
                self._samples[self._kept :],
                self._times[self._kept :],
            )
            self._filled = self._kept
            self._reason = "gap: the flash's marker came too late, or is on another clock"
        rows = slice(self._filled, self._filled + len(hop.times))
        self._samples[rows] = self._filter.push(hop.samples)[0]
        # Real timestamps jitter, and a search needs them in order.
        times = hop.times if math.isfinite(hop.times.sum()) else np.full(len(hop.times), hop.time)
        np.maximum.accumulate(times, out=self._times[rows])
        if self._filled and self._times[self._filled] < self._times[self._filled - 1]:
            np.maximum(self._times[rows], self._times[self._filled - 1], out=self._times[rows])
        self._filled = rows.stop
        self._faults.append(hop.faults)

    def _empty(self, reason: str) -> None:
        self._filter.reset()
        self._filled = 0
        self._reason = reason
