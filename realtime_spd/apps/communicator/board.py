"""Boards: the small text files that say which items the communicator shows, and what each one does."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...errors import UserError, listing

SHIPPED = Path(__file__).with_name("boards")
FIRST_BOARD = "letters"
VERSION = 1
MOST_ITEMS = 64  # As many as c-VEP has codes.
_MOST_BYTES = 2**16
_MOST_FACE_CHARACTERS = 40
_PLAIN_ACTIONS = ("word", "space", "delete", "delete word", "undo", "clear", "speak", "sleep", "call")
_ACTIONS = ", ".join(f"{{{name}}}" for name in (*_PLAIN_ACTIONS, "say TEXT", "board NAME"))


@dataclass(frozen=True)
class Item:
    """`action` is `write` or one of a board file's actions. `text` is what it writes or says, or the board it opens."""

    face: str
    action: str
    text: str = ""


Board = list[list[Item | None]]
"""Rows, in which None is a gap."""


def board_files(folder: Path) -> dict[str, Path]:
    files = (path for path in sorted(folder.glob("*")) if path.suffix.lower() == ".txt" and path.name[0] not in ".~")
    return {_key(path.stem): path for path in files}


def read_boards(folder: Path) -> dict[str, Board]:
    """The boards of one language by their names, the one to begin with first."""
    if not (files := board_files(folder)):
        raise UserError(f"{folder} has no boards. Add a file {FIRST_BOARD}.txt to it.")
    names = sorted(files, key=lambda name: name != FIRST_BOARD)
    boards = {name: _read_board(files[name], names) for name in names}
    for name in names:
        if names[0] not in reachable(boards, name):
            raise UserError(f"{files[name]} has no way out. Add an item such as: Back = {{board {names[0]}}}")
    return boards


def items_of(board: Board) -> list[Item]:
    return [item for row in board for item in row if item]


def reachable(boards: dict[str, Board], start: str) -> list[str]:
    """The boards that a person can get to from this one, itself included."""
    found = [start]
    for name in found:
        opened = {item.text for item in items_of(boards[name]) if item.action == "board"}
        found.extend(opened.intersection(boards).difference(found))
    return found


def salvaged_boards(folder: Path) -> dict[str, Board]:
    """Those of a folder's boards that have no mistake, with shipped ones in place of the others."""
    spare = SHIPPED / folder.name if (SHIPPED / folder.name).is_dir() else SHIPPED / "en"
    own, shipped = board_files(folder), board_files(spare)
    names = sorted(own | shipped, key=lambda name: name != FIRST_BOARD)
    boards = {}
    for name in names:
        for path in filter(None, (shipped.get(name), own.get(name))):
            with suppress(UserError):
                boards[name] = _read_board(path, names)
    return boards


def _read_board(path: Path, boards: list[str]) -> Board:
    rows: Board = []
    first_lines: dict[str, int] = {}
    for number, line in enumerate(_lines(path), 1):
        try:
            if not (row := _row(line, boards)):
                continue
            rows.append(row)
            for face in (item.face for item in row if item and item.action != "word"):
                if face in first_lines:
                    raise UserError(f"{face} is already on line {first_lines[face]}. Remove or rename one of the two.")
                first_lines[face] = number
            if sum(map(len, rows)) > MOST_ITEMS:
                raise UserError(f"A board holds at most {MOST_ITEMS} items and gaps. Move some to another board.")
        except UserError as error:
            raise UserError(f"{path}, line {number}: {error}") from None
    if len(first_lines) < 2:
        raise UserError(f"{path} needs two or more items. Write a row on each line, with | between its items.")
    return rows


def _lines(path: Path) -> list[str]:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise UserError(f"{path} is over {_MOST_BYTES:,} bytes, which is too large for a board. Move it elsewhere.")
        return unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig")).splitlines()
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def _row(line: str, boards: list[str]) -> list[Item | None]:
    """Tabs part the items of a row that was pasted from a spreadsheet."""
    if line.lstrip().startswith("#"):
        return []
    if version := re.fullmatch(r"\s*version\s*[=:]\s*(\d+)\s*", line, re.IGNORECASE):
        if version[1] != str(VERSION):
            raise UserError(f"This program reads boards of version {VERSION}. Upgrade it, or remove this line.")
        return []
    cells = [cell.strip() for cell in line.split("|" if "|" in line else "\t")]
    while cells and not cells[-1]:
        cells.pop()
    return [_item(cell, boards) if cell else None for cell in cells]


def _item(cell: str, boards: list[str]) -> Item:
    if len(cell) == 1:
        return Item(cell, "write", cell)
    face, parted, does = (part.strip() for part in cell.partition("="))
    if not parted or face.startswith("{"):
        face, does = "" if cell.startswith("{") else cell, cell
    elif not face or not does:
        raise UserError(f"{cell} lacks one side of its =. Write what is shown, then =, then what it writes.")
    item = _action(face, does, boards) if len(does) > 1 and {"{", "}"} & set(does) else Item(face, "write", does)
    if len(item.face) > _MOST_FACE_CHARACTERS:
        raise UserError(
            f"{item.face[:20]}... is too long to show. Give it a face of up to {_MOST_FACE_CHARACTERS} characters, "
            "as in: Water = I would like some water. If these are several items, put | between them."
        )
    return item


def _action(face: str, does: str, boards: list[str]) -> Item:
    if not (braced := re.fullmatch(r"\{([^{}]*)\}", does)):
        raise UserError(
            f"{does} is not one action between {{ and }}. Write an item as in Delete = {{delete}}, "
            "and put | between items."
        )
    words = " ".join(braced[1].split())
    name, _, text = words.partition(" ")
    if words.lower() in _PLAIN_ACTIONS:
        return Item(face or words.capitalize(), words.lower())
    if name.lower() == "say" and text:
        return Item(face or text, "say", text)
    if name.lower() == "board" and text:
        if (board := _key(text).removesuffix(".txt")) not in boards:
            raise UserError(f"There is no board {text}. Add the file {board}.txt, or use one of {listing(boards)}.")
        return Item(face or text, "board", board)
    raise UserError(f"There is no action {does}. The actions are {_ACTIONS}.")


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
