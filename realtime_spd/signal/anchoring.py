"""Getting past the artifact gate when the signal has changed for good."""

import math
from collections import deque

import numpy as np

from ..geometry import Array, distance
from ..interface.notices import Notice
from ..interface.notices.decoding import ARTIFACT, SIGNAL_BACK, SIGNAL_CHANGED, SIGNAL_RESIZED, WRONG_UNIT
from .covariance import shrink
from .faults import power_faults
from .gate import Assessment, QualityGate
from .noise_watch import NoiseWatch, level_of
from .observation import Observation
from .recentering import Recentering
from .reference import Reference
from .setup import Setup

_DECADES_PER_UNIT = 3
_UNIT_NAMES = {-6: "volts", -3: "millivolts", 3: "nanovolts"}


_ANCHOR_STRIDE = 0.5
_NEW_SIGNAL = 5.0  # Until this much signal has passed the gate, the model's reference is in doubt,
_NEW_SIGNAL_PATIENCE = 0.2  # and only this share of `reanchor_after` is waited.
_STEADY_FOR = 5.0
_STEADY_SHARE = 0.5  # A steady signal stays within this share of the gate's limit.
_DETACHED_CORRELATION = 0.35
_ATTACHED_CORRELATION = 0.6
_UNREMARKABLE_GAIN = 5.0
_ANCHOR_SETTLING = 30.0


def _closest_correlations(matrices: Array) -> Array:
    deviations = np.sqrt(matrices[0].diagonal())
    return np.abs(matrices[0] / np.outer(deviations, deviations) - np.eye(len(deviations))).max(axis=1)


class Anchoring:
    """Moves the reference in one jump, to a signal that stays far away but is steady and looks like EEG."""

    def __init__(
        self, setup: Setup, pace: float, gate: QualityGate, recentering: Recentering, noise: NoiseWatch
    ) -> None:
        self._setup, self._pace = setup, pace
        self._gate, self._noise = gate, noise
        self._recentering = recentering
        self._patience = setup.settings.quality.reanchor_after
        self._trained = recentering.reference.mean
        steady_for = min(self._patience / 2, _STEADY_FOR)
        self._rejected: deque[Array] = deque(maxlen=round(steady_for / _ANCHOR_STRIDE) + 1)
        self._rejected_count = 0
        self._accepted_count = 0
        self._knows_the_signal = False
        self._before: tuple[Reference, float, float] | None = None
        self._anchored_on_signal = False
        self.unit_scale = 1.0
        self.count = 0
        self.notice: Notice | None = None

    @property
    def settling(self) -> bool:
        """A reference taken from a few seconds of signal needs refining, even with adaptation off."""
        return self._anchored_on_signal and self._recentering.seconds < _ANCHOR_SETTLING

    def begin_on(self, matrices: Array, faults: dict[int, str]) -> bool:
        """With no trained reference, take the first observation as one, if enough of its channels work."""
        bad = list(power_faults(matrices[0].diagonal().tolist(), faults) | faults)
        if len(bad) == self._setup.channels or len(faults) > self._gate.most_bad:
            return False
        power = np.delete(matrices.diagonal(axis1=1, axis2=2), bad, axis=1).mean(axis=1)
        # If many channels stand out, that is this cap's montage and not a fault.
        bad = bad if len(bad) <= self._gate.most_bad else list(faults)
        mean = matrices.copy()
        mean[:, bad], mean[:, :, bad] = 0, 0
        mean[:, bad, bad] = power[:, None]
        self._recentering.jump(
            Reference(shrink(mean, self._setup.settings.signal.shrinkage)), self._setup.framing.window_seconds
        )
        self._anchored_on_signal = True
        return True

    def restarted(self) -> None:
        # People move in a pause, so what comes after one is no likelier to be their usual signal.
        self._knows_the_signal |= self._accepted_count > 0
        self._accepted_count = self._rejected_count = 0
        self._rejected.clear()

    def is_noise(self, assessment: Assessment) -> bool:
        """Whether this observation lies in lasting noise, even if it has passed the gate by chance."""
        assert assessment.measured is not None
        if self._noise.swamped or self.settling or not assessment.usable:
            trusted = None if self.settling else self._recentering.reference.mean
            self._noise.judge(assessment.measured.matrices, assessment.faults, trusted)
        if self._noise.swamped:
            self._rejected_count = 0
            self._rejected.clear()
        return self._noise.swamped

    def accept(self) -> None:
        self._accepted_count += 1
        if self._rejected_count:
            self._rejected_count = 0
            self._rejected.clear()

    def reject(self, observation: Observation, assessment: Assessment) -> str:
        """Note an observation that the gate refused, re-anchor if that is due, and give the reason."""
        assert assessment.measured is not None
        matrices = assessment.measured.matrices
        self._rejected_count += 1
        if reason := self._go_back(observation) or self._change_units(observation, matrices):
            return reason
        if (self._rejected_count - 1) % max(1, round(_ANCHOR_STRIDE / self._pace)) == 0:
            self._rejected.append(matrices)
            if reason := self._anchor_on_signal(len(assessment.faults)):
                return reason
        return f"artifact: {ARTIFACT()}"

    def _passes(self, observation: Observation, reference: Reference) -> bool:
        assert observation.matrices is not None
        return self._gate.assess(observation.matrices, observation.faults, reference).usable

    def _go_back(self, observation: Observation) -> str | None:
        if self._before is None or not self._passes(observation, self._before[0]):
            return None
        reference, seconds, unit_scale = self._before
        reason = self._jump(reference, seconds, SIGNAL_BACK())
        self._before, self.unit_scale, self._anchored_on_signal = None, unit_scale, False
        return reason

    def _change_units(self, observation: Observation, matrices: Array) -> str | None:
        if self._accepted_count:
            return None
        current = self._recentering.reference.mean
        exponent = _DECADES_PER_UNIT * round(math.log10(level_of(matrices, current)) / _DECADES_PER_UNIT)
        power_scale = 100.0**exponent
        if not exponent or not self._passes(observation, rescaled := Reference(current * power_scale)):
            return None
        guess = f" (in {_UNIT_NAMES[exponent]}?)" if exponent in _UNIT_NAMES else ""
        cause = WRONG_UNIT(times=10.0**exponent, guess=guess)
        reason = self._jump(rescaled, self._recentering.seconds, cause)
        self.unit_scale *= power_scale
        return reason

    def _anchor_on_signal(self, bad_channels: int) -> str | None:
        in_doubt = not self._knows_the_signal and self._accepted_count * self._pace < _NEW_SIGNAL
        if self._rejected_count * self._pace < self._patience * (_NEW_SIGNAL_PATIENCE if in_doubt else 1):
            return None
        recent = np.array(self._rejected)
        mean = recent.mean(axis=0)
        if distance(recent[[0, -1], 0], mean[0]).max() > self._gate.limit * _STEADY_SHARE:
            return None
        # Neighbouring electrodes on a head share their signal. Electrodes in the air do not.
        alone = _closest_correlations(mean) < _DETACHED_CORRELATION
        before = np.maximum(*map(_closest_correlations, (self._trained, self._recentering.reference.mean)))
        detached = alone & (before > _ATTACHED_CORRELATION)
        if detached.sum() + bad_channels > self._gate.most_bad:
            return None
        level = level_of(mean, self._recentering.reference.mean)
        unremarkable = 1 / _UNREMARKABLE_GAIN < level < _UNREMARKABLE_GAIN
        seconds = self._setup.framing.window_seconds + (len(recent) - 1) * _ANCHOR_STRIDE
        self._anchored_on_signal = True
        return self._jump(Reference(mean), seconds, SIGNAL_CHANGED() if unremarkable else SIGNAL_RESIZED(times=level))

    def _jump(self, reference: Reference, seconds: float, cause: Notice) -> str:
        self._before = (self._recentering.reference, self._recentering.seconds, self.unit_scale)
        self._recentering.jump(reference, seconds)
        self._rejected_count = 0
        self._rejected.clear()
        self.count += 1
        self.notice = cause
        return f"reanchored: {cause}"
