"""The console's web server, on loopback only."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler

from ..data import limits
from ..data.errors import UserError
from ..data.messages import TOPICS
from ..data.positions import standard_positions
from ..io.zmq import feed
from .bridge import Bridge, Tab

_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_REQUEST_SECONDS = 3.0
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


@web.middleware
async def _same_site_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    """The Host check stops DNS rebinding, and the Origin check stops other sites' scripts."""
    port = request.get_extra_info("sockname", ("", 0))[1]
    hosts = {f"{name}:{port}" if port != 80 else name for name in ("127.0.0.1", "localhost")}
    host, origin = request.headers.get("Host"), request.headers.get("Origin")
    if host not in hosts or origin not in (None, f"http://{host}"):
        raise web.HTTPForbidden(text="The console answers only its own pages, on 127.0.0.1 or localhost.")
    return await handler(request)


class Console:
    def __init__(self, bridge: Bridge, control: str, keys: Path | None) -> None:
        self._bridge, self._control, self._keys = bridge, control, keys
        self.app = web.Application(middlewares=[_same_site_only])
        self.app.router.add_get("/ws", self._socket)
        pages = {"/": "operator.html", "/participant": "participant.html"}
        for route, name in (pages | {f"/{path.name}": path.name for path in _STATIC.iterdir()}).items():
            self.app.router.add_get(route, _file(_STATIC / name))

    async def _socket(self, incoming: web.Request) -> web.WebSocketResponse:
        """A tab sends `more` for the next batch of the feed, or a control request with an `id`."""
        socket = web.WebSocketResponse(max_msg_size=limits.REQUEST_BYTES, timeout=0.2)
        await socket.prepare(incoming)
        self._bridge.add(tab := Tab(socket))
        tasks = {asyncio.create_task(tab.deliver())}
        try:
            async for message in socket:
                if message.type == WSMsgType.TEXT and message.data == "more":
                    tab.wants_more.set()
                elif message.type == WSMsgType.TEXT and len(tasks) < 8:
                    tasks.add(task := asyncio.create_task(self._relay(socket, message.data)))
                    task.add_done_callback(tasks.discard)
        finally:
            self._bridge.remove(tab)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        return socket

    async def _relay(self, socket: web.WebSocketResponse, text: str) -> None:
        identifier = None
        try:
            fields = msgspec.json.decode(text, type=dict[str, Any])
            identifier = fields.pop("id", None)
            reply = await _in_daemon_thread(lambda: feed.request(self._control, fields, _REQUEST_SECONDS, self._keys))
        except (msgspec.DecodeError, RecursionError, TimeoutError, UserError) as error:
            reply = {"ok": False, "error": str(error)}
        with suppress(ConnectionError):
            await socket.send_str(f"reply {msgspec.json.encode(reply | {'id': identifier}).decode()}")


async def _in_daemon_thread(work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Unlike asyncio's own threads, this one does not hold up Ctrl-C while a dead service is waited for."""
    future: Future[dict[str, Any]] = Future()

    def run() -> None:
        future.set_running_or_notify_cancel()
        try:
            future.set_result(work())
        except (TimeoutError, UserError) as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


def _file(path: Path) -> Handler:
    body = path.read_bytes()

    async def handler(_: web.Request) -> web.Response:
        return web.Response(body=body, content_type=_TYPES[path.suffix], charset="utf-8", headers=_HEADERS)

    return handler


def run_console(
    port: int, pub: str, control: str, keys: Path | None, plain_feed: bool, on_ready: Callable[[str], None]
) -> None:
    """Serve until interrupted."""
    standard_positions()

    async def serve() -> None:
        bridge = Bridge(feed.Subscription(pub, TOPICS, None if plain_feed else keys))
        runner = web.AppRunner(Console(bridge, control, keys).app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, "127.0.0.1", port).start()
            except OSError as error:
                raise UserError(
                    f"Cannot listen on port {port} ({error.strerror}). Choose another with --port."
                ) from None
            on_ready(f"http://127.0.0.1:{runner.addresses[0][1]}/")
            await asyncio.Event().wait()
        finally:
            bridge.close()
            await runner.cleanup()

    with suppress(KeyboardInterrupt):
        asyncio.run(serve())
