"""Holding a recording's samples so that memory does not follow its length."""

import tempfile
import weakref
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from ...errors import UserError
from ...geometry import Array
from ...signal.eeg.recording import Rows

_BYTES_IN_MEMORY = 32 * 2**20


@dataclass(frozen=True, eq=False)
class _RowsOnDisk:
    """Copies in worker processes share the file, which lasts as long as the original."""

    path: Path
    dtype: np.dtype
    shape: tuple[int, int]
    columns: list[int]

    def __getitem__(self, rows: slice) -> Array:
        (start, stop, step), width = rows.indices(self.shape[0]), self.shape[1]
        count, offset = max(0, stop - start) * width, start * width * self.dtype.itemsize
        return np.fromfile(self.path, self.dtype, count, offset=offset).reshape(-1, width)[::step, self.columns]


class RowCollector:
    """Takes blocks of rows. A short recording becomes an array, and a long one a temporary file."""

    def __init__(self, width: int, dtype: DTypeLike) -> None:
        self._blocks = [np.zeros((0, width), dtype)]
        self._width, self._dtype, self._count = width, np.dtype(dtype), 0
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def add(self, block: Array) -> None:
        self._blocks.append(np.ascontiguousarray(block, self._dtype))
        self._count += len(block)
        if self._count * self._width * self._dtype.itemsize > _BYTES_IN_MEMORY:
            try:
                self._folder = self._folder or tempfile.TemporaryDirectory(prefix="realtime-spd-")
                with Path(self._folder.name, "rows").open("ab") as file:
                    file.writelines(each.tobytes() for each in self._blocks)
            except OSError as error:
                raise UserError(
                    f"Cannot keep a long recording in {tempfile.gettempdir()}: {error.strerror}. "
                    "Set TMPDIR to a folder with room for it."
                ) from None
            self._blocks.clear()

    def rows(self, columns: list[int] | None = None) -> Rows:
        columns = list(range(self._width)) if columns is None else columns
        if self._folder is None:
            return np.concatenate(self._blocks).take(columns, axis=1)
        rows = _RowsOnDisk(Path(self._folder.name, "rows"), self._dtype, (self._count, self._width), columns)
        weakref.finalize(rows, self._folder.cleanup)
        return rows
