"""Flicker lines: how strongly a window follows a sine at each target's frequency."""

import numpy as np
from scipy.linalg import lapack

from ...geometry import Array
from ...signal.covariance import SlidingProduct
from ...signal.hops import Hop
from ...signal.observation import Observation
from ...signal.setup import Setup
from ..sustained.covariances import BandCovariances
from .background import BACKGROUND_STRIDE, Background
from .rhythms import Rhythms

CONTRAST, LINE, TRUST, STEADY = range(4)


_LINE_LOADING = 1e-4
_DEPENDENT_LOADINGS = 4.0  # A channel with less of its own than this many loadings depends on the others.


class FlickerLines(BandCovariances):
    """Adds `features` (4, targets, harmonics): each line's contrast with the background, the line itself, and what
    `Rhythms` makes of it. `samples` are the channels' Fourier coefficients, in a real and an imaginary row for each of
    the background's frequencies.

    A line is the window's canonical correlation with a sine and cosine, so units, gains and montage cancel.
    The broad band is differentiated, which flattens the spectrum under the lines.
    """

    def __init__(self, setup: Setup, background: Background, rhythms: Rhythms) -> None:
        super().__init__(setup, difference=True)
        self._background, self._rhythms = background, rhythms
        self._loading = 1 + _LINE_LOADING * np.eye(setup.channels)
        self._least_own_share = _DEPENDENT_LOADINGS * _LINE_LOADING
        self._factor = self._loaded = np.eye(setup.channels)
        turns = 2j * np.pi * self._background.frequencies.ravel() / setup.rate
        self._hop_waves = np.exp(np.arange(setup.framing.hop)[:, None] * turns)
        self._advance, self._phases = np.exp(setup.framing.hop * turns), np.ones(len(turns), complex)
        self._products = SlidingProduct(setup.framing, (setup.channels, 2 * len(turns)))
        self._stride, self._hops = setup.framing.hops_in(BACKGROUND_STRIDE), 0

    def _observe(self, hop: Hop, filtered: Array) -> Observation:
        observation = super()._observe(hop, filtered)
        products = self._products.push(filtered[0], (self._hop_waves * self._phases).view(float))
        self._phases *= self._advance
        if observation.matrices is not None and products is not None:
            observation.features = self._features(observation.matrices[0], products, hop.faults)
            observation.samples = products.T
        return observation

    def _features(self, covariance: Array, products: Array, faults: dict[int, str]) -> Array:
        """Zero where nothing could be measured."""
        features = np.zeros((4, *self._background.frequencies.shape[:2]))
        loaded, scale = covariance * self._loading, 2.0
        if faults:
            good = np.delete(np.arange(len(loaded)), list(faults))
            if not len(good):
                return features
            # Chance correlations grow with the number of channels, and the background was measured with all.
            loaded, products, scale = loaded[np.ix_(good, good)], products[good], scale * len(loaded) / len(good)
        self._factor, solved, failed = lapack.dposv(loaded, products)
        self._loaded = loaded
        if failed:
            return features
        power = np.add.reduce(solved * products)
        lines = np.sqrt(np.abs(power[::2] + power[1::2]) * scale).reshape(self._background.frequencies.shape)
        contrasts = self._background.contrasts(lines, self._independent_channels)
        features[CONTRAST], features[LINE] = contrasts, lines[..., 0]
        rhythms = self._rhythms
        if self._hops % self._stride == 0:
            rhythms.watch(contrasts, features[LINE], self._wander(solved * scale, products, features[LINE]))
        self._hops += 1
        above = contrasts - rhythms.floor
        np.minimum(above, above * rhythms.trust, out=features[CONTRAST])
        features[TRUST], features[STEADY] = rhythms.trust, rhythms.steady
        return features

    def _wander(self, solved: Array, products: Array, lines: Array) -> Array:
        """The power of each line's changes of phase within the window, through the line's own spatial filter.

        A change of amplitude, as when a look begins, puts conjugate coefficients on the two nearest neighbours.
        What is left of their difference comes from the phase.
        """
        shape = (len(solved), *self._background.frequencies.shape)
        filters, coefficients = (np.ascontiguousarray(each).view(complex).reshape(shape) for each in (solved, products))
        below, above = ((filters[..., 0].conj() * coefficients[..., at]).sum(axis=0) for at in (1, shape[-1] // 2 + 1))
        return np.abs(above - below.conj()) ** 2 / (2 * lines**2 + 1e-30)

    def _independent_channels(self) -> int:
        """In the last window. One that is bridged, or the sum of the others, has little but its loading left."""
        return int(np.count_nonzero(self._factor.diagonal() ** 2 > self._least_own_share * self._loaded.diagonal()))

    def _empty(self, reason: str) -> None:
        super()._empty(reason)
        self._products.reset()
        self._hops = 0
