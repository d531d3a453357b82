"""Naming and writing files without ever losing one."""

import os
import re
import shutil
import tempfile
import time
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock

from ... import limits
from ...errors import UserError

_NAME = re.compile(rf"\w[\w .-]{{0,{limits.NAME_CHARACTERS - 1}}}(?<![ .])")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_SCRATCH_PREFIX = ".writing-"
_LOCK_NAME = "lock"
_UNLOCKED_SECONDS = 3600
_RETRY_SECONDS = (0.05, 0.2, 0.5)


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


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder for drafts, which is removed afterwards. So are those that a killed program left there.

    It is not a `TemporaryDirectory`, since on Windows files moved out of one stay readable only by their owner.
    """
    parent.mkdir(parents=True, exist_ok=True)
    for left in parent.glob(f"{_SCRATCH_PREFIX}*"):
        with suppress(OSError, NotImplementedError):
            if _is_abandoned(left):
                shutil.rmtree(left)
    (folder := parent / f"{_SCRATCH_PREFIX}{uuid.uuid4().hex[:12]}").mkdir()
    lock = FileLock(folder / _LOCK_NAME, timeout=0)
    try:
        with suppress(OSError, NotImplementedError):  # Where nothing can be locked, nothing counts as abandoned.
            lock.acquire()
        (drafts := folder / "drafts").mkdir()
        yield drafts
    finally:
        lock.release()
        shutil.rmtree(folder, ignore_errors=True)


def _is_abandoned(folder: Path) -> bool:
    """The system releases a lock when its program dies. A folder without drafts may be about to be locked."""
    if not (folder / "drafts").exists():
        return time.time() - folder.stat().st_mtime > _UNLOCKED_SECONDS
    with FileLock(folder / _LOCK_NAME, timeout=0):  # Raises TimeoutError, an OSError, while it is in use.
        return True


def move_into_place(draft: Path, path: Path) -> None:
    """Windows refuses to replace a file while a reader or a virus scanner has it open, so that is tried again."""
    for wait in _RETRY_SECONDS:
        try:
            draft.replace(path)
            return
        except PermissionError:
            time.sleep(wait)
    draft.replace(path)


def replace_file(path: Path, content: bytes) -> None:
    """Readers see the old file or the new one, never a part. The old one is not kept."""
    try:
        with scratch_folder(path.parent) as folder:
            with (draft := folder / "draft").open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            move_into_place(draft, path)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None


def write_atomically(path: Path, content: bytes) -> Path | None:
    """Like `replace_file`, but a different file that is there is first copied to another name, which is returned."""
    try:
        old = path.read_bytes() if path.exists() else content
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None
    if old == content:
        replace_file(path, content)
        return None
    replace_file(kept := unused_path(path.with_stem(f"{path.stem}-old")), old)
    try:
        replace_file(path, content)
    except UserError:
        kept.unlink()  # The old file is still in its place.
        raise
    return kept


def require_file(path: Path) -> None:
    if not path.is_file():
        raise UserError(f"{path} is a folder, not a file." if path.is_dir() else f"{path} does not exist.")
