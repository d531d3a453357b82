"""The causal band-pass filter."""

import numpy as np
from scipy import signal

from ..data.settings import SignalSettings
from ..geometry import Array
from .framing import Framing


class BandPass:
    """A Butterworth filter with carried state, for whole hops.

    The filter is linear, so one fixed matrix takes (hop, state) to (output, next state). That is one
    product a hop, where a call to `sosfilt` would cost more than the rest of a small decision.
    """

    def __init__(self, settings: SignalSettings, framing: Framing, channels: int) -> None:
        sections = signal.butter(settings.filter_order, settings.band, "bandpass", fs=framing.rate, output="sos")
        self._hop = hop = framing.hop
        size = hop + 2 * len(sections)
        basis = np.eye(size)
        output, state = signal.sosfilt(sections, basis[:hop], axis=0, zi=basis[hop:].reshape(-1, 2, size))
        self._step = np.vstack([output, state.reshape(-1, size)])
        self._input = np.zeros((size, channels))
        self._offset: Array | None = None

    def reset(self) -> None:
        self._offset = None
        self._input[:] = 0

    def push(self, hop: Array) -> Array:
        if self._offset is None:
            # As if the first sample had always been there, so a large offset does not ring.
            self._offset = hop[0].copy()
        np.subtract(hop, self._offset, out=self._input[: self._hop])
        result = self._step @ self._input
        self._input[self._hop :] = result[self._hop :]
        return result[: self._hop]
