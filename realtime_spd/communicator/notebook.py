"""One participant's files: the text being written, all that was said before, and where the communicator stood."""

import os
import shutil
import time
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from ..errors import UserError
from ..io.files.writing import move_into_place, replace_file, scratch_folder
from .board import SHIPPED

Pause = Annotated[float, msgspec.Meta(ge=0.5, le=30)]


class State(msgspec.Struct, frozen=True):
    """`pause` is the seconds between selections."""

    version: Literal[1] = 1
    language: str = "en"
    board: str = ""
    pause: Pause = 2.0
    asleep: bool = False
    calling: bool = False


class Notebook:
    """Change `text` and `state`, and then call `save`. What could not be saved is kept, and tried again."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.text = self._saved_text = self._read("text.txt").rstrip("\r\n")
        try:
            self.state = self._saved_state = msgspec.json.decode(self._read("state.json") or "{}", type=State)
        except msgspec.DecodeError as error:
            raise UserError(f"{folder / 'state.json'} cannot be used: {error}. Delete it; it holds no text.") from None
        self.history = [line.partition("\t")[2] or line for line in self._read("history.txt").splitlines()]
        self._unsaved_history = ""

    def remember(self, text: str) -> bool:
        """Add a text to the history. False if it is empty, or the same as the last one."""
        if not (text := " ".join(text.split())) or self.history[-1:] == [text]:
            return False
        self.history.append(text)
        self._unsaved_history += f"{time.strftime('%Y-%m-%d %H:%M')}\t{text}\n"
        return True

    def save(self) -> None:
        """The history goes first, so that a text which was cleared is always in one of the two files."""
        if self._unsaved_history:
            self._append("history.txt", self._unsaved_history)
            self._unsaved_history = ""
        if self.text != self._saved_text:
            replace_file(self.folder / "text.txt", self.text.encode())
        else:
            self.text = self._read("text.txt").rstrip("\r\n")  # Someone may have edited the file.
        self._saved_text = self.text
        if self.state != self._saved_state:
            replace_file(self.folder / "state.json", msgspec.json.encode(self.state))
            self._saved_state = self.state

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

    def _read(self, name: str) -> str:
        try:
            return (self.folder / name).read_text(encoding="utf-8-sig")
        except FileNotFoundError:
            return ""
        except UnicodeDecodeError:
            raise UserError(f"{self.folder / name} is not UTF-8 text. Save it as UTF-8.") from None
        except OSError as error:
            raise UserError(f"Cannot read {self.folder / name}: {error.strerror}.") from None

    def _append(self, name: str, lines: str) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with (self.folder / name).open("a", encoding="utf-8") as file:
                file.write(lines)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise UserError(f"Cannot write {self.folder / name}: {error.strerror}.") from None
