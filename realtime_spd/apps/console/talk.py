"""The communicator's routes. Its page runs the selections, and all that they change is kept on this side."""

import asyncio
import hashlib
import logging
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Annotated, Any

import msgspec
from aiohttp import web

from ...errors import UserError
from ...io.zmq.asynchronous import Requester
from ..communicator.chime import chime, why_silent
from ..communicator.conversation import Conversation
from ..communicator.notebook import Pause
from .fanout import Fanout, Visit

log = logging.getLogger(__name__)

_BETWEEN_CHIMES_SECONDS = 0.4


class _Choice(msgspec.Struct, forbid_unknown_fields=True):
    """`turn` is that of the view in which it was made. With no `item`, a selection of `seconds` chose nothing."""

    turn: str
    item: str | None = None
    seconds: Annotated[float, msgspec.Meta(ge=0)] = 0.0
    by_hand: bool = False


class _Adjustment(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    language: str | None = None
    pause: Pause | None = None
    calling: bool | None = None
    voice: Annotated[str, msgspec.Meta(max_length=200)] | None = None


class _Talk:
    """The service is asked only when the visit changes, so the text and the call work while it is lost."""

    def __init__(self, service: Requester, fanout: Fanout) -> None:
        self._service, self._fanout, self._lock = service, fanout, asyncio.Lock()
        self._stored: dict[Path, Conversation] = {}  # One may hold text that could not be saved yet.
        self._visit: Visit | None = None
        self._conversation: Conversation | None = None
        self._chime_failure: str | None = None

    @property
    def _current(self) -> Conversation | None:
        return self._conversation if self._fanout.visit in (self._visit, None) else None

    async def view(self, _: web.Request) -> web.Response:
        return await self._answer(Conversation.refresh)

    async def adjust(self, request: web.Request) -> web.Response:
        changes = msgspec.to_builtins(await body_of(request, _Adjustment))
        return await self._answer(lambda conversation: conversation.adjust(**changes))

    async def choose(self, request: web.Request) -> web.Response:
        choice = await body_of(request, _Choice)

        def act(conversation: Conversation) -> str | None:
            if choice.turn != self._view(conversation)["turn"]:
                return None
            if choice.item is None:
                conversation.miss(choice.seconds)
                return None
            speech = conversation.choose(choice.item)
            if choice.by_hand:  # The bridge must not type this, or its keys would come back here as choices.
                conversation.new_sheet()
            return speech

        return await self._answer(act)

    async def text(self, _: web.Request) -> web.Response:
        async with self._lock:
            if not (conversation := self._current):
                return web.json_response({"sheet": None, "text": ""})
            return web.json_response({"sheet": conversation.sheet, "text": conversation.notebook.text})

    async def ringing(self, _: web.Application) -> AsyncIterator[None]:
        """Sounds each call for as long as it lasts, whatever becomes of the page."""

        async def ring() -> None:
            while True:
                if self._current and self._current.notebook.state.calling and not why_silent():
                    await self._chime()
                await asyncio.sleep(_BETWEEN_CHIMES_SECONDS)

        task = asyncio.create_task(ring())
        yield
        task.cancel()

    async def _chime(self) -> None:
        try:
            await asyncio.to_thread(chime)
            self._chime_failure = None
        except Exception as error:  # Each system's player fails in its own way, and none may silence later calls.
            if not self._chime_failure:
                log.warning("The communicator calls for attention, and cannot be heard: %s", error)
            self._chime_failure = f"The last chime failed ({error}). Check the loudspeaker."

    async def _answer(self, act: Callable[[Conversation], str | None]) -> web.Response:
        def work(conversation: Conversation) -> dict[str, Any]:
            speech = act(conversation)
            return self._view(conversation) | {"speech": speech}

        try:
            async with self._lock:
                # In a thread, since this loop also carries the page's markers, which must not wait for the disk.
                view = await asyncio.to_thread(work, self._current or await self._begin_visit())
                return web.json_response(view, headers={"Cache-Control": "no-store"})
        except (TimeoutError, UserError) as error:
            return web.json_response({"error": str(error)}, status=503 if isinstance(error, TimeoutError) else 409)

    async def _begin_visit(self) -> Conversation:
        if "named" not in (listed := await self._service.ask({"cmd": "list"})):
            raise UserError(listed.get("error", "The service is older than this console. Upgrade it."))
        visit, folder = msgspec.convert(listed, Visit), Path(listed["folder"], "talk")
        if visit != self._visit or not self._conversation:
            conversation = self._stored.get(folder) if visit.named else None
            conversation = conversation or await asyncio.to_thread(Conversation, folder, visit.named)
            self._visit, self._conversation = visit, conversation
            if visit.named:
                self._stored[folder] = conversation
        return self._conversation

    def _view(self, conversation: Conversation) -> dict[str, Any]:
        notebook, offer = conversation.notebook, conversation.offer
        shown = {
            "folder": str(notebook.folder) if notebook.stored else None,
            "text": notebook.text,
            "rows": offer.rows if offer else [],
            "items": {name: {"face": i.face, "action": i.action} for name, i in (offer.items if offer else {}).items()},
            "prior": offer and offer.prior,
            "wake_steps": conversation.sleep.steps,
            **msgspec.structs.asdict(notebook.state),
        }
        return shown | {
            "turn": hashlib.sha256(msgspec.json.encode(shown)).hexdigest()[:16],
            "said": conversation.said,
            "problems": conversation.problems,
            "why_silent": why_silent() or self._chime_failure,
            "languages": notebook.languages(),
            **msgspec.to_builtins(self._visit),
        }


async def body_of(request: web.Request, kind: type[Any]) -> Any:
    try:
        return msgspec.json.decode(await request.read(), type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise web.HTTPBadRequest(text=f"Bad request: {error}.") from None


def add_talk(app: web.Application, service: Requester, fanout: Fanout) -> None:
    talk = _Talk(service, fanout)
    app.add_routes([web.get("/talk/view", talk.view), web.get("/talk/text", talk.text)])
    app.add_routes([web.post("/talk/choose", talk.choose), web.post("/talk/adjust", talk.adjust)])
    app.cleanup_ctx.append(talk.ringing)
