"""The console's web server, on loopback only."""

import asyncio
import threading
import uuid
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import zmq.asyncio
from aiohttp import WSMsgType, web

from ... import limits
from ...errors import UserError
from ...interface.feed import TOPICS
from ...io.zmq.asynchronous import Follower, Requester
from ...signal.eeg.positions import standard_positions
from .access import check_guest_request, guard, parse_origins
from .fanout import Fanout, Tab
from .files import file_routes
from .talk import add_talk
from .timing import timing_route

_REQUEST_SECONDS = 3.0
_BETWEEN_PAGES = ("play", "watching")  # From the operator's page to the participant's; the service has no part.
_MOST_UNANSWERED = 64  # For each tab. Past this its socket is not read, so requests wait and none is dropped.


@dataclass
class _Screen:
    """A tab's last `display` request. When the tab goes, the service is told that its stimulus has stopped."""

    page: str
    report: dict[str, Any] | None = None


class Console:
    def __init__(self, fanout: Fanout, service: Requester, origins: set[str]) -> None:
        self._fanout, self._service = fanout, service
        self.app = web.Application(middlewares=[guard(origins)])
        self.app.add_routes([web.get("/ws", self._socket), web.get("/feed", self._socket), *file_routes(service)])
        self.app.add_routes([timing_route(service)])
        add_talk(self.app, service, fanout)

    async def _socket(self, incoming: web.Request) -> web.WebSocketResponse:
        """A tab sends `more` for the next batch of the feed, or a request with an `id`."""
        guest = incoming.path != "/ws"
        socket = web.WebSocketResponse(max_msg_size=limits.REQUEST_BYTES, timeout=0.2, compress=False)
        await socket.prepare(incoming)
        self._fanout.add(tab := Tab(socket, paced=not guest or "paced" in incoming.query))
        screen = _Screen(uuid.uuid4().hex)
        delivery, relays = asyncio.create_task(tab.deliver()), set[asyncio.Task[None]]()
        try:
            async for message in socket:
                if message.type == WSMsgType.TEXT and message.data == "more":
                    tab.wants_more.set()
                elif message.type == WSMsgType.TEXT:
                    relays.add(relay := asyncio.create_task(self._relay(socket, message.data, guest, screen)))
                    relay.add_done_callback(relays.discard)
                    if len(relays) >= _MOST_UNANSWERED:
                        await asyncio.wait(relays, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._fanout.remove(tab)
            delivery.cancel()
            await asyncio.gather(delivery, *relays, return_exceptions=True)  # A closing tab's last marks still count.
            if screen.report:
                with suppress(TimeoutError):
                    await self._service.ask(screen.report | {"stimulating": False})
        return socket

    async def _relay(self, socket: web.WebSocketResponse, text: str, guest: bool, screen: _Screen) -> None:
        identifier = None
        try:
            fields = msgspec.json.decode(text, type=dict[str, Any])
            identifier = fields.pop("id", None)
            if guest:
                check_guest_request(fields)
            if fields.get("cmd") == "display":
                fields = screen.report = fields | {"page": screen.page}
            reply = await self._answer(fields)
        except (msgspec.DecodeError, RecursionError, TimeoutError, UserError) as error:
            reply = {"ok": False, "error": str(error)}
        with suppress(ConnectionError):
            await socket.send_str(f"reply {msgspec.json.encode(reply | {'id': identifier}).decode()}")

    async def _answer(self, fields: dict[str, Any]) -> dict[str, Any]:
        if fields.get("cmd") not in _BETWEEN_PAGES:
            return await self._service.ask(fields)
        self._fanout.spread(fields["cmd"], b"{}")
        return {"ok": True}


def run_console(
    port: int,
    pub: str,
    control: str,
    keys: Path | None,
    plain_feed: bool,
    on_ready: Callable[[str], None],
    *,
    stop: threading.Event | None = None,
    origins: Iterable[str] = (),
) -> None:
    """Serve until interrupted, or until `stop` is set. Pages from `origins` may use /feed and the stimulus modules."""
    allowed = parse_origins(origins)
    standard_positions()

    async def serve() -> None:
        async with AsyncExitStack() as stack:
            stack.callback((context := zmq.asyncio.Context()).destroy, linger=0)
            feed, fanout = Follower(context, pub, TOPICS, None if plain_feed else keys), Fanout()
            stack.callback((service := Requester(context, control, keys, _REQUEST_SECONDS)).close)
            stack.callback((following := asyncio.create_task(fanout.follow(feed))).cancel)
            runner = web.AppRunner(Console(fanout, service, allowed).app, access_log=None, shutdown_timeout=0.1)
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
            on_ready(await _listen(runner, port))
            while not (stop and stop.is_set()):
                if (await asyncio.wait([following], timeout=0.1))[0]:
                    following.result()

    # pyzmq needs the selector loop, which is not the default on Windows.
    with suppress(KeyboardInterrupt), asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(serve())


async def _listen(runner: web.AppRunner, port: int) -> str:
    try:
        await web.TCPSite(runner, "127.0.0.1", port).start()
    except OSError as error:
        raise UserError(f"Cannot listen on port {port} ({error.strerror}). Choose another with --port.") from None
    return f"http://127.0.0.1:{runner.addresses[0][1]}/"
