"""Writing files so that a failure loses nothing."""

import errno
import os
from itertools import count
from pathlib import Path

import pytest

from realtime_spd import UserError
from realtime_spd.io.files.writing import replace_file, scratch_folder, write_atomically


@pytest.mark.parametrize("failing", [1, 2], ids=["the backup", "the new file"])
def test_a_full_disk_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch, failing):
    def fsync(_, calls=count(1)):  # noqa: B008
        if next(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "model.npz").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(UserError, match="No space left"):
        write_atomically(path, b"new")
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == {"model.npz": b"old"}
    assert write_atomically(path, b"new").read_bytes() == b"old" and path.read_bytes() == b"new"


def test_drafts_are_not_made_in_a_private_folder(tmp_path):
    """On Windows, a file keeps the permissions of the folder that it was made in."""
    (usual := tmp_path / "usual").mkdir()
    with scratch_folder(tmp_path) as drafts:
        assert drafts.stat().st_mode == drafts.parent.stat().st_mode == usual.stat().st_mode


def test_a_file_that_a_reader_holds_for_a_moment_is_still_replaced(tmp_path, monkeypatch):
    def held_once(draft, target):
        monkeypatch.undo()
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(Path, "replace", held_once)
    replace_file(tmp_path / "text.txt", b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"new"]
