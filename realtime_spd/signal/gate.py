"""Whether an observation can be decoded, and with which channels."""

import math

import numpy as np
from msgspec import Struct

from ..geometry import Array
from ..geometry.logarithm import WindowLogarithm
from ..interface.settings import QualitySettings
from .covariance import shrink
from .faults import SILENCE, power_faults
from .reference import Reference
from .setup import Setup

_FLAT_RATIO = 0.01
_USUAL_SPREAD = 1.5  # Clean windows lie within this multiple of their median distance.
_SUSPECT_POWER = 5.0  # A whitened channel this strong may be loose.
_LOOSE_SHARE = 0.5  # The share of `noisy_ratio` allowed for power that no other channel explains.
_LOGARITHM_ORDER = 3
_LOGARITHM_PRODUCTS_FROM = 20


class Measured(Struct):
    """Each band as the decoder sees it: shrunk and repaired, then whitened, then its logarithm."""

    matrices: Array
    whitened: Array
    logarithms: Array
    distance: float


class Assessment(Struct):
    """`measured` is None if too many channels are bad; otherwise `usable` is the artifact gate's verdict."""

    faults: dict[int, str]
    measured: Measured | None = None
    usable: bool = False


def most_bad_channels(settings: QualitySettings, channels: int) -> int:
    return int(settings.max_bad_share * channels)


class QualityGate:
    """Judges the broad band alone: in a narrow one, a strong response would look like an artifact.

    All tests are ratios to the reference, so none depends on units. Keeps no state between observations.
    """

    def __init__(self, setup: Setup, typical_distance: float) -> None:
        quality = setup.settings.quality
        self._logarithm = WindowLogarithm(setup.channels, _LOGARITHM_ORDER, _LOGARITHM_PRODUCTS_FROM)
        self._shrinkage = setup.settings.signal.shrinkage
        self._noisy_ratio = quality.noisy_ratio
        self._harmless_range = min(quality.noisy_ratio, 1 / _FLAT_RATIO)
        self.most_bad = most_bad_channels(quality, setup.channels)
        # Beyond the usual spread, allow a change of exp(gate) in power in every direction.
        self.limit = math.hypot(_USUAL_SPREAD * typical_distance, quality.gate * math.sqrt(setup.channels))

    def assess(self, matrices: Array, faults: dict[int, str], reference: Reference) -> Assessment:
        ratios = (matrices[0].diagonal() / reference.power).tolist()
        if faults or not SILENCE < max(ratios) < self._harmless_range * min(ratios):
            faults = power_faults(ratios, faults, _FLAT_RATIO, self._noisy_ratio) | faults
        if len(faults) > self.most_bad:
            return Assessment(faults)
        repaired = self._repair(matrices, faults, reference)
        whitened = reference.whiten(repaired)
        suspect = max(whitened[0].diagonal().tolist()) > _SUSPECT_POWER
        if suspect and (loose := self._loose_channels(repaired[0], reference)):
            faults = dict.fromkeys(loose, "noisy") | faults
            if len(faults) > self.most_bad:
                return Assessment(faults)
            repaired = self._repair(matrices, faults, reference)
            whitened = reference.whiten(repaired)
        logarithms = self._logarithm(whitened)
        broad = logarithms[0].ravel()
        distance = math.sqrt(broad.dot(broad))
        return Assessment(faults, Measured(repaired, whitened, logarithms, distance), distance <= self.limit)

    def _repair(self, matrices: Array, faults: dict[int, str], reference: Reference) -> Array:
        if not faults:
            return shrink(matrices, self._shrinkage)
        good_power = np.delete(matrices.diagonal(axis1=1, axis2=2), list(faults), axis=1).mean(axis=1)
        return reference.rebuild(shrink(matrices, self._shrinkage, good_power), faults)

    def _loose_channels(self, covariance: Array, reference: Reference) -> list[int]:
        """Channels that gained signal of their own. On a dense cap this shows long before their power does."""
        growth = 1 / (np.linalg.inv(covariance).diagonal() * reference.unexplained_power)
        return np.flatnonzero(growth > self._noisy_ratio * _LOOSE_SHARE * np.median(growth)).tolist()
