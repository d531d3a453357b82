"""Following the feed for the bridge's outputs, and telling them the moment that it cannot be trusted."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from typing import Protocol, get_args

import msgspec

from ...errors import listing
from ...interface.feed import TOPICS, Command, Decision, DecisionState, Status
from ...io.zmq.feed import Subscription

log = logging.getLogger(__name__)

FOLLOWED = ("decision", "command", "status")
_POLL_SECONDS = 0.02
_DEAD_AFTER_SECONDS = 2.0
_STALE_AFTER_SECONDS = 1.0


class CommandSink(Protocol):
    def command(self, command: Command) -> None: ...

    def update(self, state: str, decision: Decision | None) -> None:
        """Called many times a second. `decision` is the newest, or None unless that is fresh and has a label."""


class Reader:
    """What the feed's messages amount to at a given time."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels
        self._offered: list[str] = []
        self._status: tuple[Status, float] | None = None
        self._decision: tuple[Decision, float] | None = None

    def take(self, message: object, now: float) -> None:
        if isinstance(message, Decision):
            self._decision = (message, now)
        elif isinstance(message, Status):
            self._status = (message, now)
            self._check_labels(message)

    def read(self, now: float) -> tuple[str, Decision | None]:
        """`lost`, a state of the service, or while it runs a decision's; and the decision, if it can be acted on."""
        decision = self._decision[0] if self._decision and now - self._decision[1] <= _STALE_AFTER_SECONDS else None
        status = self._status[0] if self._status and now - self._status[1] <= _DEAD_AFTER_SECONDS else None
        if status and status.state != "running":
            return status.state, None
        if decision:
            return decision.state, decision if decision.label else None
        return "warming_up" if status else "lost", None

    def _check_labels(self, status: Status) -> None:
        items = [item for row in status.stimulus.grid for item in row] if status.stimulus else []
        offered = items or [name for name in status.classes if name != "rest"]
        if offered and offered != self._offered and (unknown := [name for name in self._labels if name not in offered]):
            log.warning("No command is called %s. This model's are: %s.", listing(unknown), listing(offered))
        self._offered = offered


def run_bridge(
    subscribe: Callable[[], Subscription], outputs: Sequence[CommandSink], labels: Sequence[str], stop: threading.Event
) -> None:
    """Until `stop` is set. `labels` are those that have keys, so that a misspelt one can be pointed out."""
    try:
        while not stop.is_set():
            with closing(subscribe()) as feed:
                _follow(feed, outputs, Reader(labels), stop)
    finally:
        for output in outputs:
            output.update("lost", None)


def _follow(feed: Subscription, outputs: Sequence[CommandSink], reader: Reader, stop: threading.Event) -> None:
    """Returns also if this process was held up, as what waits in its socket is then too old to act on."""
    last, shown = time.monotonic(), None
    while not stop.is_set():
        received, message = feed.receive(_POLL_SECONDS), None
        if (now := time.monotonic()) - last > _STALE_AFTER_SECONDS:
            return
        if received:
            with suppress(msgspec.DecodeError):
                reader.take(message := msgspec.json.decode(received[1], type=TOPICS[received[0]]), now)
        last, (state, decision) = now, reader.read(now)
        for output in outputs:
            output.update(state, decision)
            if isinstance(message, Command):
                output.command(message)
        if (told := _describe(state)) != shown:
            log.info("%s", shown := told)


def _describe(state: str) -> str:
    if state == "lost":
        return "Waiting for the service."
    return "The service is running." if state in get_args(DecisionState) else f"The service is {state}."
