"""The causal band-pass filters."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import signal

from ..geometry import Array
from .framing import Framing

_NOTCH_WIDTH_HZ = 2.0
_butterworth = lru_cache(signal.butter)  # Cross-validation designs the same filters again and again.


class Band(NamedTuple):
    low: float
    high: float
    order: int
    notches: tuple[float, ...] = ()

    def sections(self, rate: float) -> Array:
        passed = _butterworth(self.order, (self.low, self.high), "bandpass", fs=rate, output="sos")
        notches = (signal.iirnotch(hertz, hertz / _NOTCH_WIDTH_HZ, rate) for hertz in self.notches if hertz < rate / 2)
        return np.vstack([passed, *(np.r_[each] for each in notches)])


@lru_cache
def ringing_seconds(band: Band, rate: float, faded: float) -> float:
    slowest_pole = max(np.abs(np.roots(section[3:])).max() for section in band.sections(rate))
    return float(np.log(faded) / np.log(slowest_pole) / rate)


class BandPass:
    """Butterworth filters with carried state, for whole hops. With `difference`, the first one also differentiates.

    The filters are linear, so one fixed matrix takes (hop, states) to (outputs, next states). That is one
    product a hop for all bands, where a call to `sosfilt` would cost more than the rest of a small decision.
    """

    def __init__(self, bands: Sequence[Band], framing: Framing, channels: int, difference: bool = False) -> None:
        filters = [band.sections(framing.rate) for band in bands]
        if difference:
            filters[0] = np.vstack([filters[0], [1, -1, 0, 1, 0, 0]])
        first = hop = framing.hop
        size = hop + 2 * sum(map(len, filters))
        basis, outputs, states = np.eye(size), [], []
        for sections in filters:
            own = basis[first : (first := first + 2 * len(sections))].reshape(-1, 2, size)
            output, state = signal.sosfilt(sections, basis[:hop], axis=0, zi=own)
            outputs.append(output)
            states.append(state.reshape(-1, size))
        self._step = np.vstack([*outputs, *states])
        self._input = np.zeros((size, channels))
        self._result = np.zeros((len(self._step), channels))
        self._new, self._state = self._input[:hop], self._input[hop:]
        self._next_state = self._result[len(bands) * hop :]
        self._outputs = self._result[: len(bands) * hop].reshape(len(bands), hop, channels)
        self._offset: Array | None = None

    def reset(self) -> None:
        self._offset = None
        self._input[:] = 0

    def push(self, hop: Array) -> Array:
        """(bands, hop, channels), valid until the next call."""
        if self._offset is None:
            # As if the first sample had always been there, so a large offset does not ring.
            self._offset = np.tile(hop[0], (len(hop), 1))  # Subtracting a whole hop is quicker than broadcasting.
        np.subtract(hop, self._offset, out=self._new)
        self._step.dot(self._input, out=self._result)
        self._state[:] = self._next_state
        return self._outputs
