"""Observations in, recentered observations out. Nothing else moves the reference."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...errors import listing
from ...geometry import Array, squared_distance_to_identity
from ...interface.notices import Notice
from ...interface.notices.decoding import NOT_EEG
from ...signal.anchoring import Anchoring
from ...signal.gate import QualityGate
from ...signal.noise_watch import NoiseWatch
from ...signal.observation import Observation, View
from ...signal.recentering import Recentering
from ..model import Model
from .part import AdaptivePart, Aligned, Step


class Aligner(AdaptivePart):
    """Rejects artifacts, and recenters the rest on the online Riemannian mean of the signal.

    `pace` is the usual time between observations. A model that was never trained takes its first one as the reference.
    `recent` gives the last seconds of unfiltered samples.
    """

    name = "reference"

    def __init__(self, model: Model, pace: float, recent: Callable[[], Array]) -> None:
        self._model, self._pace, self._channels = model, pace, model.info.channels
        self._setup, self._recent = model.info.setup(), recent
        self._gate = QualityGate(self._setup, model.info.typical_distance)
        self._ringing_length = math.ceil(self._setup.bank_ringing / pace)

    def reset(self, saved: dict[str, Array]) -> None:
        self._recentering = Recentering(
            self._setup.settings.adaptation,
            self._pace,
            self._model.reference,
            self._model.patterns,
            self._model.info.idles,
        )
        self._noise = NoiseWatch(self._recent, self._setup.rate, self._pace, self._gate.limit)
        self._anchoring = Anchoring(self._setup, self._pace, self._gate, self._recentering, self._noise)
        self._begun = self._model.info.people > 0
        self._ringing = 0

    def save(self) -> dict[str, Array]:
        return {}  # The reference has a place of its own in the model.

    def report(self) -> dict[str, Any]:
        shift = 0.0
        if self._model.info.people:
            whitener = self._recentering.reference.whitener[0]
            loaded = self._model.reference[0] * self._anchoring.unit_scale
            shift = math.sqrt(squared_distance_to_identity(whitener @ loaded @ whitener))
        return {"reference_shift": round(shift, 6), "reanchors": self._anchoring.count}

    @property
    def settling(self) -> bool:
        return self._anchoring.settling

    @property
    def reference(self) -> Array:
        """In µV², whatever unit the signal turned out to have."""
        return self._recentering.reference.mean / self._anchoring.unit_scale

    @property
    def notice(self) -> Notice | None:
        return NOT_EEG() if self._noise.swamped else self._anchoring.notice

    def restart(self) -> None:
        self._anchoring.restarted()

    def align(self, observation: Observation) -> Aligned:
        if observation.matrices is None:
            return Aligned("warming_up", observation.reason)
        self._begun = self._begun or self._anchoring.begin_on(observation.matrices, observation.faults)
        reference = self._recentering.reference
        assessment = self._gate.assess(observation.matrices, observation.faults, reference)
        aligned, measured = Aligned("bad_signal"), assessment.measured
        if assessment.faults:
            faults = {self._channels[index]: fault for index, fault in sorted(assessment.faults.items())}
            code = "rebuilt" if measured else "too_many_bad_channels"
            aligned.bad_channels = list(faults)
            aligned.reason = f"{code}: {listing(f'{name} {fault}' for name, fault in faults.items())}"
        is_noise = measured is not None and self._anchoring.is_noise(assessment)
        if measured is None or is_noise or not assessment.usable:
            if is_noise:
                aligned.reason = f"artifact: {NOT_EEG()}"
            elif measured:
                aligned.reason = self._anchoring.reject(observation, assessment)
            self._ringing = self._ringing_length
            return aligned
        self._anchoring.accept()
        aligned.state = "degraded" if assessment.faults else "ok"
        aligned.view = View(measured.whitened, measured.logarithms, observation.features)
        if observation.samples is not None:
            aligned.view.samples = reference.whiten_samples(observation.samples, assessment.faults)
        if self._ringing:
            self._ringing -= 1
            self._mute_far_bands(aligned.view)
        return aligned

    def _mute_far_bands(self, view: View) -> None:
        """A narrow band goes on ringing after the broad one has passed the gate. Until it stops, it says nothing."""
        far = np.linalg.norm(view.logarithms, axis=(1, 2)) > self._gate.limit
        view.whitened[far], view.logarithms[far] = np.eye(len(self._channels)), 0
        view.settled = not far.any()

    def learn(self, step: Step) -> None:
        if (view := step.aligned.view) and view.settled:
            self._recentering.add(view.logarithms, step.probabilities)
