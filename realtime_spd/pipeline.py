"""Chunks in, decisions out. Owns all streaming state."""

from copy import deepcopy
from typing import get_args

import numpy as np

from .alignment.anchoring import Anchoring
from .alignment.gate import QualityGate
from .alignment.recentering import Recentering
from .data.errors import UserError, listing
from .data.messages import AdaptationStatus, AdaptMode, Command, Decision
from .data.stream import Chunk, Marker
from .data.trials import labels_by_marker
from .features.windows import Window, WindowStream
from .geometry import Array, distance, expm
from .learning.teachers import CueTeacher, SelfTeacher
from .model import Model
from .policies.dwell import CommandTrigger


def check_mode(model: Model, mode: str) -> None:
    if mode not in get_args(AdaptMode):
        raise UserError(f"Unknown adaptation mode {mode!r}; the choices are {listing(get_args(AdaptMode))}.")
    if mode in ("supervised", "self") and not model.decoder.adapts:
        raise UserError(f"The {model.settings.decoder} decoder cannot adapt its classes. Use recenter or off.")


class Pipeline:
    """Decodes a stream with a model, which it never changes.

    The same samples give the same decisions however they are cut into chunks. `adapt` overrides the
    model's adaptation mode.
    """

    def __init__(self, model: Model, adapt: AdaptMode | None = None) -> None:
        self.model = model
        self.commands: list[Command] = []
        """The commands that the latest `push` gave."""
        self._classes = model.classes
        self._windows = WindowStream(model.settings, model.rate, len(model.channels))
        self._gate = QualityGate(model.settings, len(model.channels), model.info.typical_distance)
        self._trigger = CommandTrigger(model.settings.commands, self._windows.framing.hop_seconds, self._classes)
        self._decision_count = self._command_count = 0
        self._unlearned: tuple[Decision, list[float] | None] | None = None
        self._logarithm: Array | None = None
        self._mode: AdaptMode = "off"
        self.reset()
        self.set_adaptation(adapt or model.settings.adaptation.mode)

    def push(self, chunk: Chunk) -> list[Decision]:
        """One decision for each hop that the chunk completes."""
        self.commands = []
        decisions = []
        for window in self._windows.push(chunk):
            self._catch_up()
            decisions.append(self._decide(window))
        return decisions

    def mark(self, text: str, time: float, duration: float = 0.0) -> None:
        """Give a cue, stamped on the samples' clock. It is used only under `supervised`."""
        self._catch_up()
        if self._mode == "supervised":
            self._cues.mark(Marker(time, str(text), duration))

    def set_adaptation(self, mode: AdaptMode) -> None:
        """Change the mode; `off` freezes the reference and the centroids where they are."""
        check_mode(self.model, mode)
        self._catch_up()
        if mode != self._mode:
            self._mode = mode
            self._new_teachers()

    def reset(self) -> None:
        """Forget all adaptation."""
        model, framing = self.model, self._windows.framing
        self._unlearned = None
        self._decoder = deepcopy(model.decoder)
        self._recentering = Recentering(model.settings.adaptation, framing, model.reference, model.patterns)
        self._anchoring = Anchoring(self._gate, self._recentering, framing, model.settings.quality.reanchor_after)
        self._lessons = 0
        self._centroid_shifts: Array | None = np.zeros(len(self._classes))
        self._new_teachers()

    def restart(self) -> None:
        """Say that the next sample does not follow the last. What was learned is kept."""
        self._catch_up()
        self._windows.restart()
        self._anchoring.reconnected()

    def adapted_model(self) -> Model:
        """The model with the current reference and centroids, to save for another day."""
        self._catch_up()
        return Model(self.model.info, self._reference_in_microvolts(), self.model.patterns, deepcopy(self._decoder))

    def adaptation(self) -> AdaptationStatus:
        """How far the reference and each centroid have moved from the model's."""
        self._catch_up()
        if self._centroid_shifts is None:
            self._centroid_shifts = distance(self._decoder.centroids_, self.model.decoder.centroids_)
        reference_shift = float(distance(self._reference_in_microvolts(), self.model.reference))
        shifts = dict(zip(self._classes, self._centroid_shifts.round(6).tolist(), strict=True))
        return AdaptationStatus(self._mode, round(reference_shift, 6), shifts, self._lessons, self._anchoring.count)

    def _reference_in_microvolts(self) -> Array:
        return self._recentering.reference.mean / self._anchoring.unit_scale

    def _new_teachers(self) -> None:
        model, framing = self.model, self._windows.framing
        self._cues = CueTeacher(model.settings, framing, labels_by_marker(model.info.class_markers))
        self._self_teacher = SelfTeacher(model.settings, framing, model.patterns)

    def _decide(self, window: Window) -> Decision:
        self._decision_count += 1
        decision = Decision(
            seq=self._decision_count, time=window.time, sample=window.sample, state="bad_signal", model=self.model.id
        )
        probabilities = self._classify(window, decision)
        if probabilities is None:
            self._trigger.interrupt()
        else:
            decision.probabilities = dict(zip(self._classes, probabilities, strict=True))
            decision.label = self._classes[probabilities.index(max(probabilities))]
            if fired := self._trigger.push(probabilities):
                self._command_count += 1
                label, confidence = self._classes[fired[0]], fired[1]
                self.commands.append(
                    Command(seq=self._command_count, time=window.time, label=label, confidence=confidence)
                )
        self._unlearned = (decision, probabilities)
        return decision

    def _classify(self, window: Window, decision: Decision) -> list[float] | None:
        """Write the quality verdict into the decision, and decode the window if it is usable."""
        self._logarithm = None
        if window.covariance is None:
            decision.state, decision.reason = "warming_up", window.reason
            return None
        assessment = self._gate.assess(window.covariance, window.faults, self._recentering.reference)
        if assessment.faults:
            faults = {self.model.info.channels[index]: fault for index, fault in sorted(assessment.faults.items())}
            decision.bad_channels = list(faults)
            code = "rebuilt" if assessment.measured else "too_many_bad_channels"
            decision.reason = f"{code}: {listing(f'{name} {fault}' for name, fault in faults.items())}"
        if assessment.measured is None:
            return None
        if not assessment.usable:
            decision.reason = self._anchoring.reject(window, assessment)
            return None
        self._anchoring.accept()
        decision.state = "degraded" if assessment.faults else "ok"
        self._logarithm = assessment.measured.logarithm
        return self._decoder.window_probabilities(assessment.measured.whitened, self._logarithm)

    def _catch_up(self) -> None:
        """Adapt to the last window. Put off until needed, so that its decision can be published first."""
        if self._unlearned is None:
            return
        (decision, probabilities), self._unlearned = self._unlearned, None
        logarithm, intact = self._logarithm, decision.state == "ok"
        lessons = []
        if self._mode == "supervised":
            lessons = self._cues.push(decision.time, logarithm if intact else None)
        if logarithm is not None and probabilities is not None:
            if self._mode != "off" or self._anchoring.settling:
                self._recentering.add(logarithm, probabilities)
            if self._mode == "self" and intact:
                lessons = self._self_teacher.push(logarithm, probabilities)
        for lesson in lessons:
            self._decoder.partial_fit(expm(lesson.logarithm)[None], [lesson.label], step=lesson.step)
            self._lessons += 1
            self._centroid_shifts = None


class LivePipeline(Pipeline):
    """What the service needs beyond the public interface."""

    def catch_up(self) -> None:
        """Do the pending adaptation now, while no decision is waiting."""
        self._catch_up()

    @property
    def mode(self) -> AdaptMode:
        return self._mode

    @property
    def samples_needed(self) -> int:
        """Samples until the next decision."""
        return self._windows.buffer.needed

    @property
    def notice(self) -> str | None:
        return self._anchoring.notice

    @property
    def tangent_state(self) -> tuple[Array | None, Array]:
        """The newest window's recentered logarithm, if it was usable, and the current centroids."""
        return self._logarithm, self._decoder.centroids_
