"""Cutting chunks of any size into hops."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .. import limits
from ..errors import UserError
from ..geometry import Array
from ..interface.settings import SignalSettings


@dataclass(frozen=True)
class Framing:
    """The window and the hop in samples."""

    rate: float
    window: int
    hop: int

    @classmethod
    def of(cls, signal: SignalSettings, rate: float) -> "Framing":
        limits.require_at_most(rate, limits.RATE_HZ, "The sampling rate in Hz", "Downsample first.")
        if not rate > 2 * (top := max(high for _, high in (signal.band, *(signal.bank or ())))):
            raise UserError(
                f"A rate of {rate:g} Hz is too low for EEG in a band up to {top:g} Hz: it must be over {2 * top:g} Hz."
            )
        hop = max(1, round(signal.hop * rate))
        limits.require_at_most(hop, limits.HOP_SAMPLES, "Samples in a hop", "Shorten signal.hop.")
        return cls(rate, max(hop, round(signal.window * rate)), hop)

    @property
    def hop_seconds(self) -> float:
        return self.hop / self.rate

    @property
    def window_seconds(self) -> float:
        return self.window / self.rate

    @property
    def span(self) -> float:
        """Seconds from a window's oldest sample to its newest."""
        return (self.window - 1) / self.rate

    def hops_in(self, seconds: float) -> int:
        return max(1, round(seconds / self.hop_seconds))


class HopBuffer:
    """Collects samples until a hop is full, so that nothing downstream can depend on chunking."""

    def __init__(self, hop: int, channels: int) -> None:
        self._samples = np.empty((hop, channels))
        self._times = np.empty(hop)
        self._filled = 0
        self.count = 0

    @property
    def needed(self) -> int:
        return len(self._times) - self._filled

    def discard(self) -> None:
        self._filled = 0

    def push(self, samples: Array, times: Array) -> Iterator[tuple[Array, Array]]:
        """Yield each completed hop. The arrays are reused, and the caller may write to them."""
        if len(times) == len(self._times) and not self._filled:  # As the service asks for them.
            self._samples[:], self._times[:] = samples, times
            self.count += len(times)
            yield self._samples, self._times
            return
        taken = 0
        while taken < len(times):
            size = min(self.needed, len(times) - taken)
            self._samples[self._filled : self._filled + size] = samples[taken : taken + size]
            self._times[self._filled : self._filled + size] = times[taken : taken + size]
            taken += size
            self.count += size
            self._filled = (self._filled + size) % len(self._times)
            if not self._filled:
                yield self._samples, self._times
