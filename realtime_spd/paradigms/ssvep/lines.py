"""Flicker lines: how strongly a window follows a sine at each target's frequency."""

import numpy as np
from scipy.linalg import lapack

from ...config.constants import Constants
from ...geometry import Array
from ...signal.covariance import SlidingProduct
from ...signal.hops import Hop
from ...signal.observation import Observation
from ...signal.setup import Setup
from ..sustained.covariances import BandCovariances
from .background import Background


class LineConstants(Constants, frozen=True):
    line_loading: float = 1e-4
    dependent_loadings: float = 4.0  # A channel with less of its own than this many loadings depends on the others.


class FlickerLines(BandCovariances):
    """Adds `features` (2, targets, harmonics): each line's contrast with the background, and the line itself.

    A line is the window's canonical correlation with a sine and cosine, so units, gains and montage cancel.
    The broad band is differentiated, which flattens the spectrum under the lines.
    """

    def __init__(self, setup: Setup, background: Background) -> None:
        super().__init__(setup, difference=True)
        self._background, constants = background, setup.constants(LineConstants)
        self._loading = 1 + constants.line_loading * np.eye(setup.channels)
        self._least_own_share = constants.dependent_loadings * constants.line_loading
        self._factor = self._loaded = np.eye(setup.channels)
        turns = 2j * np.pi * self._background.frequencies.ravel() / setup.rate
        self._hop_waves = np.exp(np.arange(setup.framing.hop)[:, None] * turns)
        self._advance, self._phases = np.exp(setup.framing.hop * turns), np.ones(len(turns), complex)
        self._products = SlidingProduct(setup.framing, (setup.channels, 2 * len(turns)))

    def _observe(self, hop: Hop, filtered: Array) -> Observation:
        observation = super()._observe(hop, filtered)
        products = self._products.push(filtered[0], (self._hop_waves * self._phases).view(float))
        self._phases *= self._advance
        if observation.matrices is not None and products is not None:
            lines = self._lines(observation.matrices[0], products, hop.faults)
            observation.features = self._background.features(lines, self._independent_channels)
        return observation

    def _lines(self, covariance: Array, products: Array, faults: dict[int, str]) -> Array | None:
        loaded, scale = covariance * self._loading, 2.0
        if faults:
            good = np.delete(np.arange(len(loaded)), list(faults))
            if not len(good):
                return None
            # Chance correlations grow with the number of channels, and the background was measured with all.
            loaded, products, scale = loaded[np.ix_(good, good)], products[good], scale * len(loaded) / len(good)
        self._factor, solved, failed = lapack.dposv(loaded, products)
        self._loaded = loaded
        if failed:
            return None
        power = np.add.reduce(solved * products)
        return np.sqrt(np.abs(power[::2] + power[1::2]) * scale)

    def _independent_channels(self) -> int:
        """In the last window. One that is bridged, or the sum of the others, has little but its loading left."""
        return int(np.count_nonzero(self._factor.diagonal() ** 2 > self._least_own_share * self._loaded.diagonal()))

    def _empty(self, reason: str) -> None:
        super()._empty(reason)
        self._products.reset()
