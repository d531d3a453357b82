"""The communicator's routes. Its page runs the selections, and all that they change is kept on this side."""

import asyncio
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import msgspec
from aiohttp import web

from ...errors import UserError
from ...io.zmq.asynchronous import Requester
from ..communicator.conversation import Conversation
from ..communicator.notebook import Pause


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


class _Talk:
    def __init__(self, service: Requester) -> None:
        self._service, self._lock = service, asyncio.Lock()
        self._conversations: dict[str, Conversation] = {}  # By folder. One may hold text that could not be saved yet.
        self._participant = self._folder = ""

    async def view(self, _: web.Request) -> web.Response:
        return await self._answer(lambda conversation: conversation.refresh(), ask_who=True)

    async def adjust(self, request: web.Request) -> web.Response:
        changes = msgspec.to_builtins(await _body(request, _Adjustment))
        return await self._answer(lambda conversation: conversation.adjust(**changes), ask_who=True)

    async def choose(self, request: web.Request) -> web.Response:
        """The service is not asked, so a choice counts even if the service died just after its command."""
        choice = await _body(request, _Choice)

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

        return await self._answer(act, ask_who=not self._folder)

    async def text(self, _: web.Request) -> web.Response:
        async with self._lock:
            if not (conversation := self._conversations.get(self._folder)):
                return web.json_response({"sheet": None, "text": ""})
            return web.json_response({"sheet": conversation.sheet, "text": conversation.notebook.text})

    async def _answer(self, act: Callable[[Conversation], str | None], ask_who: bool) -> web.Response:
        def work() -> dict[str, Any]:
            if self._folder not in self._conversations:
                self._conversations[self._folder] = Conversation(Path(self._folder, "talk"))
            speech = act(conversation := self._conversations[self._folder])
            return self._view(conversation) | {"speech": speech}

        try:
            listed = await self._service.ask({"cmd": "list"}) if ask_who else None
            async with self._lock:
                if listed and "folder" not in listed:
                    raise UserError(listed.get("error", "The service is older than this console. Upgrade it."))
                if listed:
                    self._participant, self._folder = listed["participant"], listed["folder"]
                # In a thread, since this loop also carries the page's markers, which must not wait for the disk.
                return web.json_response(await asyncio.to_thread(work), headers={"Cache-Control": "no-store"})
        except (TimeoutError, UserError) as error:
            return web.json_response({"error": str(error)}, status=503 if isinstance(error, TimeoutError) else 409)

    def _view(self, conversation: Conversation) -> dict[str, Any]:
        notebook, offer = conversation.notebook, conversation.offer
        shown = {
            "participant": self._participant,
            "text": notebook.text,
            "rows": offer.rows if offer else [],
            "items": {name: {"face": i.face, "action": i.action} for name, i in (offer.items if offer else {}).items()},
            "prior": offer and offer.prior,
            "wake_steps": conversation.sleep.steps,
            **msgspec.structs.asdict(notebook.state),
        }
        return shown | {
            "turn": hashlib.sha256(msgspec.json.encode(shown)).hexdigest()[:16],
            "problems": conversation.problems,
            "languages": notebook.languages(),
            "folder": str(notebook.folder),
        }


async def _body(request: web.Request, kind: type[Any]) -> Any:
    try:
        return msgspec.json.decode(await request.read(), type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise web.HTTPBadRequest(text=f"Bad request: {error}.") from None


def talk_routes(service: Requester) -> list[web.RouteDef]:
    talk = _Talk(service)
    return [
        web.get("/talk/view", talk.view),
        web.get("/talk/text", talk.text),
        web.post("/talk/choose", talk.choose),
        web.post("/talk/adjust", talk.adjust),
    ]
