"""Observations in, recentered observations out. Nothing else moves the reference."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..errors import listing
from ..geometry import Array
from ..messages.feed import DecisionState
from ..signal.observation import Observation, View
from ..signal.setup import Setup
from .anchoring import Anchoring
from .gate import QualityGate
from .recentering import Recentering


@dataclass(slots=True)
class Aligned:
    """The verdict on an observation. There is a `view` only if `state` is ok or degraded."""

    state: DecisionState
    reason: str | None = None
    bad_channels: list[str] = field(default_factory=list)
    view: View | None = None


class Aligner:
    """`reference` is None for a model that was never trained: the first observation then becomes it."""

    def __init__(
        self,
        setup: Setup,
        pace: float,
        channels: Sequence[str],
        reference: Array | None,
        patterns: Array,
        typical_distance: float,
    ) -> None:
        self._channels = channels
        self._gate = QualityGate(setup, typical_distance)
        self._recentering = Recentering(
            setup, pace, np.eye(len(channels))[None] if reference is None else reference, patterns
        )
        self._anchoring = Anchoring(setup, pace, self._gate, self._recentering)
        self._begun = reference is not None
        self._ringing_length = math.ceil(setup.bank_ringing / pace)
        self._ringing = 0

    @property
    def reference(self) -> Array:
        """In µV², whatever unit the signal turned out to have."""
        return self._recentering.reference.mean / self._anchoring.unit_scale

    @property
    def reanchors(self) -> int:
        return self._anchoring.count

    @property
    def notice(self) -> str | None:
        return self._anchoring.notice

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
        if measured is None or not assessment.usable:
            if measured:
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

    def update(self, view: View, probabilities: list[float], recenter: bool) -> None:
        if view.settled and (recenter or self._anchoring.settling):
            self._recentering.add(view.logarithms, probabilities)
