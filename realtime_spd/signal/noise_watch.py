"""Keeping lasting noise from being decoded, and from becoming the reference."""

import math
from collections.abc import Callable, Collection

import numpy as np

from ..geometry import Array, distance
from .plausibility import ENOUGH_CHANNELS, SECONDS, Spectra

_STRIDE = 0.5
_MEMORY = 0.3  # The share that each verdict has in the running one.
_SUREST = 2.0  # No one verdict counts for more.
_CLEARS_AT = 1.3  # Higher than it begins, so that chance never ends it.
_LOUDER = 2.0  # Times the amplitude of a trained reference.
_SAME_SHAPE = 0.5  # A change of gain stays within this share of the gate's limit, once its size is taken out.


def level_of(matrices: Array, reference: Array) -> float:
    """The broad band's amplitude as a multiple of the reference's."""
    return math.sqrt(np.median(matrices[0].diagonal() / reference[0].diagonal()))


class NoiseWatch:
    """Says whether the signal is `swamped`: loud, and without the shape of EEG. It costs too much to ask without cause.

    `recent` gives the last seconds of unfiltered samples.
    """

    def __init__(self, recent: Callable[[], Array], rate: float, pace: float, gate_limit: float) -> None:
        self._recent, self._rate, self._stride = recent, rate, max(1, round(_STRIDE / pace))
        self._same_shape = _SAME_SHAPE * gate_limit
        self._asked = 0
        self._likeness: float | None = None
        self.swamped = False

    def judge(self, matrices: Array, bad_channels: Collection[int], trusted: Array | None) -> None:
        """`trusted` is the reference, if that is known to come from EEG."""
        self._asked += 1
        level = None if trusted is None else level_of(matrices, trusted)
        if level is not None and level < _LOUDER:
            self._likeness, self.swamped = None, False
        elif (self._asked - 1) % self._stride == 0 and len(samples := self._recent()) > self._rate * SECONDS / 4:
            spectra = Spectra(np.delete(samples, list(bad_channels), axis=1), self._rate)
            if trusted is None or level is None:
                likeness = spectra.likeness if spectra.is_loud else None
            else:
                likeness = self._against(
                    trusted[0] * level**2, matrices[0], spectra, len(matrices[0]) - len(bad_channels)
                )
            likeness = likeness and min(likeness, _SUREST)
            before = likeness if self._likeness is None else self._likeness
            self._likeness = None if likeness is None or before is None else before + _MEMORY * (likeness - before)
            self.swamped = self._likeness is not None and self._likeness < (_CLEARS_AT if self.swamped else 1)

    def _against(self, resized: Array, covariance: Array, spectra: Spectra, channels: int) -> float:
        """With few channels the signal alone says little, so it must also have kept the reference's shape."""
        kept = self._same_shape / max(float(distance(covariance, resized)), 1e-9)
        return spectra.likeness if channels >= ENOUGH_CHANNELS else min(2 * kept, spectra.likeness)
