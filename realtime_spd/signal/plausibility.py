"""Telling EEG from the loud noise of a loose ground or reference, with no model to compare it with.

Size alone cannot do that, since a stream may be in raw counts. But electrodes on a head share their signal with their
neighbours, in many patterns of unequal size. Noise has at most one pattern, which is common to all electrodes.
"""

import numpy as np

from ..geometry import Array

SECONDS = 2.0
"""How much signal a verdict needs."""
ENOUGH_CHANNELS = 6
"""With fewer, the patterns say too little, and the spectrum is judged instead."""
_LOUD_MICROVOLTS, _LOUD_BAND = 20.0, (8.0, 30.0)
_PATTERN_BAND, _SLOW_BAND, _FAST_BAND = (2.0, 30.0), (4.0, 14.0), (25.0, 45.0)
# Both measures are near 1 in noise. On the public caps the patterns give 2.6 to 17, and the spectrum 1.9 to 130.
_LEAST_STRUCTURE, _LEAST_SLOPE = 2.0, 1.6
_LINE_BINS, _LINE_SHARE = 5, 0.78  # Brown noise has up to 0.68 of its power in so few bins, and a sine 0.85 or more.
_HANN_BANDWIDTH = 1.94  # So many neighbouring bins of the tapered spectrum are worth one independent bin.


class Spectra:
    """The Fourier coefficients of (samples, channels) in µV, scaled so that their squares add up to the power."""

    def __init__(self, microvolts: Array, rate: float) -> None:
        taper = np.hanning(len(microvolts) + 2)[1:-1]
        tapered = (microvolts - microvolts.mean(axis=0)) * taper[:, None]
        self._coefficients = np.fft.rfft(tapered, axis=0) * np.sqrt(2 / (len(taper) * (taper**2).sum()))
        self._hertz = np.fft.rfftfreq(len(microvolts), 1 / rate)

    @property
    def is_loud(self) -> bool:
        """A generator's test signal does not count, as it is one line on each channel."""
        size = np.median(np.linalg.norm(self._within(_LOUD_BAND), axis=0))
        return bool(size > _LOUD_MICROVOLTS) and self._line_share() < _LINE_SHARE

    def _line_share(self) -> float:
        off_mains = (self._hertz >= _SLOW_BAND[0]) & (np.abs(self._hertz - 50) > 2) & (np.abs(self._hertz - 60) > 2)
        power = np.sort(np.abs(self._coefficients[off_mains]) ** 2, axis=0)
        return float(np.median(power[-_LINE_BINS:].sum(axis=0) / (power.sum(axis=0) + 1e-300)))

    @property
    def likeness(self) -> float:
        """Over 1 if the signal has the shape of EEG, whatever its size."""
        if self._coefficients.shape[1] >= ENOUGH_CHANNELS:
            return self._structure() / _LEAST_STRUCTURE
        slow, fast = (np.abs(self._within(band)) ** 2 for band in (_SLOW_BAND, _FAST_BAND))
        if not (len(slow) and len(fast)):
            return np.inf  # The rate is too low to tell.
        return float(np.median(slow.mean(axis=0) / (fast.mean(axis=0) + 1e-300))) / _LEAST_SLOPE

    def _structure(self) -> float:
        """How unequal the patterns are, without the largest, as a multiple of what chance gives (John's test)."""
        bins = self._within(_PATTERN_BAND)
        for axis in (1, 0):  # Every frequency counts alike, and then every channel.
            bins = bins / (np.linalg.norm(bins, axis=axis, keepdims=True) + 1e-300)
        sizes = np.linalg.eigvalsh((bins.conj().T @ bins).real)[:-1]
        inequality = sizes.var() / (sizes.mean() ** 2 + 1e-300)
        return float(inequality * 2 * len(bins) / _HANN_BANDWIDTH / bins.shape[1])

    def _within(self, band: tuple[float, float]) -> Array:
        return self._coefficients[(self._hertz >= band[0]) & (self._hertz < band[1])]


def is_noise(microvolts: Array, rate: float) -> bool:
    """Whether two seconds or more of finite (samples, channels) are louder than EEG, and lack its shape."""
    spectra = Spectra(microvolts, rate)
    return spectra.is_loud and spectra.likeness < 1
