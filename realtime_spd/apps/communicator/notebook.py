"""One participant's files: the text being written, all that was said before, and where the communicator stood."""

import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from ...errors import UserError
from ...io.files.writing import move_into_place, replace_file, scratch_folder, write_atomically
from .board import SHIPPED

Pause = Annotated[float, msgspec.Meta(ge=0.5, le=30)]


class State(msgspec.Struct, frozen=True):
    """`pause` is the seconds between selections, and `voice` the name of the browser's voice, if one was chosen."""

    version: Literal[1] = 1
    language: str = "en"
    board: str = ""
    pause: Pause = 2.0
    asleep: bool = False
    calling: bool = False
    voice: str = ""


class Notebook:
    """Change `text` and `state`, and then call `save`. What could not be saved is kept, and tried again.

    Unless it is `stored`, as for a person with no name, it reads only its boards and writes nothing that was said.
    """

    def __init__(self, folder: Path, stored: bool = True) -> None:
        self.folder, self.stored = folder, stored
        self.text = self._saved_text = self._unsaved_history = ""
        self.state = self._saved_state = State()
        self.history: list[str] = []
        self._set_aside: str | None = None
        self._cleared = False
        if stored:
            for read in (self._take_up_edit, self._read_history, self._read_state):
                with suppress(UserError):  # A file that cannot be read silences nobody. Saving it will report it.
                    read()

    def remember(self, text: str) -> bool:
        """Add a text to the history. False if it is empty, or the same as the last one."""
        if not (text := " ".join(text.split())) or self.history[-1:] == [text]:
            return False
        self.history.append(text)
        self._unsaved_history += f"{time.strftime('%Y-%m-%d %H:%M')}\t{text}\n"
        return True

    def clear(self) -> None:
        """Empty the text. Its file stays as it is until the history has been saved."""
        self.text, self._cleared = "", True

    def save(self) -> list[str]:
        """Take up an edit of the text's file, and save. Gives the problems, of which none holds up another file."""
        problems = []
        saves = {"text": self._save_text, "history": self._save_history, "state": self._save_state}
        for name, save in saves.items() if self.stored else ():
            try:
                save()
            except UserError as error:
                problems.append(f"The {name} is not being saved. {error}")
        return [*problems, *filter(None, [self._set_aside])]

    def languages(self) -> list[str]:
        folders = (*SHIPPED.iterdir(), *(self.folder / "boards").glob("[!.]*"))
        return sorted({folder.name for folder in folders if folder.is_dir()})

    def boards_folder(self) -> Path:
        """The participant's own copy of the language's boards. The shipped ones serve while it cannot be made."""
        own, shipped = self.folder / "boards" / self.state.language, SHIPPED / self.state.language
        if not own.exists() and shipped.is_dir():
            try:
                with scratch_folder(own.parent) as scratch:
                    (draft := scratch / own.name).mkdir()
                    for path in shipped.iterdir():
                        shutil.copyfile(path, draft / path.name)
                    move_into_place(draft, own)
            except OSError:
                return shipped
        return own

    def _take_up_edit(self) -> None:
        """If someone has edited the text's file, use their text. Whichever text gives way goes into the history."""
        if (found := self._text_on_disk()) is None:
            self._saved_text = ""  # So a file that has gone is written again.
        elif found != self._saved_text:
            self.text, replaced = (found, self.text) if self.text == self._saved_text else (self.text, found)
            self._cleared |= self.remember(replaced)
            self._saved_text, self._set_aside = found, None

    def _save_text(self) -> None:
        """A file that cannot be read is left as it is. A text that was put away is always in one of the two files."""
        self._take_up_edit()
        if self._cleared:
            self._save_history()
        if self.text != self._saved_text:
            replace_file(self.folder / "text.txt", self.text.encode())
            self._saved_text = self.text

    def _read_history(self) -> None:
        self.history = [line.partition("\t")[2] or line for line in _legible_lines(self._read("history.txt") or b"")]

    def _save_history(self) -> None:
        if self._unsaved_history:
            earlier = self._history_as_utf8().rstrip(b"\r\n")
            replace_file(self.folder / "history.txt", earlier + b"\n" * bool(earlier) + self._unsaved_history.encode())
        self._unsaved_history, self._cleared = "", False

    def _read_state(self) -> None:
        try:
            self.state = self._saved_state = msgspec.json.decode(self._read("state.json") or b"{}", type=State)
        except (msgspec.DecodeError, UnicodeError) as error:
            kept = write_atomically(self.folder / "state.json", msgspec.json.encode(self.state))
            self._set_aside = f"state.json could not be used ({error}), and is kept as {kept}. Check the settings."

    def _save_state(self) -> None:
        if self.state != self._saved_state:
            replace_file(self.folder / "state.json", msgspec.json.encode(self.state))
            self._saved_state = self.state

    def _history_as_utf8(self) -> bytes:
        """A file in another encoding is set aside, because adding to it would leave no way to read it whole."""
        content = self._read("history.txt") or b""
        if b"\0" in content or content.decode(errors="replace").encode() != content:
            content = "\n".join(_legible_lines(content)).encode()
            kept = write_atomically(self.folder / "history.txt", content)
            self._set_aside = f"history.txt was not UTF-8 text. Its legible lines stay, and it is kept as {kept}."
        return content

    def _text_on_disk(self) -> str | None:
        try:
            return None if (content := self._read("text.txt")) is None else content.decode("utf-8-sig").rstrip("\r\n")
        except UnicodeDecodeError:
            # It is set aside, so that what is written from now on can still be saved.
            kept = write_atomically(self.folder / "text.txt", self._saved_text.encode())
            self._set_aside = (
                f"text.txt was not UTF-8 text, and is kept as {kept}. To use it, save it as text.txt in UTF-8."
            )
            return self._saved_text

    def _read(self, name: str) -> bytes | None:
        try:
            return (self.folder / name).read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise UserError(f"Cannot read {self.folder / name}: {error.strerror}.") from None


def _legible_lines(content: bytes) -> list[str]:
    return [line.decode("utf-8-sig", "replace") for line in content.splitlines() if b"\0" not in line]
