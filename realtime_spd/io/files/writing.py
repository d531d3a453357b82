"""Naming and writing files without ever losing one."""

import os
import re
import tempfile
import unicodedata
from itertools import count
from pathlib import Path

from ... import limits
from ...errors import UserError

_NAME = re.compile(rf"\w[\w .-]{{0,{limits.NAME_CHARACTERS - 1}}}(?<![ .])")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def checked_name(name: str, what: str) -> str:
    """The name in one spelling, however its accents were typed."""
    name = unicodedata.normalize("NFC", name)
    # Many scripts write vowels as marks, and join letters with U+200C and U+200D. A word pattern takes neither.
    rest = ("_" if unicodedata.category(each)[0] == "M" or each in "\u200c\u200d" else each for each in name[1:])
    if not _NAME.fullmatch(name[:1] + "".join(rest)) or _WINDOWS_DEVICE.fullmatch(name):
        raise UserError(
            f"{name[:80]!r} cannot be a {what}'s name. Use up to {limits.NAME_CHARACTERS} letters, digits, "
            "spaces, dots and dashes; paths are not accepted."
        )
    return name


def unused_path(path: Path) -> Path:
    """`path`, or the first of name-2, name-3, ... that does not exist."""
    candidates = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(candidate for candidate in candidates if not candidate.exists())


def check_output(path: Path, suffix: str) -> None:
    """Refuse, before long work, an output that could not be written or would displace another kind of file."""
    if path.exists() and (path.suffix.lower() not in (suffix, "") or not path.is_file()):
        raise UserError(f"{path} exists and is not a {suffix} file. Choose another name.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UserError(f"Cannot write {path}: {folder} is not a folder that can be written to.")


def require_writable(folder: Path) -> None:
    """Tried for real, since permissions say nothing of a full or read-only disk."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(bytes(4096))
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror}. Mend that, or use another folder.") from None


def write_atomically(path: Path, content: bytes) -> Path | None:
    """Readers see the old file or the new one, never a part. Returns where an old file was kept."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
            draft = Path(folder, "draft")
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            kept = None
            if path.exists() and (old := path.read_bytes()) != content:
                kept = unused_path(path.with_stem(f"{path.stem}-old"))
                kept.write_bytes(old)
            draft.replace(path)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None
    return kept


def require_file(path: Path) -> None:
    if not path.is_file():
        raise UserError(f"{path} is a folder, not a file." if path.is_dir() else f"{path} does not exist.")
