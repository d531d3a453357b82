"""The XDF container: encoding chunks, and reading the whole chunks of a file that may be cut short."""

import io
import logging
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree.ElementTree import Element, ParseError

import numpy as np

from ...data import limits
from ...data.errors import UserError
from ...data.stream import Source
from ...data.stream_choice import StreamListing
from ...geometry import Array
from ..files.writing import require_file
from .stream_xml import parse_xml, source_of

MAGIC = b"XDF:"
FILE_HEADER, STREAM_HEADER, SAMPLES, CLOCK_OFFSET, BOUNDARY, STREAM_FOOTER = range(1, 7)
BOUNDARY_SIGNATURE = bytes.fromhex("43A546DCCBF5410FB30ED5467383CBE4")


def _varlen(number: int) -> bytes:
    return struct.pack("<BB", 1, number) if number < 256 else struct.pack("<BQ", 8, number)


def chunk(tag: int, body: bytes, stream: int | None = None) -> bytes:
    head = struct.pack("<H", tag) if stream is None else struct.pack("<HI", tag, stream)
    return _varlen(len(head) + len(body)) + head + body


def numeric_chunk(stream: int, samples: Array, stamps: Array) -> bytes:
    layout = [("width", "u1"), ("stamp", "<f8"), ("values", samples.dtype.newbyteorder("<"), samples.shape[1:])]
    rows = np.empty(len(stamps), dtype=layout)
    rows["width"], rows["stamp"], rows["values"] = 8, stamps, samples
    return chunk(SAMPLES, _varlen(len(rows)) + rows.tobytes(), stream)


def text_chunk(stream: int, entries: Sequence[tuple[float, bytes]]) -> bytes:
    rows = (struct.pack("<Bd", 8, stamp) + _varlen(len(text)) + text for stamp, text in entries)
    return chunk(SAMPLES, _varlen(len(entries)) + b"".join(rows), stream)


def clock_offset_chunk(stream: int, time: float, offset: float) -> bytes:
    return chunk(CLOCK_OFFSET, struct.pack("<dd", time, offset), stream)


@dataclass(frozen=True)
class XdfStream:
    id: int
    header: Element

    @cached_property
    def source(self) -> Source:
        return source_of(self.header)

    @cached_property
    def listing(self) -> StreamListing:
        source, kind, source_id = self.source, self.header.findtext("type", ""), self.header.findtext("source_id", "")
        return StreamListing(
            str(self.id), source.name, kind, len(source.channels), source.rate, source.sample_format, source_id
        )


class XdfFile:
    """pyxdf returns wrong numbers from a half-written chunk, so it is shown only the whole ones."""

    def __init__(self, path: Path) -> None:
        require_file(path)
        self.path = path
        self.header = Element("info")
        self.streams: list[XdfStream] = []
        self._whole_bytes = len(MAGIC)
        with path.open("rb") as file:
            if file.read(len(MAGIC)) != MAGIC:
                raise UserError(f"{path} is not an XDF file.")
            try:
                for tag, size in self._chunks(file):
                    if tag == FILE_HEADER:
                        self.header = parse_xml(file.read(size).decode(errors="replace"))
                    elif tag == STREAM_HEADER:
                        stream = int.from_bytes(file.read(4), "little")
                        header = parse_xml(file.read(size - 4).decode(errors="replace"))
                        count = int(header.findtext("channel_count", "0"))
                        limits.require_at_most(count, 64 * limits.STREAM_CHANNELS, "Channels in a stream")
                        self.streams.append(XdfStream(stream, header))
            except (ParseError, ValueError) as error:
                raise UserError(f"{path} has a damaged header: {error}.") from None
        self.ignored_bytes = path.stat().st_size - self._whole_bytes

    def _chunks(self, file: BinaryIO) -> Iterator[tuple[int, int]]:
        """The tag and body size of each whole chunk, with the file at its body."""
        file_size = self.path.stat().st_size
        while (width := int.from_bytes(file.read(1), "little")) in (1, 4, 8):
            length = int.from_bytes(file.read(width), "little")
            end = self._whole_bytes + 1 + width + length
            if length < 2 or end > file_size:
                return
            yield int.from_bytes(file.read(2), "little"), length - 2
            self._whole_bytes = file.seek(end)

    def load(self, streams: Sequence[XdfStream], synchronize: bool) -> list[tuple[Any, Array]]:
        """Each stream's values and timestamps: exact, or with the clock offsets added."""
        import pyxdf

        logging.getLogger("pyxdf").setLevel(logging.CRITICAL)
        if not streams:
            return []
        try:
            with self.path.open("rb", buffering=0) as file:
                loaded, _ = pyxdf.load_xdf(
                    io.BufferedReader(_Prefix(file, self._whole_bytes), 2**20),
                    select_streams=[stream.id for stream in streams],
                    synchronize_clocks=synchronize,
                    dejitter_timestamps=False,
                )
        except Exception as error:  # pyxdf lets any parsing error through.
            raise UserError(f"{self.path} is damaged: {error!r}.") from None
        by_id = {each["info"]["stream_id"]: (each["time_series"], each["time_stamps"]) for each in loaded}
        return [by_id[stream.id] for stream in streams]


class _Prefix(io.RawIOBase):
    """The first `size` bytes of a file."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file, self._size = file, size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(max(0, min(len(buffer), self._size - self._file.tell())))
        buffer[: len(data)] = data
        return len(data)
