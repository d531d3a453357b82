"""The XDF container: encoding chunks, and reading the sound chunks of a file that may be cut short or damaged."""

import logging
import re
import struct
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree.ElementTree import Element, ParseError

import numpy as np

from ... import limits
from ...errors import UserError
from ...geometry import Array
from ...signal.eeg.stream import Source
from ...signal.eeg.stream_choice import StreamListing
from ..files.writing import require_file
from .clocks import synchronized
from .samples import NUMBER_TYPES, check_samples, numeric_blocks, read_varlen, text_rows
from .stream_xml import parse_xml, source_of

log = logging.getLogger(__name__)

MAGIC = b"XDF:"
FILE_HEADER, STREAM_HEADER, SAMPLES, CLOCK_OFFSET, BOUNDARY, STREAM_FOOTER = range(1, 7)
BOUNDARY_SIGNATURE = bytes.fromhex("43A546DCCBF5410FB30ED5467383CBE4")

_CHUNK_START = re.compile(rb"(?=(\x01.|\x04.{4}|\x08.{5}\0{3})[\x02-\x06]\0)", re.DOTALL)
_SEARCH_BYTES = 2**16
_XML_BYTES = 64 * 2**20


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
    """An index of a file's sound chunks. pyxdf would give wrong numbers for half-written ones, and hides damage.

    `ignored_bytes` counts all that could not be read; a warning says so.
    """

    def __init__(self, path: Path) -> None:
        require_file(path)
        self.path = path
        self.header = Element("info")
        self.ignored_bytes = 0
        self._size = path.stat().st_size
        self._streams: dict[int, XdfStream] = {}
        self._bodies: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self._offsets: dict[int, list[tuple[float, float]]] = defaultdict(list)
        self._counts: Counter[int] = Counter()
        self._footer_counts: dict[int, int] = {}
        with path.open("rb") as file:
            if file.read(len(MAGIC)) != MAGIC:
                raise UserError(f"{path} is not an XDF file.")
            self._index(file)
        self.streams = list(self._streams.values())

    def sample_count(self, stream: XdfStream) -> int:
        return self._counts[stream.id]

    def load(self, streams: Sequence[XdfStream], synchronize: bool) -> list[tuple[Any, Array]]:
        """Each stream's values and timestamps: exact, or with the clock offsets added."""
        loaded = []
        for stream in streams:
            blocks, source = list(self.blocks(stream)), stream.source
            stamps = np.concatenate([np.zeros(0), *(stamps for _, stamps in blocks)])
            values: Any
            if source.sample_format == "string":
                values = [row for rows, _ in blocks for row in rows]
            else:
                none = np.zeros((0, len(source.channels)), NUMBER_TYPES[source.sample_format])
                values = np.concatenate([none, *(rows for rows, _ in blocks)])
            loaded.append((values, self.synchronized(stream, stamps) if synchronize else stamps))
        return loaded

    def blocks(self, stream: XdfStream) -> Iterator[tuple[Any, Array]]:
        """A stream's values and exact timestamps, a few megabytes at most at a time."""
        decode, last = text_rows if stream.source.sample_format == "string" else numeric_blocks, 0.0
        with self.path.open("rb") as file:
            for start, end in self._bodies[stream.id]:
                file.seek(start)
                try:
                    for values, stamps in decode(file, end, stream.source, last):
                        last = stamps[-1]
                        yield values, stamps
                except ValueError:
                    log.warning("%s is damaged at byte %d: some of %s is left out.", self.path, start, stream.listing)

    def synchronized(self, stream: XdfStream, stamps: Array) -> Array:
        """All of a stream's timestamps, on the recorder's clock."""
        return synchronized(stamps, np.array(self._offsets[stream.id]).reshape(-1, 2))

    def _index(self, file: BinaryIO) -> None:
        position, damaged = len(MAGIC), []
        while position < self._size:
            if (end := self._take(file, position)) is not None:
                position = end
                continue
            damaged.append(position)
            position = self._resume(file, position + 1)
            self.ignored_bytes += position - damaged[-1]
        if damaged:
            where = f"{self.ignored_bytes} bytes are ignored, the first at byte {damaged[0]} of {self._size}"
            log.warning("%s is cut short or damaged: %s. The rest is read.", self.path, where)
        for key, count in self._footer_counts.items():
            if count > self._counts[key]:
                name, read = self._streams[key].source.name, self._counts[key]
                log.warning("%s: stream %s should have %d samples, but has %d.", self.path, name, count, read)

    def _resume(self, file: BinaryIO, position: int) -> int:
        """The next sound chunk, at the next boundary or sooner, so that damage costs only its own chunk."""
        for base in range(position, self._size, _SEARCH_BYTES):
            file.seek(base)
            for match in _CHUNK_START.finditer(file.read(_SEARCH_BYTES + 16)):
                if self._take(file, base + match.start(), keep=False):
                    return base + match.start()
        return self._size

    def _take(self, file: BinaryIO, position: int, keep: bool = True) -> int | None:
        """Where the chunk at `position` ends, or None if it is not whole and sound."""
        file.seek(position)
        try:
            end = read_varlen(file) + file.tell()
            (tag,) = struct.unpack("<H", file.read(2))
            key = 0 if tag in (FILE_HEADER, BOUNDARY) else struct.unpack("<I", file.read(4))[0]
            start = file.tell()
            if not start <= end <= self._size:
                return None
            if tag == SAMPLES:
                count = check_samples(file, end, self._streams[key].source)
                if keep:
                    self._counts[key] += count
                    self._bodies[key].append((start, end))
            elif end - start > _XML_BYTES or not self._take_small(tag, key, file.read(end - start), keep):
                return None
        except UserError:
            raise
        except (ValueError, KeyError, ParseError, struct.error):
            return None
        return end

    def _take_small(self, tag: int, key: int, body: bytes, keep: bool) -> bool:
        if tag == BOUNDARY:
            return body == BOUNDARY_SIGNATURE
        if (key in self._streams) != (tag in (CLOCK_OFFSET, STREAM_FOOTER)) and tag != FILE_HEADER:
            return False
        if tag == CLOCK_OFFSET:
            offset = struct.unpack("<dd", body)
            if keep:
                self._offsets[key].append(offset)
            return True
        xml = parse_xml(body.decode(errors="replace"))
        if tag == STREAM_HEADER:
            count = int(xml.findtext("channel_count", "0"))
            limits.require_at_most(count, 64 * limits.STREAM_CHANNELS, f"Channels in a stream of {self.path}")
            if (stream := XdfStream(key, xml)).source.sample_format not in (*NUMBER_TYPES, "string"):
                return False
            if keep:
                self._streams[key] = stream
        elif tag == STREAM_FOOTER:
            self._footer_counts[key] = int(xml.findtext("sample_count") or 0)
        elif tag == FILE_HEADER and not len(self.header):
            self.header = xml
        else:
            return False
        return True
