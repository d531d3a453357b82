"""Who may use the console: its own pages fully, and guests from named origins to read the feed and show stimuli."""

import logging
from collections.abc import Iterable
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from yarl import URL

from ...errors import UserError, listing
from ...signal.eeg.trials import marker_key

log = logging.getLogger(__name__)

_GUEST_ROUTE = "/feed"
_GUEST_REQUESTS = ("mark", "marks", "clock", "display")
_FILE_ORIGINS = {"null", "file://"}  # What browsers send for a page opened from disk.


def parse_origins(texts: Iterable[str]) -> set[str]:
    """As browsers spell them. A page's whole address stands for its origin."""
    origins = set()
    for text in map(str.strip, texts):
        if text == "null":
            log.warning("Any site can pose as the origin null. With real EEG, serve your page and name its origin.")
            origins |= _FILE_ORIGINS
            continue
        try:
            if (url := URL(text)).scheme not in ("http", "https") or "*" in text:
                raise ValueError
            origins.add(str(url.origin()))
        except ValueError:
            raise UserError(
                f"{text!r} is not an origin. Give --allow-origin as http://HOST:PORT, once for each, "
                "or as null for a page that is opened from a file."
            ) from None
    return origins


def guard(origins: set[str]) -> Middleware:
    """The Host check stops DNS rebinding, and the Origin check stops other sites' scripts."""

    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        port = request.get_extra_info("sockname", ("", 0))[1]
        hosts = {f"{name}:{port}" if port != 80 else name for name in ("127.0.0.1", "localhost")}
        host, origin = request.headers.get("Host"), request.headers.get("Origin")
        if host not in hosts:
            raise web.HTTPForbidden(text="The console answers only on 127.0.0.1 or localhost.")
        if origin is None or origin == f"http://{host}":
            return await handler(request)
        if request.path.endswith(".js") and request.path.count("/") == 1:
            # The modules hold no data. A page that can load them can tell its author that its origin was refused.
            response = await handler(request)
            response.headers["Access-Control-Allow-Origin"] = origin
            return response
        if request.path != _GUEST_ROUTE:
            raise web.HTTPForbidden(text=f"Other sites' pages may use only {_GUEST_ROUTE} and the JavaScript modules.")
        if origin not in origins:
            refusal = f"A page from {origin[:100]} was refused. If it is yours, name it with --allow-origin."
            if origin not in refused and len(refused) < 20:  # A browser hides the reason, and its page keeps trying.
                refused.add(origin)
                log.warning("%s", refusal)
            raise web.HTTPForbidden(text=refusal)
        response = await handler(request)
        if not response.prepared:
            response.headers["Access-Control-Allow-Origin"] = origin
        return response

    refused: set[str] = set()
    return middleware


def check_guest_request(fields: dict[str, Any]) -> None:
    if fields.get("cmd") not in _GUEST_REQUESTS:
        raise UserError(f"This route cannot control the service. It takes {listing(_GUEST_REQUESTS)}.")
    markers = many if isinstance(many := fields.get("markers"), list) else [fields]
    if any(isinstance(each, dict) and marker_key(str(each.get("marker"))) == "end" for each in markers):
        raise UserError("This route cannot control the service, and the marker `end` would end a calibration.")
