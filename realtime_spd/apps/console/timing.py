"""The route of the timing check. Its page flashes a patch, and this side measures what the photodiode saw."""

import asyncio
import base64
import threading
from typing import Annotated, Any

import msgspec
from aiohttp import web

from ...errors import UserError
from ...io.zmq.asynchronous import Requester
from ...offline.timing.trace import capture
from .talk import body_of

_PATIENCE_SECONDS = 10.0


class _Check(msgspec.Struct, forbid_unknown_fields=True):
    channel: str
    seconds: Annotated[float, msgspec.Meta(ge=2, le=600)]
    refresh_hz: Annotated[float, msgspec.Meta(ge=1, le=2000)]


def timing_route(service: Requester) -> web.RouteDef:
    async def handler(request: web.Request) -> web.Response:
        check, loop, stop = await body_of(request, _Check), asyncio.get_running_loop(), threading.Event()

        def ask(fields: dict[str, Any]) -> dict[str, Any]:
            return asyncio.run_coroutine_threadsafe(service.ask(fields), loop).result(_PATIENCE_SECONDS)

        def work() -> dict[str, Any]:
            trace = capture(ask, check.channel, check.seconds, stop.wait)
            from ...offline.timing import measurement, plot, verdict  # Slow to import, so not while the patch flashes.

            timing = measurement.measure(trace, check.refresh_hz)
            picture = base64.b64encode(plot.plot(timing)).decode()
            return msgspec.to_builtins(verdict.result_of(timing)) | {"plot": f"data:image/png;base64,{picture}"}

        loop.call_later(check.seconds + _PATIENCE_SECONDS, stop.set)
        try:
            return web.json_response(await asyncio.to_thread(work))
        except (TimeoutError, UserError) as error:
            return web.json_response({"error": str(error)}, status=409)
        finally:
            stop.set()

    return web.post("/timing/measure", handler)
