"""The communicator's text as key presses."""

import logging
import os
import time
from contextlib import closing
from http.client import HTTPConnection, HTTPException

import msgspec

from ...interface.feed import Command, Decision
from .keys import _keyboard_module

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.2


class _Text(msgspec.Struct):
    sheet: str | None
    text: str


class Typist:
    """Types each change to the text of the console on `port`. Text that was there before, or is cleared, is left be."""

    def __init__(self, port: int) -> None:
        self._port, self._keyboard = port, _keyboard_module()
        self._controller = self._keyboard.Controller()
        self._typed = _Text(None, "")
        self._next_poll, self._reachable = 0.0, True

    def command(self, command: Command) -> None:
        """A command names an item. Only the communicator knows what that item writes."""

    def update(self, state: str, decision: Decision | None) -> None:
        if time.monotonic() < self._next_poll:
            return
        current, self._next_poll = self._read(), time.monotonic() + _POLL_SECONDS
        if current and current.sheet == self._typed.sheet:
            kept = len(os.path.commonprefix([self._typed.text, current.text]))  # noqa: RUF071
            for _ in self._typed.text[kept:]:
                self._controller.tap(self._keyboard.Key.backspace)
            for character in current.text[kept:]:
                try:
                    self._controller.type(character)
                except self._controller.InvalidCharacterException:
                    log.warning("This keyboard cannot type %r, so it types ? in its place.", character)
                    self._controller.type("?")
        self._typed = current or self._typed

    def _read(self) -> _Text | None:
        try:
            with closing(HTTPConnection("127.0.0.1", self._port, timeout=_POLL_SECONDS)) as console:
                console.request("GET", "/talk/text")
                text = msgspec.json.decode(console.getresponse().read(), type=_Text)
        except TimeoutError:
            return None
        except (OSError, HTTPException, msgspec.DecodeError):
            if self._reachable:
                log.warning("No console answers on port %d. Run `start --talk`, or give its --port.", self._port)
            self._reachable = False
            return None
        self._reachable = True
        return text
