"""Decoding the body of an XDF chunk of samples. Anything that does not add up is a ValueError."""

import io
import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from ...geometry import Array
from ...signal.eeg.stream import Source

NUMBER_TYPES = {"int8": "i1", "int16": "<i2", "int32": "<i4", "int64": "<i8", "float32": "<f4", "double64": "<f8"}
_STAMP_BYTES = 8
_BLOCK_BYTES = 2**22


def read_varlen(file: BinaryIO) -> int:
    width = int.from_bytes(file.read(1), "little")
    if width not in (1, 4, 8) or len(number := file.read(width)) < width:
        raise ValueError("not a length")
    return int.from_bytes(number, "little")


def check_samples(file: BinaryIO, end: int, source: Source) -> int:
    """The number of samples, if they fill the chunk exactly."""
    if source.sample_format == "string":
        return sum(len(stamps) for _, stamps in text_rows(file, end, source, 0.0))
    count = read_varlen(file)
    stamps, spare = divmod(end - file.tell() - count * (1 + _row_bytes(source)), _STAMP_BYTES)
    if spare or not 0 <= stamps <= count:
        raise ValueError("wrong size")
    return count


def text_rows(file: BinaryIO, end: int, source: Source, last: float) -> Iterator[tuple[list[list[str]], Array]]:
    """`last` is the timestamp before the chunk, from which omitted ones are counted."""
    rows, stamps = [], []
    for _ in range(read_varlen(file)):
        stamped = _exactly(file, 1, end) != b"\0"
        last = struct.unpack("<d", _exactly(file, _STAMP_BYTES, end))[0] if stamped else last + _period(source)
        stamps.append(last)
        rows.append([_exactly(file, read_varlen(file), end).decode(errors="replace") for _ in source.channels])
    if file.tell() != end:
        raise ValueError("wrong size")
    if rows:
        yield rows, np.array(stamps)


def numeric_blocks(file: BinaryIO, end: int, source: Source, last: float) -> Iterator[tuple[Array, Array]]:
    left, width = read_varlen(file), _row_bytes(source)
    longest = 1 + _STAMP_BYTES + width
    while left:
        count = min(left, max(1, _BLOCK_BYTES // longest))
        data = file.read(min(count * longest, end - file.tell()))
        ends = _row_ends(data, count, width)
        file.seek(int(ends[-1]) - len(data), io.SEEK_CUR)
        if not (left := left - count) and file.tell() != end:
            raise ValueError("wrong size")
        stamped = np.diff(ends, prepend=0) == longest
        given = _fields(data, ends[stamped] - width - _STAMP_BYTES, _STAMP_BYTES).view("<f8")[:, 0]
        since = np.arange(count) - np.maximum.accumulate(np.where(stamped, np.arange(count), -1))
        with np.errstate(invalid="ignore"):
            stamps = np.r_[last, given][np.cumsum(stamped)] + since * _period(source)
        last = stamps[-1]
        yield _fields(data, ends - width, width).view(NUMBER_TYPES[source.sample_format]), stamps


def _row_ends(data: bytes, count: int, width: int) -> Array:
    """Each row begins with a byte that says whether a timestamp follows."""
    longest = 1 + _STAMP_BYTES + width
    if len(data) == count * longest and 0 not in data[::longest]:
        return np.arange(1, count + 1) * longest
    ends, position = [], 0
    try:
        for _ in range(count):
            position += longest if data[position] else 1 + width
            ends.append(position)
        data[position - 1]
    except IndexError:
        raise ValueError("wrong size") from None
    return np.array(ends)


def _fields(data: bytes, starts: Array, size: int) -> Array:
    if not len(starts):
        return np.zeros((0, size), np.uint8)
    return np.ndarray((len(data) - size + 1, size), np.uint8, data, strides=(1, 1))[starts].copy(order="C")


def _exactly(file: BinaryIO, size: int, end: int) -> bytes:
    if file.tell() + size > end:
        raise ValueError("wrong size")
    return file.read(size)


def _row_bytes(source: Source) -> int:
    return len(source.channels) * np.dtype(NUMBER_TYPES[source.sample_format]).itemsize


def _period(source: Source) -> float:
    return 1 / source.rate if source.rate > 0 else 0.0
