"""Passing the feed on to browser tabs."""

import asyncio
import threading
from collections import deque
from contextlib import closing

import msgspec
from aiohttp import web

from ..data.positions import positions_of
from ..io.zmq.feed import Subscription

_MOST_UNSENT_COMMANDS = 16
_KEPT_FOR_NEW_TABS = ("positions", "cue")


class Tab:
    """Holds only the newest message of each topic and a few commands, so a slow tab is skipped, not queued for.

    The page asks for each batch. Otherwise the kernel's and the browser's buffers would be the queue.
    """

    def __init__(self, socket: web.WebSocketResponse) -> None:
        self._socket = socket
        self._newest: dict[str, bytes] = {}
        self._commands: deque[bytes] = deque(maxlen=_MOST_UNSENT_COMMANDS)
        self._has_news = asyncio.Event()
        self.wants_more = asyncio.Event()

    def offer(self, topic: str, frame: bytes) -> None:
        if topic == "command":
            self._commands.append(frame)
        else:
            self._newest[topic] = frame
        self._has_news.set()

    async def deliver(self) -> None:
        while not self._socket.closed:
            await self.wants_more.wait()
            await self._has_news.wait()
            self.wants_more.clear()
            self._has_news.clear()
            frames = [*self._newest.values(), *self._commands]
            self._newest.clear()
            self._commands.clear()
            await self._socket.send_str(b"\n".join(frames).decode(errors="replace"))


class Bridge:
    def __init__(self, feed: Subscription) -> None:
        self._feed = feed
        self._tabs: set[Tab] = set()
        self._kept: dict[str, bytes] = {}
        self._electrodes: list[str] = []
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._follow, args=(asyncio.get_running_loop(),), daemon=True)
        self._thread.start()

    def add(self, tab: Tab) -> None:
        self._tabs.add(tab)
        for topic, frame in self._kept.items():
            tab.offer(topic, frame)

    def remove(self, tab: Tab) -> None:
        self._tabs.discard(tab)

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    def _follow(self, loop: asyncio.AbstractEventLoop) -> None:
        with closing(self._feed):
            while not self._stop.is_set():
                if (message := self._feed.receive(0.1)) is None:
                    continue
                topic, body = message
                if topic == "monitor":
                    names = [electrode["name"] for electrode in msgspec.json.decode(body)["electrodes"]]
                    if names and names != self._electrodes:
                        self._electrodes = names
                        loop.call_soon_threadsafe(self._spread, "positions", msgspec.json.encode(positions_of(names)))
                loop.call_soon_threadsafe(self._spread, topic, body)

    def _spread(self, topic: str, body: bytes) -> None:
        frame = b"%s %s" % (topic.encode(), body)
        if topic in _KEPT_FOR_NEW_TABS:
            self._kept[topic] = frame
        for tab in self._tabs:
            tab.offer(topic, frame)
