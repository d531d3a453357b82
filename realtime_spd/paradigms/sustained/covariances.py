"""A sliding covariance for each band."""

import numpy as np

from ...geometry import Array
from ...signal.bandpass import BandPass
from ...signal.covariance import SlidingProduct
from ...signal.hops import Hop
from ...signal.observation import FILLING, Extractor, Observation, gap_reason
from ...signal.setup import Setup


class BandCovariances(Extractor):
    """One observation a hop. No window spans a hole. A classifier that takes windows gets them as `samples`."""

    def __init__(self, setup: Setup, difference: bool = False) -> None:
        self.pace = setup.framing.hop_seconds
        self._filter = BandPass(setup.bands, setup.framing, setup.channels, difference)
        self._covariances = SlidingProduct(setup.framing, (len(setup.bands), setup.channels, setup.channels))
        self._reason = FILLING
        self._window = np.zeros((setup.framing.window, setup.channels)) if setup.takes_windows else None

    def restart(self) -> None:
        self._empty(FILLING)

    def push(self, hop: Hop) -> list[Observation]:
        if hop.jump:
            self._empty(gap_reason(hop.jump))
            return [Observation(hop.time, hop.sample, None, hop.faults, self._reason)]
        return [self._observe(hop, self._filter.push(hop.samples))]

    def _observe(self, hop: Hop, filtered: Array) -> Observation:
        matrices = self._covariances.push(filtered, filtered)
        if self._window is not None:
            self._window = np.concatenate([self._window[len(hop.samples) :], filtered[0]])
        reason = self._reason if matrices is None else None
        return Observation(hop.time, hop.sample, matrices, hop.faults, reason, samples=self._window)

    def _empty(self, reason: str) -> None:
        self._filter.reset()
        self._covariances.reset()
        self._reason = reason
