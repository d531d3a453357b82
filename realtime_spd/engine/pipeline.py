"""Chunks in, decisions out: the wiring of a paradigm's parts."""

import math
from collections.abc import Iterator
from typing import get_args

from ..engine.registry import paradigm_of
from ..errors import UserError, listing
from ..geometry import Array
from ..interface.feed import AdaptationStatus, AdaptMode, Command, Decision, DisplayStatus
from ..interface.notices import Notice
from ..interface.numbering import Numbering
from ..signal.eeg.stream import Chunk, Marker
from ..signal.hops import HopStream
from ..signal.observation import Observation
from .adaptation.aligner import Aligner
from .adaptation.learner import Learner
from .adaptation.part import Step
from .adaptation.state import Adaptation
from .model import Model


def check_mode(model: Model, mode: str) -> None:
    if mode not in get_args(AdaptMode):
        raise UserError(f"Unknown adaptation mode {mode!r}; the choices are {listing(get_args(AdaptMode))}.")
    if mode in ("supervised", "self") and not model.decoder.adapts:
        which = f"The {model.settings.decoder} decoder" if model.info.people else "An uncalibrated model"
        raise UserError(f"{which} cannot adapt its classes. Use recenter or off.")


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
        paradigm = paradigm_of(model.settings)
        self._hops = HopStream(model.info.setup())
        self._learner = Learner(model, lambda mode: paradigm.teacher(model, mode))
        self._extractor, self._policy, others = paradigm.parts(model, self._learner)
        self._aligner = Aligner(model, self._extractor.pace)
        self._adaptation = Adaptation(model, self._aligner, self._learner, others)
        self._numbering = Numbering()
        self._newest: Step | None = None
        self._unlearned: Step | None = None
        self._screen: DisplayStatus | None = None
        self._held_before = -math.inf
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
        """Give a marker, stamped on the samples' clock. A cue's class is used only under `supervised`."""
        self._catch_up()
        self._extractor.mark(marker := Marker(time, str(text), duration))
        self._adaptation.mark(marker)

    def set_adaptation(self, mode: AdaptMode) -> None:
        """Change the mode; `off` freezes all that adapts where it is."""
        check_mode(self.model, mode)
        self._catch_up()
        self._adaptation.set_mode(mode)

    def reset(self) -> None:
        """Forget all adaptation."""
        self._catch_up()
        self._adaptation.reset()

    def restart(self) -> None:
        """Say that the next sample does not follow the last. What was learned is kept."""
        self._catch_up()
        for part in (self._hops, self._extractor, self._adaptation):
            part.restart()

    def adapted_model(self) -> Model:
        """The model with all that it has learned, to save for another day."""
        self._catch_up()
        return self._adaptation.save()

    def adaptation(self) -> AdaptationStatus:
        """How far the reference, each centroid and the lag have moved from the model's."""
        self._catch_up()
        return self._adaptation.report()

    def _steps(self, chunk: Chunk) -> Iterator[Step]:
        for hop in self._hops.push(chunk):
            self._catch_up()
            for observation in self._extractor.push(hop):
                self._catch_up()
                self._unlearned = self._newest = step = self._decide(observation)
                yield step

    def _decide(self, observation: Observation) -> Step:
        observation.screen = self._screen
        aligned = self._aligner.align(observation)
        belief = self._policy.decide(observation, aligned.view, observation.time >= self._held_before)
        decision, shares, fired = None, belief.shares, belief.command
        if belief.published:
            decision = Decision(
                time=observation.time,
                sample=observation.sample,
                state="ok" if shares and observation.matrices is None else aligned.state,  # A selection that has ended.
                label=max(shares, key=shares.__getitem__) if shares else None,
                probabilities=shares,
                bad_channels=aligned.bad_channels,
                reason=aligned.reason,
                model=self.model.id,
                axis=belief.axis,
            )
        command = fired and Command(time=observation.time, label=fired[0], confidence=fired[1])
        return Step(observation, aligned, belief.probabilities, decision, command, belief.outcome)

    def _catch_up(self) -> None:
        """Learn from the last step. That is put off until needed, so that its decision can be published first."""
        if self._unlearned is not None:
            step, self._unlearned = self._unlearned, None
            self._adaptation.learn(step)


class LivePipeline(Pipeline):
    """What the service and the evaluation need beyond the public interface."""

    def steps(self, chunk: Chunk) -> Iterator[Step]:
        return self._steps(chunk)

    def hold_commands(self, before: float) -> None:
        """Commit to no command on an observation that is stamped before this time."""
        self._held_before = before

    def show(self, screen: DisplayStatus | None) -> None:
        self._screen = screen

    def catch_up(self) -> None:
        """Do the pending adaptation now, while no decision is waiting."""
        self._catch_up()

    @property
    def mode(self) -> AdaptMode:
        return self._adaptation.mode

    @property
    def samples_needed(self) -> int:
        """Samples until the next hop is whole."""
        return self._hops.samples_needed

    @property
    def notices(self) -> list[Notice]:
        return list(filter(None, (*self._adaptation.notices, self._extractor.notice, self._policy.notice)))

    @property
    def tangent_state(self) -> tuple[Array | None, Array]:
        """The newest observation's recentered logarithms, if it was usable, and the classes' as they are now."""
        view = self._newest and self._newest.aligned.view
        return view.logarithms if view else None, self._learner.patterns
