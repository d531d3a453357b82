"""Passing the feed on to browser tabs."""

import asyncio
import time
from collections import deque
from contextlib import suppress

import msgspec
from aiohttp import web

from ...io.zmq.asynchronous import LOST, Follower
from ...signal.eeg.positions import positions_of

_MOST_UNSENT_EVENTS = 64
_COMMAND_STALE_SECONDS = 1.0
_EVENTS = ("command", "score", "play")
_KEPT_FOR_NEW_TABS = ("positions", "cue")


class Tab:
    """Holds a few events, which follow the newest message of each other topic, so a slow tab is not queued for.

    A `paced` page asks for each batch. Otherwise the kernel's and the browser's buffers would be the queue.
    """

    def __init__(self, socket: web.WebSocketResponse, paced: bool) -> None:
        self._socket, self._paced = socket, paced
        self._newest: dict[str, bytes] = {}
        self._events: deque[tuple[bytes, float]] = deque(maxlen=_MOST_UNSENT_EVENTS)
        self._has_news = asyncio.Event()
        self.wants_more = asyncio.Event()

    def offer(self, topic: str, frame: bytes) -> None:
        if topic == LOST:
            self._newest.clear()
        if topic in _EVENTS:
            lasts = _COMMAND_STALE_SECONDS if topic == "command" else float("inf")
            self._events.append((frame, time.monotonic() + lasts))
        else:
            self._newest[topic] = frame
        self._has_news.set()

    async def deliver(self) -> None:
        with suppress(ConnectionError):
            while True:
                if self._paced:
                    await self.wants_more.wait()
                await self._has_news.wait()
                if not (frames := self._take()):
                    continue
                self.wants_more.clear()
                for text in [b"\n".join(frames)] if self._paced else frames:
                    await self._socket.send_str(text.decode(errors="replace"))

    def _take(self) -> list[bytes]:
        now = time.monotonic()
        frames = [*self._newest.values(), *(frame for frame, expires in self._events if now < expires)]
        self._newest.clear()
        self._events.clear()
        self._has_news.clear()
        return frames


class Visit(msgspec.Struct, frozen=True):
    """Who is in the cap, from a status or a reply to `list`."""

    participant: str
    visit: str | None = None
    named: bool = False


class Fanout:
    """`visit` is that of the last status. It is kept while the service is lost."""

    def __init__(self) -> None:
        self.visit: Visit | None = None
        self._tabs: set[Tab] = set()
        self._kept: dict[str, bytes] = {}
        self._electrodes: list[str] = []

    def add(self, tab: Tab) -> None:
        self._tabs.add(tab)
        for topic, frame in self._kept.items():
            tab.offer(topic, frame)

    def remove(self, tab: Tab) -> None:
        self._tabs.discard(tab)

    async def follow(self, feed: Follower) -> None:
        async for topic, body in feed:
            if topic == LOST:
                self._kept.pop("cue", None)
            elif topic == "status":
                self.visit = msgspec.json.decode(body, type=Visit)
            elif topic == "monitor":
                self._place_electrodes(body)
            self.spread(topic, body)

    def spread(self, topic: str, body: bytes) -> None:
        frame = b"%s %s" % (topic.encode(), body)
        if topic in _KEPT_FOR_NEW_TABS:
            self._kept[topic] = frame
        for tab in self._tabs:
            tab.offer(topic, frame)

    def _place_electrodes(self, monitor: bytes) -> None:
        names = [electrode["name"] for electrode in msgspec.json.decode(monitor)["electrodes"]]
        if names and names != self._electrodes:
            self._electrodes = names
            self.spread("positions", msgspec.json.encode(positions_of(names)))
