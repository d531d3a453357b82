"""A client for games and scripts. It needs pyzmq and msgspec, and loads neither NumPy nor SciPy."""

import os
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any, Self

import msgspec

from .errors import UserError
from .interface.feed import DEFAULT_CONTROL, DEFAULT_FEED, TOPICS, Command, Cue, Decision, Message, Score, Status
from .io.zmq.feed import Subscription, request

_DEAD_AFTER_SECONDS = 2.0
_STALE_AFTER_SECONDS = 1.5
_MOST_UNREAD = 100_000
_TOPICS = ("decision", "command", "status", "cue", "score")


class Client:
    """Follows a service from a background thread, so that reading never blocks and nothing is missed.

    `keys` is a client folder made by `realtime-spd keys`. Set `plain_feed` if the service encrypts only
    its control socket.

    >>> with Client() as client:
    ...     for command in client.commands():  # Once a frame.
    ...         print(command.label)
    """

    def __init__(
        self,
        pub: str = DEFAULT_FEED,
        control: str = DEFAULT_CONTROL,
        *,
        keys: str | os.PathLike[str] | None = None,
        plain_feed: bool = False,
    ) -> None:
        self._control = control
        self._keys = None if keys is None else Path(keys)
        self._feed = Subscription(pub, _TOPICS, None if plain_feed else self._keys)
        self._newest: dict[str, tuple[Any, float]] = {}
        self._commands: deque[Command] = deque(maxlen=_MOST_UNREAD)
        self._scores: deque[Score] = deque(maxlen=_MOST_UNREAD)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._follow, name="realtime-spd-client", daemon=True)
        self._thread.start()

    @property
    def alive(self) -> bool:
        """Whether the service has been heard from in the last two seconds."""
        return self.status() is not None

    def status(self) -> Status | None:
        """The newest status, or None if the service is not alive."""
        return self._fresh("status", _DEAD_AFTER_SECONDS)

    def decision(self) -> Decision | None:
        """The newest decision, or None if decisions have stopped coming."""
        return self._fresh("decision", _STALE_AFTER_SECONDS)

    def axis(self) -> float:
        """Continuous control from -1 (left) to 1 (right). It is 0 at rest, and whenever nothing is being decoded."""
        decision = self.decision()
        return (decision and decision.axis) or 0.0

    def cue(self) -> Cue | None:
        """The newest cue, or None if no calibration is running."""
        status = self.status()
        return self._fresh("cue", float("inf")) if status and status.state == "calibrating" else None

    def commands(self) -> list[Command]:
        """Every command since the last call, in order."""
        return [self._commands.popleft() for _ in range(len(self._commands))]

    def scores(self) -> list[Score]:
        """The score of every feedback trial since the last call, in order."""
        return [self._scores.popleft() for _ in range(len(self._scores))]

    def meant(self, label: str) -> None:
        """Say what the last attempt was meant as. The decoder learns more from that than from its own guess."""
        self.request("mark", marker=f"meant:{label}")

    def request(self, cmd: str, *, timeout: float = 5.0, **fields: Any) -> dict[str, Any]:
        """Send a control request. Raises `UserError` if it is refused, and `TimeoutError` if unanswered."""
        reply = request(self._control, {"cmd": cmd, **fields}, timeout, self._keys)
        if not reply["ok"]:
            raise UserError(reply["error"])
        return reply

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _fresh(self, topic: str, seconds: float) -> Any:
        message, arrived = self._newest.get(topic, (None, 0.0))
        return message if time.monotonic() - arrived <= seconds else None

    def _follow(self) -> None:
        while not self._closing.is_set():
            if received := self._feed.receive(0.1):
                topic, body = received
                try:
                    message: Message = msgspec.json.decode(body, type=TOPICS[topic])
                except msgspec.DecodeError:
                    continue
                if isinstance(message, Command):
                    self._commands.append(message)
                elif isinstance(message, Score):
                    self._scores.append(message)
                self._newest[topic] = (message, time.monotonic())
        self._feed.close()
