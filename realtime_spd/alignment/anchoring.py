"""Getting past the artifact gate when the signal has changed for good."""

import math
from collections import deque

import numpy as np

from ..features.windows import Window
from ..geometry import Array, distance
from ..signal.framing import Framing
from .gate import Assessment, QualityGate
from .recentering import Recentering
from .reference import Reference

_STRIDE_SECONDS = 0.5
_NEW_CONNECTION_SECONDS = 5.0
_SETTLING_SECONDS = 30.0
_UNIT_NAMES = {-6: "volts", -3: "millivolts", 3: "nanovolts"}


def _level(covariance: Array, reference: Array) -> float:
    """The signal's amplitude as a multiple of the reference's."""
    return math.sqrt(np.median(covariance.diagonal() / reference.diagonal()))


def _closest_correlations(covariance: Array) -> Array:
    deviations = np.sqrt(covariance.diagonal())
    return np.abs(covariance / np.outer(deviations, deviations) - np.eye(len(covariance))).max(axis=1)


class Anchoring:
    """Moves the reference in one jump, to a signal that stays far away but is steady and looks like EEG."""

    def __init__(self, gate: QualityGate, recentering: Recentering, framing: Framing, patience: float) -> None:
        self._gate = gate
        self._recentering = recentering
        self._framing = framing
        self._patience = patience
        self._trained = recentering.reference.mean
        self._rejected: deque[Array] = deque(maxlen=round(min(patience, 10) / 2 / _STRIDE_SECONDS) + 1)
        self._rejected_hops = 0
        self._accepted_hops = 0
        self._before: tuple[Reference, float, float] | None = None
        self._anchored_on_signal = False
        self.unit_scale = 1.0
        self.count = 0
        self.notice: str | None = None

    @property
    def settling(self) -> bool:
        """A reference taken from a few seconds of signal needs refining, even with adaptation off."""
        return self._anchored_on_signal and self._recentering.seconds < _SETTLING_SECONDS

    def reconnected(self) -> None:
        self._accepted_hops = self._rejected_hops = 0
        self._rejected.clear()

    def accept(self) -> None:
        self._accepted_hops += 1
        if self._rejected_hops:
            self._rejected_hops = 0
            self._rejected.clear()

    def reject(self, window: Window, assessment: Assessment) -> str:
        """Note a window that the gate refused, re-anchor if that is due, and give the reason."""
        assert assessment.measured is not None
        covariance = assessment.measured.covariance
        self._rejected_hops += 1
        if reason := self._go_back(window) or self._change_units(window, covariance):
            return reason
        if (self._rejected_hops - 1) % self._framing.hops_in(_STRIDE_SECONDS) == 0:
            self._rejected.append(covariance)
            if reason := self._anchor_on_signal(len(assessment.faults)):
                return reason
        return (
            f"artifact: the window is at distance {assessment.measured.distance:.1f} from the usual signal; "
            f"the limit is {self._gate.limit:.1f}"
        )

    def _passes(self, window: Window, reference: Reference) -> bool:
        assert window.covariance is not None
        return self._gate.assess(window.covariance, window.faults, reference).usable

    def _go_back(self, window: Window) -> str | None:
        if self._before is None or not self._passes(window, self._before[0]):
            return None
        reference, seconds, unit_scale = self._before
        reason = self._jump(reference, seconds, "the signal is back as it was before")
        self._before, self.unit_scale, self._anchored_on_signal = None, unit_scale, False
        return reason

    def _change_units(self, window: Window, covariance: Array) -> str | None:
        if self._accepted_hops:
            return None
        current = self._recentering.reference.mean
        exponent = 3 * round(math.log10(_level(covariance, current)) / 3)
        if not exponent or not self._passes(window, rescaled := Reference(current * 100.0**exponent)):
            return None
        guess = f" (in {_UNIT_NAMES[exponent]}?)" if exponent in _UNIT_NAMES else ""
        cause = f"the signal is {10.0**exponent:g} times the expected size, so its unit is wrong{guess}"
        reason = self._jump(rescaled, self._recentering.seconds, cause)
        self.unit_scale *= 100.0**exponent
        return reason

    def _anchor_on_signal(self, bad_channels: int) -> str | None:
        new_connection = self._accepted_hops * self._framing.hop_seconds < _NEW_CONNECTION_SECONDS
        wait = self._patience / 5 if new_connection else self._patience
        if self._rejected_hops * self._framing.hop_seconds < wait:
            return None
        recent = np.array(self._rejected)
        mean = recent.mean(axis=0)
        if distance(recent[[0, -1]], mean).max() > self._gate.limit / 2:
            return None
        # Neighbouring electrodes on a head share their signal. Electrodes in the air do not.
        detached = int(((_closest_correlations(mean) < 0.35) & (_closest_correlations(self._trained) > 0.6)).sum())
        if detached + bad_channels > self._gate.most_bad:
            return None
        level = _level(mean, self._recentering.reference.mean)
        size = "" if 0.2 < level < 5 else f" and is {level:.3g} times the expected size (check its unit and gain)"
        seconds = self._framing.window_seconds + (len(recent) - 1) * _STRIDE_SECONDS
        self._anchored_on_signal = True
        return self._jump(Reference(mean), seconds, f"the signal has changed for good{size}")

    def _jump(self, reference: Reference, seconds: float, cause: str) -> str:
        self._before = (self._recentering.reference, self._recentering.seconds, self.unit_scale)
        self._recentering.jump(reference, seconds)
        self._rejected_hops = 0
        self._rejected.clear()
        self.count += 1
        self.notice = f"reanchored: {cause}"
        return self.notice
