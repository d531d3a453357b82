"""A sliding covariance for each band."""

from ...geometry import Array
from ...signal.bandpass import BandPass
from ...signal.covariance import SlidingProduct
from ...signal.hops import Hop
from ...signal.observation import FILLING, Extractor, Observation, gap_reason
from ...signal.setup import Setup


class BandCovariances(Extractor):
    """One observation a hop. No window spans a hole."""

    def __init__(self, setup: Setup, difference: bool = False) -> None:
        self.pace = setup.framing.hop_seconds
        self._filter = BandPass(setup.bands, setup.framing, setup.channels, difference)
        self._covariances = SlidingProduct(setup.framing, (len(setup.bands), setup.channels, setup.channels))
        self._reason = FILLING

    def restart(self) -> None:
        self._empty(FILLING)

    def push(self, hop: Hop) -> list[Observation]:
        if hop.jump:
            self._empty(gap_reason(hop.jump))
            return [Observation(hop.time, hop.sample, None, hop.faults, self._reason)]
        return [self._observe(hop, self._filter.push(hop.samples))]

    def _observe(self, hop: Hop, filtered: Array) -> Observation:
        matrices = self._covariances.push(filtered, filtered)
        return Observation(hop.time, hop.sample, matrices, hop.faults, self._reason if matrices is None else None)

    def _empty(self, reason: str) -> None:
        self._filter.reset()
        self._covariances.reset()
        self._reason = reason
