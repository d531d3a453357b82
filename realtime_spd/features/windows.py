"""From chunks to windows: the part of the data path that needs no model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..data.errors import UserError
from ..data.settings import DecodingSettings
from ..data.stream import Chunk
from ..geometry import Array
from ..signal.bandpass import BandPass
from ..signal.contacts import ContactWatch
from ..signal.framing import Framing, HopBuffer
from ..signal.gaps import GapDetector
from .covariance import SlidingCovariance

_FILLING = "filling: the first window is not full yet"


@dataclass(slots=True)
class Window:
    """`covariance` is None while the window fills, and `reason` then says since when."""

    time: float
    sample: int
    covariance: Array | None
    faults: dict[int, str]
    reason: str | None = None


class WindowStream:
    def __init__(self, settings: DecodingSettings, rate: float, channels: int) -> None:
        self.framing = Framing.of(settings.signal, rate)
        self.buffer = HopBuffer(self.framing.hop, channels)
        self._channels = channels
        self._gaps = GapDetector(self.framing, settings.quality.gap)
        self._contacts = ContactWatch(self.framing, channels)
        self._filter = BandPass(settings.signal, self.framing, channels)
        self._covariance = SlidingCovariance(self.framing, channels)
        self._reason = _FILLING
        self._time = 0.0

    def restart(self) -> None:
        """The next sample does not follow the last one."""
        self.buffer.discard()
        self._gaps.reset()
        self._contacts = ContactWatch(self.framing, self._channels)
        self._empty(_FILLING)

    def _empty(self, reason: str) -> None:
        self._filter.reset()
        self._covariance.reset()
        self._reason = reason

    def push(self, chunk: Chunk) -> Iterator[Window]:
        samples, times = np.asarray(chunk.samples), np.asarray(chunk.times)
        if times.ndim != 1 or (samples.shape != (len(times), self._channels) and samples.size + times.size):
            raise UserError(
                f"A chunk needs samples of shape (n, {self._channels}) and times of shape (n,); "
                f"got {samples.shape} and {times.shape}."
            )
        for hop, hop_times in self.buffer.push(samples, times):
            newest = float(hop_times[-1])
            self._time = newest if math.isfinite(newest) else self._time + self.framing.hop_seconds
            faults = self._contacts.push(hop)
            covariance = None
            if jump := self._gaps.push(hop_times):
                self._empty(f"gap: the timestamps jumped by {jump:.2f} s")
            else:
                covariance = self._covariance.push(self._filter.push(hop))
            reason = self._reason if covariance is None else None
            yield Window(self._time, self.buffer.count, covariance, faults, reason)
