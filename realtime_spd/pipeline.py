"""Chunks in, decisions out: the wiring of a paradigm's parts."""

from collections.abc import Iterator
from copy import deepcopy
from typing import NamedTuple, get_args

from .adaptation.aligner import Aligned, Aligner
from .adaptation.learner import Learner
from .decoder import probabilities_of
from .eeg.stream import Chunk, Marker
from .errors import UserError, listing
from .geometry import Array, distance
from .messages.feed import AdaptationStatus, AdaptMode, Command, Decision
from .messages.numbering import Numbering
from .model import Model
from .paradigms import paradigm_of
from .signal.hops import HopStream
from .signal.observation import Observation


class Step(NamedTuple):
    """All that came of one observation. Its messages are not numbered yet."""

    observation: Observation
    aligned: Aligned
    probabilities: list[float] | None
    decision: Decision | None
    command: Command | None


def check_mode(model: Model, mode: str) -> None:
    if mode not in get_args(AdaptMode):
        raise UserError(f"Unknown adaptation mode {mode!r}; the choices are {listing(get_args(AdaptMode))}.")
    if mode in ("supervised", "self") and not model.decoder.adapts:
        which = f"The {model.settings.decoder} decoder" if model.info.people else "An uncalibrated model"
        raise UserError(f"{which} cannot adapt its classes. Use recenter or off.")
    paradigm_of(model.settings).check_mode(mode)


class Pipeline:
    """Decodes a stream with a model, which it never changes.

    The same samples give the same decisions however they are cut into chunks. `adapt` overrides the
    model's adaptation mode.

    >>> import numpy as np
    >>> from realtime_spd import load_model
    >>> model = load_model("model.npz")
    >>> noise = np.random.default_rng(0).normal(0, 10, (750, len(model.channels)))  # µV, in the model's order.
    >>> decisions = Pipeline(model).push(Chunk(noise, np.arange(750) / model.rate))
    >>> decisions[0].state, decisions[-1].state  # White noise is not EEG.
    ('warming_up', 'bad_signal')
    """

    def __init__(self, model: Model, adapt: AdaptMode | None = None) -> None:
        self.model = model
        self.commands: list[Command] = []
        """The commands that the latest `push` gave."""
        self._paradigm, self._setup = paradigm_of(model.settings), model.info.setup()
        self._hops = HopStream(self._setup)
        self._extractor = self._paradigm.extractor(self._setup)
        self._policy = self._paradigm.policy(self._setup, model.threshold)
        self._numbering = Numbering()
        self._newest: Step | None = None
        self._mode: AdaptMode = "off"
        self.reset()
        self.set_adaptation(adapt or model.settings.adaptation.mode)

    def push(self, chunk: Chunk) -> list[Decision]:
        """One decision for each hop, or each flash, that the chunk completes."""
        self.commands, decisions = [], []
        for step in self._steps(chunk):
            if step.decision:
                decisions.append(self._numbering.stamp(step.decision))
            if step.command:
                self.commands.append(self._numbering.stamp(step.command))
        return decisions

    def mark(self, text: str, time: float, duration: float = 0.0) -> None:
        """Give a marker, stamped on the samples' clock. A cue is used only under `supervised`."""
        self._catch_up()
        self._extractor.mark(marker := Marker(time, str(text), duration))
        self._teacher.mark(marker)

    def set_adaptation(self, mode: AdaptMode) -> None:
        """Change the mode; `off` freezes the reference and the centroids where they are."""
        check_mode(self.model, mode)
        self._catch_up()
        if mode != self._mode:
            self._mode = mode
            self._teacher = self._paradigm.teacher(self._setup, mode, self.model.patterns)

    def reset(self) -> None:
        """Forget all adaptation."""
        model, info = self.model, self.model.info
        self._unlearned: Step | None = None
        self._learner = Learner(model)
        reference = model.reference if info.people else None
        self._aligner = Aligner(
            self._setup, self._extractor.pace, info.channels, reference, model.patterns, info.typical_distance
        )
        self._teacher = self._paradigm.teacher(self._setup, self._mode, model.patterns)

    def restart(self) -> None:
        """Say that the next sample does not follow the last. What was learned is kept."""
        self._catch_up()
        self._hops.restart()
        self._extractor.restart()
        self._aligner.restart()

    def adapted_model(self) -> Model:
        """The model with the current reference and classes, to save for another day."""
        self._catch_up()
        learner = self._learner
        return Model(self.model.info, self._aligner.reference, learner.patterns.copy(), deepcopy(learner.decoder))

    def adaptation(self) -> AdaptationStatus:
        """How far the reference and each centroid have moved from the model's."""
        self._catch_up()
        aligner, learner = self._aligner, self._learner
        shift = float(distance(aligner.reference[0], self.model.reference[0])) if self.model.info.people else 0.0
        return AdaptationStatus(self._mode, round(shift, 6), learner.shifts(), learner.lessons, aligner.reanchors)

    def _steps(self, chunk: Chunk) -> Iterator[Step]:
        for hop in self._hops.push(chunk):
            for observation in self._extractor.push(hop):
                self._catch_up()
                self._unlearned = self._newest = step = self._decide(observation)
                yield step

    def _decide(self, observation: Observation) -> Step:
        aligned = self._aligner.align(observation)
        probabilities = probabilities_of(self._learner.decoder.evidence(aligned.view)) if aligned.view else None
        if (belief := self._policy.push(observation, probabilities)) is None:
            return Step(observation, aligned, probabilities, None, None)
        shares, fired = belief
        decision = Decision(
            time=observation.time,
            sample=observation.sample,
            state=aligned.state,
            label=max(shares, key=shares.__getitem__) if shares else None,
            probabilities=shares,
            bad_channels=aligned.bad_channels,
            reason=aligned.reason,
            model=self.model.id,
        )
        command = fired and Command(time=observation.time, label=fired[0], confidence=fired[1])
        return Step(observation, aligned, probabilities, decision, command)

    def _catch_up(self) -> None:
        """Adapt to the last observation. Put off until needed, so that its decision can be published first."""
        if self._unlearned is None:
            return
        (observation, aligned, probabilities, _, _), self._unlearned = self._unlearned, None
        if aligned.view and probabilities:
            self._aligner.update(aligned.view, probabilities, self._mode != "off")
        for lesson in self._teacher.push(observation, aligned, probabilities):
            self._learner.learn(lesson)


class LivePipeline(Pipeline):
    """What the service and the evaluation need beyond the public interface."""

    def steps(self, chunk: Chunk) -> Iterator[Step]:
        return self._steps(chunk)

    def catch_up(self) -> None:
        """Do the pending adaptation now, while no decision is waiting."""
        self._catch_up()

    @property
    def mode(self) -> AdaptMode:
        return self._mode

    @property
    def samples_needed(self) -> int:
        """Samples until the next hop is whole."""
        return self._hops.samples_needed

    @property
    def notice(self) -> str | None:
        return " ".join(filter(None, (self._aligner.notice, self._extractor.notice))) or None

    @property
    def tangent_state(self) -> tuple[Array | None, Array]:
        """The newest observation's recentered logarithms, if it was usable, and the classes' as they are now."""
        view = self._newest and self._newest.aligned.view
        return view.logarithms if view else None, self._learner.patterns
