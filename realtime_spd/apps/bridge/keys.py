"""Commands as key presses."""

import time
from collections.abc import Mapping
from typing import Any

from ...errors import UserError, listing
from ...interface.feed import Command, Decision

_TAP_SECONDS = 0.06  # A game that polls the keyboard once a frame would miss a shorter one.
_ALIASES = {"escape": "esc", "return": "enter", "control": "ctrl", "pageup": "page_up", "pagedown": "page_down"}


class Keys:
    """`tapped` and `held` map labels to keys, such as `a`, `space` or `ctrl+z`.

    A held key goes down at its command, and comes up at the first decision that is not of its class, or with none.
    """

    def __init__(self, tapped: Mapping[str, str], held: Mapping[str, str]) -> None:
        keyboard = _keyboard_module()
        self._chords = {label: _chord(text, keyboard) for label, text in {**tapped, **held}.items()}
        self._held = set(held)
        self._controller = keyboard.Controller()
        self._down: tuple[str, float] | None = None

    def command(self, command: Command) -> None:
        self._release()
        if chord := self._chords.get(command.label):
            self._down = (command.label, time.monotonic())
            for key in chord:
                self._controller.press(key)

    def update(self, state: str, decision: Decision | None) -> None:
        if self._down is None:
            return
        label, since = self._down
        lasts = label in self._held and decision is not None and decision.label == label
        if state == "lost" or not (lasts or time.monotonic() - since < _TAP_SECONDS):
            self._release()

    def _release(self) -> None:
        if self._down:
            for key in reversed(self._chords[self._down[0]]):
                self._controller.release(key)
        self._down = None


def _keyboard_module() -> Any:
    try:
        from pynput import keyboard
    except ModuleNotFoundError:
        raise
    except ImportError:  # pynput connects to the desktop as it is imported.
        raise UserError(
            "There is no desktop to send keys to. Run `bridge` in the desktop of the program that it drives; "
            "on Linux, DISPLAY must name its X server."
        ) from None
    return keyboard


def _chord(text: str, keyboard: Any) -> list[Any]:
    names = [text] if len(text) == 1 else [name.strip() for name in text.split("+")]
    return [_key(_ALIASES.get(name.lower(), name.lower()), text, keyboard) for name in names]


def _key(name: str, text: str, keyboard: Any) -> Any:
    if name in keyboard.Key.__members__:
        return keyboard.Key[name]
    if len(name) != 1 or not name.isprintable():
        named = listing(keyboard.Key.__members__, 100)
        raise UserError(f"There is no key {text!r}. Give one character, several keys joined by +, or one of {named}.")
    # On X, a character is sent as an event that many games ignore, but a key code moves the key itself.
    on_x = keyboard.Controller.__module__.endswith("_xorg")
    by_code = on_x and name in "abcdefghijklmnopqrstuvwxyz0123456789 `-=[]\\;',./"
    return keyboard.KeyCode.from_vk(ord(name)) if by_code else keyboard.KeyCode.from_char(name)
