"""A whole run of the service as a function of its inputs.

All that can change a decision is an event or a block of samples. The live loop and `replay` feed the
same ones to this class, which is why their decisions are equal.
"""

import math

from msgspec import Struct

from ..errors import UserError
from ..geometry import Array
from ..interface.feed import AdaptMode, Command, Decision, DisplayStatus
from ..signal.eeg.channels import ChannelMap
from ..signal.eeg.stream import Chunk, Marker, Source
from .model import Model
from .pipeline import LivePipeline
from .portable import map_to_model


class _Event(Struct, tag_field="event", tag=str.lower, frozen=True):
    pass


class Connected(_Event, frozen=True):
    """Samples now come from this source."""

    source: Source


class Interrupted(_Event, frozen=True):
    """The source fell silent."""


class ClockOffset(_Event, frozen=True):
    """Add this to the source's timestamps to get the service's clock."""

    seconds: float


class Marked(_Event, frozen=True):
    marker: Marker


class Adapting(_Event, frozen=True):
    mode: AdaptMode


class Reset(_Event, frozen=True):
    pass


class Unloaded(_Event, frozen=True):
    """The model was given up, with no other to take its place."""


class Paused(_Event, frozen=True):
    paused: bool


class Held(_Event, frozen=True):
    """Commands may not be sent: for `everything`, or for samples stamped `before` a time. With neither, they may."""

    before: float | None = None
    everything: bool = False

    @property
    def until(self) -> float:
        return math.inf if self.everything else -math.inf if self.before is None else self.before


class Skipping(_Event, frozen=True):
    """The decoder is too slow, so it is spared the samples stamped `before` this time. With None it is not."""

    before: float | None = None


class Shown(_Event, frozen=True):
    """What the participant's screen reports, or None once it has stopped reporting."""

    screen: DisplayStatus | None


Event = Held | Skipping | Shown | Connected | Interrupted | ClockOffset | Marked | Adapting | Reset | Unloaded | Paused


class Session:
    """`samples` counts on across reconnects and model swaps. Messages are numbered by whoever passes them on."""

    def __init__(self, samples: int = 0) -> None:
        self.samples = samples
        self.source: Source | None = None
        self.pipeline: LivePipeline | None = None
        self.channel_map: ChannelMap | None = None
        self.mismatch: str | None = None
        self.paused = False
        self.clock_offset = 0.0
        self.held, self.skipping = Held(), Skipping()
        self.screen: DisplayStatus | None = None
        self._samples_unseen = 0

    def load(self, model: Model | None) -> None:
        self.pipeline = LivePipeline(model) if model else None
        self._samples_unseen = self.samples
        self._match()

    def apply(self, event: Event) -> None:
        match event:
            case Connected(source):
                self.source = source
                self._match()
            case ClockOffset(seconds):
                self.clock_offset = seconds
            case Paused(paused):
                self.paused = paused
            case Held():
                self.held = event
            case Skipping():
                self.skipping = event
            case Shown(screen):
                self.screen = screen
            case Unloaded():
                self.load(None)
        if self.pipeline is None:
            return
        match event:
            case Connected() | Interrupted() | Paused():
                self.pipeline.restart()
            case Marked(marker):
                self.pipeline.mark(marker.text, marker.time, marker.duration)
            case Adapting(mode):
                self.pipeline.set_adaptation(mode)
            case Reset():
                self.pipeline.reset()

    def push(self, samples: Array, stamps: Array) -> tuple[list[Decision], list[Command]]:
        """Take samples and timestamps as the source gave them."""
        self.samples += len(stamps)
        if self.pipeline is None or self.channel_map is None or self.paused:
            self._samples_unseen += len(stamps)
            return [], []
        self.pipeline.hold_commands(self.held.until)
        self.pipeline.skip_decisions(-math.inf if self.skipping.before is None else self.skipping.before)
        self.pipeline.show(self.screen)
        decisions, commands = [], []
        for step in self.pipeline.steps(Chunk(self.channel_map.apply(samples), stamps + self.clock_offset)):
            if step.decision:
                step.decision.sample += self._samples_unseen
                decisions.append(step.decision)
            if step.command:
                commands.append(step.command)
        return decisions, commands

    def _match(self) -> None:
        self.channel_map = self.mismatch = None
        if self.source and self.pipeline:
            try:
                self.channel_map = map_to_model(self.source, self.pipeline.model)
            except UserError as error:
                self.mismatch = str(error)
