"""The XDF container: encoding chunks, and reading the sound chunks of a file that may be cut short or damaged."""

import gzip
import logging
import re
import shutil
import struct
import tempfile
import weakref
import zlib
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

SUFFIXES = (".xdf", ".xdf.gz", ".xdfz")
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
    """An index of a file's sound chunks. pyxdf would give wrong numbers for half-written ones, and hides damage."""

    def __init__(self, path: Path) -> None:
        require_file(path)
        self.path = path
        self.header = Element("info")
        self._plain = self._unpacked() if path.name.lower().endswith(SUFFIXES[1:]) else path
        self._size = self._plain.stat().st_size
        self._streams: dict[int, XdfStream] = {}
        self._bodies: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self._offsets: dict[int, list[tuple[float, float]]] = defaultdict(list)
        self._counts: Counter[int] = Counter()
        self._footer_counts: dict[int, int] = {}
        with self._plain.open("rb") as file:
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
        with self._plain.open("rb") as file:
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

    def _unpacked(self) -> Path:
        """Reading jumps about in the file, so it needs a plain copy, which lasts as long as this object."""
        folder = tempfile.TemporaryDirectory(prefix="realtime-spd-")
        weakref.finalize(self, folder.cleanup)
        with gzip.open(self.path) as packed, (plain := Path(folder.name, "plain.xdf")).open("wb") as unpacked:
            try:
                shutil.copyfileobj(packed, unpacked)
            except (EOFError, zlib.error):
                log.warning("%s is damaged or cut short, so only its beginning is read.", self.path)
            except OSError as error:
                raise UserError(f"Cannot unpack {self.path}: {error}.") from None
        return plain

    def _index(self, file: BinaryIO) -> None:
        position, damaged = len(MAGIC), []
        while position < self._size:
            start, end = (position, end) if (end := self._take(file, position)) else self._take_next(file, position + 1)
            damaged += [range(position, start)] if start > position else []
            position = end
        if damaged:
            where = f"{sum(map(len, damaged))} bytes are ignored, the first at byte {damaged[0][0]} of {self._size}"
            log.warning("%s is cut short or damaged: %s. The rest is read.", self.path, where)
        for key, count in self._footer_counts.items():
            if count > self._counts[key]:
                name, read = self._streams[key].source.name, self._counts[key]
                log.warning("%s: stream %s should have %d samples, but has %d.", self.path, name, count, read)

    def _take_next(self, file: BinaryIO, position: int) -> tuple[int, int]:
        """Where the next sound chunk starts and ends. Boundaries are not waited for, so damage costs only its chunk."""
        for base in range(position, self._size, _SEARCH_BYTES):
            file.seek(base)
            for match in _CHUNK_START.finditer(file.read(_SEARCH_BYTES + 16)):
                if end := self._take(file, base + match.start()):
                    return base + match.start(), end
        return self._size, self._size

    def _take(self, file: BinaryIO, position: int) -> int | None:
        """Index the chunk at `position`, and give its end. None if it is not whole and sound."""
        file.seek(position)
        try:
            end = read_varlen(file) + file.tell()
            (tag,) = struct.unpack("<H", file.read(2))
            key = 0 if tag in (FILE_HEADER, BOUNDARY) else struct.unpack("<I", file.read(4))[0]
            start = file.tell()
            if not start <= end <= self._size:
                return None
            if tag == SAMPLES:
                self._counts[key] += check_samples(file, end, self._streams[key].source)
                self._bodies[key].append((start, end))
            elif end - start > _XML_BYTES or not self._take_small(tag, key, file.read(end - start)):
                return None
        except UserError:
            raise
        except (ValueError, KeyError, ParseError, struct.error):
            return None
        return end

    def _take_small(self, tag: int, key: int, body: bytes) -> bool:
        if tag == BOUNDARY:
            return body == BOUNDARY_SIGNATURE
        if (key in self._streams) != (tag in (CLOCK_OFFSET, STREAM_FOOTER)) and tag != FILE_HEADER:
            return False
        if tag == CLOCK_OFFSET:
            self._offsets[key].append(struct.unpack("<dd", body))
            return True
        xml = parse_xml(body.decode(errors="replace"))
        if tag == STREAM_HEADER:
            count = int(xml.findtext("channel_count", "0"))
            limits.require_at_most(count, 64 * limits.STREAM_CHANNELS, f"Channels in a stream of {self.path}")
            if (stream := XdfStream(key, xml)).source.sample_format not in (*NUMBER_TYPES, "string"):
                return False
            self._streams[key] = stream
        elif tag == STREAM_FOOTER:
            self._footer_counts[key] = int(xml.findtext("sample_count") or 0)
        elif tag == FILE_HEADER and not len(self.header):
            self.header = xml
        else:
            return False
        return True
