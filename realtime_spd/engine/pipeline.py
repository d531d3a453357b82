"""Chunks in, decisions out: the wiring of a paradigm's parts."""

import math
from collections.abc import Iterator, Sequence
from typing import get_args

import numpy as np

from ..classifiers.learner import Learner
from ..errors import UserError, listing
from ..geometry import Array
from ..interface.feed import AdaptationStatus, AdaptMode, Command, Decision, DisplayStatus
from ..interface.notices import Notice
from ..interface.numbering import Numbering
from ..interface.settings import Settings, override
from ..signal.eeg.channels import ChannelMap
from ..signal.eeg.stream import Channel, Chunk, Marker, Source
from ..signal.framing import Framing
from ..signal.hops import HopStream
from ..signal.observation import Observation
from ..signal.rate import RateWatch
from .adaptation.aligner import Aligner
from .adaptation.classes import Classes
from .adaptation.part import Step
from .adaptation.state import Adaptation
from .model import Model
from .portable import fitted_to, map_to_model
from .registry import paradigm_of


def check_mode(model: Model, mode: str) -> None:
    if mode not in get_args(AdaptMode):
        raise UserError(f"Unknown adaptation mode {mode!r}; the choices are {listing(get_args(AdaptMode))}.")
    if mode in ("supervised", "self") and not model.decoder.adapts:
        which = f"The {model.settings.decoder} decoder" if model.info.people else "An uncalibrated model"
        raise UserError(f"{which} cannot adapt its classes. Use recenter or off.")


def _source_of(channels: Sequence[str], rate: float, unit: str) -> Source:
    if isinstance(channels, str):
        raise UserError(f'Give channels as a list of names, such as ["C3", "Cz", "C4"]; got {channels!r:.80}.')
    unit = override(Settings(), {"unit": unit}).unit or unit
    return Source("The signal", rate, tuple(Channel(str(name), unit=unit) for name in channels))


def _checked(chunk: Chunk, channels: int) -> tuple[Array, Array]:
    samples, times = np.asarray(chunk.samples), np.asarray(chunk.times)
    if times.ndim == 1 and samples.shape == (len(times), channels):
        return samples, times
    if samples.size + times.size == 0:
        return np.zeros((0, channels)), np.zeros(0)
    raise UserError(
        f"A chunk needs samples of shape (n, {channels}) and times of shape (n,); "
        f"got {samples.shape} and {times.shape}."
    )


class Pipeline:
    """Decodes a stream with a model, which it never changes.

    The same samples give the same decisions however they are cut into chunks. `adapt` overrides the
    model's adaptation mode. With `channels` and `unit`, the chunks have those columns, and the model's are picked
    by name. Otherwise they have the model's channels in its order, in µV.

    >>> import numpy as np
    >>> from realtime_spd import load_model
    >>> model = load_model("model.npz")
    >>> noise = np.random.default_rng(0).normal(0, 10, (750, len(model.channels)))  # µV, in the model's order.
    >>> decisions = Pipeline(model).push(Chunk(noise, np.arange(750) / model.rate))
    >>> decisions[0].state, decisions[-1].state  # White noise is not EEG.
    ('warming_up', 'bad_signal')
    """

    def __init__(
        self,
        model: Model,
        adapt: AdaptMode | None = None,
        *,
        channels: Sequence[str] | None = None,
        unit: str | None = None,
    ) -> None:
        self._channel_map: ChannelMap | None = None
        self._width = len(model.channels)
        if channels is not None or unit is not None:
            source = _source_of(model.channels if channels is None else channels, model.rate, unit or "microvolts")
            model = model if channels is None else fitted_to(model, source)
            self._channel_map, self._width = map_to_model(source, model), len(source.channels)
        self._rate = RateWatch(model.rate)
        self.model = model
        self.commands: list[Command] = []
        """The commands that the latest `push` gave."""
        paradigm = paradigm_of(model.settings)
        self._hops = HopStream(setup := model.info.setup())
        self._framing = setup.framing
        learner = Learner(model.decoder, model.calibration, model.settings.adaptation.centroid_half_life)
        self._extractor, self._policy, others = paradigm.parts(model, learner)
        self._aligner = Aligner(model, self._extractor.pace, self._hops.recent)
        classes = Classes(model, learner, self._policy, self._hops.recent)
        self._adaptation = Adaptation(model, self._aligner, classes, others)
        self._numbering = Numbering()
        self._unlearned: Step | None = None
        self._screen: DisplayStatus | None = None
        self._held_before = self._skipped_before = -math.inf
        self.set_adaptation(adapt or model.settings.adaptation.mode)

    def push(self, chunk: Chunk) -> list[Decision]:
        """One decision for each hop, or each flash, that the chunk completes."""
        samples, times = _checked(chunk, self._width)
        self._rate.check(times)
        self.commands, decisions = [], []
        for step in self._steps(Chunk(self._channel_map.apply(samples) if self._channel_map else samples, times)):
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
        for part in (self._rate, self._hops, self._extractor, self._adaptation):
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
                self._unlearned = step = self._decide(observation)
                yield step

    def _decide(self, observation: Observation) -> Step:
        observation.screen, observation.skipped = self._screen, observation.time < self._skipped_before
        aligned = self._aligner.align(observation)
        belief = self._policy.decide(observation, aligned.view, observation.time >= self._held_before)
        decision, shares, fired = None, belief.shares, belief.command
        if belief.published and not observation.skipped:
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

    def skip_decisions(self, before: float) -> None:
        """Spare a slow decoder the observations that are stamped before this time."""
        self._skipped_before = before

    def show(self, screen: DisplayStatus | None) -> None:
        self._screen = screen

    def catch_up(self) -> None:
        """Do the pending adaptation now, while no decision is waiting."""
        self._catch_up()

    @property
    def mode(self) -> AdaptMode:
        return self._adaptation.mode

    @property
    def framing(self) -> Framing:
        return self._framing

    @property
    def samples_needed(self) -> int:
        """Samples until the next hop is whole."""
        return self._hops.samples_needed

    @property
    def notices(self) -> list[Notice]:
        return list(filter(None, (*self._adaptation.notices, self._extractor.notice, self._policy.notice)))
