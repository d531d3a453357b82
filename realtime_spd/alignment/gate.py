"""Whether a window can be decoded, and with which channels."""

import math
from dataclasses import dataclass

import numpy as np

from ..data.settings import DecodingSettings, QualitySettings
from ..features.covariance import shrink
from ..geometry import Array
from ..geometry.logarithm import window_logarithm
from .reference import Reference

_FLAT_RATIO = 0.01
_USUAL_SPREAD = 1.5  # Clean windows lie within this multiple of their median distance.
_SUSPECT_WHITENED_POWER = 5.0
_SILENCE = 1e-60


@dataclass(slots=True)
class Measured:
    """A window as the decoder sees it: shrunk and repaired, then whitened, then its logarithm."""

    covariance: Array
    whitened: Array
    logarithm: Array
    distance: float


@dataclass(slots=True)
class Assessment:
    """`measured` is None if too many channels are bad; otherwise `usable` is the artifact gate's verdict."""

    faults: dict[int, str]
    measured: Measured | None = None
    usable: bool = False


def most_bad_channels(settings: QualitySettings, channels: int) -> int:
    return int(settings.max_bad_share * channels)


class QualityGate:
    """All tests are ratios to the reference, so none depends on units. Keeps no state between windows."""

    def __init__(self, settings: DecodingSettings, channels: int, typical_distance: float) -> None:
        self._shrinkage = settings.signal.shrinkage
        self._noisy_ratio = settings.quality.noisy_ratio
        self.most_bad = most_bad_channels(settings.quality, channels)
        # Beyond the usual spread, allow a change of exp(gate) in power in every direction.
        self.limit = math.hypot(_USUAL_SPREAD * typical_distance, settings.quality.gate * math.sqrt(channels))

    def assess(self, covariance: Array, faults: dict[int, str], reference: Reference) -> Assessment:
        power = covariance.diagonal()
        ratios = (power / reference.power).tolist()
        if faults or not _SILENCE < max(ratios) < min(self._noisy_ratio, 1 / _FLAT_RATIO) * min(ratios):
            faults = self._with_power_outliers(faults, ratios)
        if len(faults) > self.most_bad:
            return Assessment(faults)
        repaired = self._repair(covariance, faults, reference)
        whitened = reference.whiten(repaired)
        suspect = whitened.diagonal().max() > _SUSPECT_WHITENED_POWER
        if suspect and (loose := self._loose_channels(repaired, reference)):
            faults = dict.fromkeys(loose, "noisy") | faults
            if len(faults) > self.most_bad:
                return Assessment(faults)
            repaired = self._repair(covariance, faults, reference)
            whitened = reference.whiten(repaired)
        logarithm = window_logarithm(whitened)
        distance = math.sqrt(np.vdot(logarithm, logarithm))
        return Assessment(faults, Measured(repaired, whitened, logarithm, distance), distance <= self.limit)

    def _repair(self, covariance: Array, faults: dict[int, str], reference: Reference) -> Array:
        if not faults:
            return shrink(covariance, self._shrinkage, covariance.trace() / len(covariance))
        good_power = np.delete(covariance.diagonal(), list(faults)).mean()
        return reference.rebuild(shrink(covariance, self._shrinkage, good_power), faults)

    def _with_power_outliers(self, faults: dict[int, str], ratios: list[float]) -> dict[int, str]:
        """Add the channels whose power changed far more, or less, than the others'."""
        others = sorted(ratio for channel, ratio in enumerate(ratios) if channel not in faults)
        level = others[(len(others) - 1) // 2] if others else 0.0
        outliers = {
            channel: "noisy" if ratio > max(level, _SILENCE) else "flat"
            for channel, ratio in enumerate(ratios)
            if not max(_FLAT_RATIO * level, _SILENCE) < ratio < self._noisy_ratio * level
        }
        return outliers | faults

    def _loose_channels(self, covariance: Array, reference: Reference) -> list[int]:
        """Channels that gained signal of their own. On a dense cap this shows long before their power does."""
        growth = 1 / (np.linalg.inv(covariance).diagonal() * reference.unexplained_power)
        return np.flatnonzero(growth > self._noisy_ratio / 2 * np.median(growth)).tolist()
