"""What the console serves besides the feed: its pages, and the models' reports."""

import asyncio
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from ...io.zmq.asynchronous import Requester

_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_PAGE_POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'"
# A report is a file from the data folder, so it gets no script and not the console's origin.
_REPORT_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"


def file_routes(service: Requester) -> list[web.RouteDef]:
    files = {_address(path): path for path in _STATIC.rglob("*.*") if path.suffix in _TYPES}
    routes = [web.get(address, _static(path)) for address, path in (files | {"/": files["/operator"]}).items()]
    return [*routes, web.get("/report/{model}", _report(service))]


def _address(path: Path) -> str:
    """The modules that games import are at the top. Each has one address, or a page would load it twice."""
    if path.name == "index.html":
        return f"/{path.parent.name}"
    return f"/{path.relative_to(_STATIC).as_posix().removeprefix('sdk/')}"


def _respond(body: bytes, suffix: str, policy: str) -> web.Response:
    headers = {"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-cache"}
    return web.Response(body=body, content_type=_TYPES[suffix], charset="utf-8", headers=headers)


def _static(path: Path) -> Handler:
    body = path.read_bytes()

    async def handler(_: web.Request) -> web.Response:
        return _respond(body, path.suffix, _PAGE_POLICY)

    return handler


def _report(service: Requester) -> Handler:
    """The address holds a model's name, and only the service turns that into a path."""

    async def handler(request: web.Request) -> web.Response:
        try:
            reports = (await service.ask({"cmd": "list"})).get("reports", {})
        except TimeoutError as error:
            raise web.HTTPGatewayTimeout(text=str(error)) from None
        if (path := Path(reports.get(request.match_info["model"], ""))).suffix != ".html":
            raise web.HTTPNotFound(text="This participant has no report of that name.")
        try:
            return _respond(await asyncio.to_thread(path.read_bytes), ".html", _REPORT_POLICY)
        except OSError as error:
            text = f"Cannot read {path} ({error.strerror}). If the service is on another machine, open it there."
            raise web.HTTPNotFound(text=text) from None

    return handler
