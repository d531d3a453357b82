"""All that the service needs from outside itself. `launch` passes in the real things, and tests their own."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from ..interface.feed import Command, Decision, Message, PlayerStatus
from ..interface.numbering import Numbering
from ..io.lsl.supervisor import StreamSupervisor

if TYPE_CHECKING:
    from .calibration.trainer import StartTraining

Clock = Callable[[], float]
Envelope = list[bytes]


class Feed(Protocol):
    numbering: Numbering

    def send(self, topic: str, message: Message) -> bytes: ...
    def is_wanted(self, topic: str) -> bool: ...


class ControlSocket(Protocol):
    def wait_for_request(self, seconds: float) -> None: ...
    def next_request(self) -> tuple[Envelope, bytes] | None: ...
    def reply(self, envelope: Envelope, content: dict[str, object]) -> None: ...


class Outlets(Protocol):
    def describe(self, name: str, classes: list[str]) -> None: ...
    def cue(self, text: str, time: float) -> None: ...
    def decision(self, decision: Decision) -> None: ...
    def command(self, command: Command) -> None: ...


class PlayerControls(Protocol):
    """A simulated player. Its methods are called from the live loop, and refuse with `UserError`."""

    def intend(self, label: str) -> None: ...
    def set_skill(self, skill: float) -> None: ...
    def set_fault(self, kind: str, on: bool) -> None: ...
    def status(self) -> PlayerStatus | None: ...


@dataclass(frozen=True)
class Dependencies:
    """`disk` runs, in order, the work that must not make the live loop wait. `background` runs long computations.

    `source_problem` says what is wrong with an amplifier that this process reads itself, if anything is.
    """

    clock: Clock
    streams: StreamSupervisor
    feed: Feed
    control: ControlSocket
    outlets: Outlets
    disk: Executor
    background: Executor
    start_training: "StartTraining"
    player: PlayerControls | None = None
    source_problem: Callable[[], str | None] = lambda: None
    start_simulator: Callable[[], None] | None = None

    @property
    def simulating(self) -> bool:
        """Whether the EEG comes from this process's own simulated person."""
        return bool(self.player and self.player.status())
