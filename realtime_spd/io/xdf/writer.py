"""Writing a recording away from the live loop."""

import logging
import os
import shutil
import threading
from collections import defaultdict, deque
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np

from ... import limits
from ...errors import UserError
from ...geometry import Array
from ...interface.feed import RecordingStatus
from ...signal.eeg.stream import Channel, Source
from ...version import __version__
from . import container as xdf
from . import journal
from .stream_xml import stream_header, xml_document

log = logging.getLogger(__name__)

_FLUSH_SECONDS = 0.4
_CLOSING_SECONDS = 30.0
_FLUSHES_PER_BOUNDARY = 25
_BYTES_PER_TEXT = 300
RESERVED_BYTES = 200 * 10**6  # Left free for what cannot be made again: models, and what a person writes.

_Item = bytes | tuple[int, Array, Array] | tuple[int, float, object]


def create_exclusively(path: Path) -> BinaryIO:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open("xb", buffering=0)
    except OSError as error:
        if path.exists():
            raise UserError(f"{path} exists, and a recording is never overwritten. Choose another name.") from None
        raise UserError(f"Cannot record to {path}: {error.strerror}. Use another folder, or --no-record.") from None


class Recorder:
    """Appends to one XDF file. Calls only queue; a thread encodes, writes and syncs.

    If the disk fails or falls behind, recording stops for good, since a file with a hole could not be
    replayed. With no path, every call does nothing. `free_bytes` is the room on the disk at the last write.
    """

    def __init__(self, path: Path | None) -> None:
        self.status = RecordingStatus("on", str(path)) if path else RecordingStatus("off")
        self.free_bytes: int | None = None
        self._queue: deque[_Item] = deque()
        self._queued_bytes = self._taken_bytes = 0  # Each is written by one thread alone.
        self._ids = count(1)
        self._extents: dict[int, tuple[float, float, int]] = {}
        self._closing = threading.Event()
        self._thread = None
        file = create_exclusively(path) if path else None
        header = {
            "version": "1.0",
            journal.VERSION_TAG: journal.FORMAT_VERSION,
            "datetime": datetime.now().astimezone().isoformat(timespec="seconds"),
            "writer": f"realtime-spd {__version__}",
        }
        self._put(xdf.MAGIC + xdf.chunk(xdf.FILE_HEADER, xml_document("info", header)), 0)
        self.streams = {name: self.add_text_stream(name, journal.STREAM_KIND) for name in journal.TEXT_STREAMS}
        for stream in self.streams.values():
            self.clock_offset(stream, 0.0, 0.0)
        if file and path:
            self._thread = threading.Thread(
                target=self._run, args=(file, path.absolute()), name="recorder", daemon=True
            )
            self._thread.start()

    def add_stream(self, source: Source, kind: str, source_id: str = "") -> int:
        """Every connection needs a new stream: repeating a header would erase its earlier samples."""
        stream = next(self._ids)
        self._put(xdf.chunk(xdf.STREAM_HEADER, stream_header(source, kind, source_id), stream), 0)
        return stream

    def add_text_stream(self, name: str, kind: str) -> int:
        return self.add_stream(Source(name, 0.0, (Channel(),), "string"), kind)

    def samples(self, stream: int, samples: Array, stamps: Array) -> None:
        self._put((stream, samples, stamps), samples.nbytes + stamps.nbytes + _BYTES_PER_TEXT)

    def text(self, stream: int, time: float, content: object) -> None:
        """`content` is a string, bytes, or anything that can be written as JSON."""
        self._put((stream, time, content), _BYTES_PER_TEXT + (len(content) if isinstance(content, bytes) else 0))

    def clock_offset(self, stream: int, time: float, offset: float) -> None:
        self._put(xdf.clock_offset_chunk(stream, time - offset, offset), 0)

    def close(self, wait: float = _CLOSING_SECONDS) -> None:
        """Write all that is queued. With no `wait`, that goes on in the background; call again to see it end."""
        self._closing.set()
        if self._thread and wait:
            self._thread.join(wait)
            if self._thread.is_alive():
                log.error("The disk did not take the end of %s in %g s, so that is lost.", self.status.path, wait)

    def end(self, reason: str) -> None:
        """Stop on purpose. What is queued is still written."""
        self.status = RecordingStatus("off", None, reason)
        self.close(wait=0)

    def _put(self, item: _Item, size: int) -> None:
        if self.status.state != "on":
            return
        if self._queued_bytes - self._taken_bytes > limits.RECORDER_QUEUE_BYTES:
            self._stop("the disk does not keep up")
            return
        self._queue.append(item)
        self._queued_bytes += size

    def _stop(self, reason: str) -> None:
        self.status = RecordingStatus("stopped", self.status.path, reason)
        log.error("Recording to %s stopped: %s. Decoding goes on.", self.status.path, reason)

    def _run(self, file: BinaryIO, path: Path) -> None:
        with file:
            whole_bytes = 0
            try:
                # Windows lets no one replace an open file, and some network drives give a file no lasting id.
                has_id = os.name != "nt" and path.exists() and _is_at(file, path)
                for flush in count(1):
                    disk = shutil.disk_usage(path.parent) if path.parent.exists() else None
                    self.free_bytes = disk.free if disk else None
                    if disk and disk.free < min(RESERVED_BYTES, disk.total // 10):
                        self._stop("the disk is nearly full")
                        self._closing.set()
                    closing = self._closing.is_set()
                    data = self._encode_queue()
                    if flush % _FLUSHES_PER_BOUNDARY == 0:
                        data += xdf.chunk(xdf.BOUNDARY, xdf.BOUNDARY_SIGNATURE)
                    unwritten = memoryview(data + self._footers() if closing else data)
                    while unwritten:
                        unwritten = unwritten[file.write(unwritten) :]
                    whole_bytes = file.tell()
                    os.fsync(file.fileno())
                    if not (path.exists() and (not has_id or _is_at(file, path))):
                        raise OSError("its file was removed or moved")  # Writing to it would still succeed.
                    if closing:
                        return
                    self._closing.wait(_FLUSH_SECONDS)
            except OSError as error:
                self._stop(error.strerror or str(error))
                self._queue.clear()
                try:
                    file.truncate(whole_bytes)  # So that any reader opens it, not only ours.
                except OSError:
                    log.error("The last chunk of %s is incomplete.", self.status.path)

    def _encode_queue(self) -> bytes:
        """Headers, then text, then samples: a file cut anywhere never has samples without their journal."""
        queued = self._queued_bytes
        ready: list[bytes] = []
        texts: dict[int, list[tuple[float, bytes]]] = defaultdict(list)
        signals: dict[int, list[tuple[Array, Array]]] = defaultdict(list)
        for _ in range(len(self._queue)):
            match self._queue.popleft():
                case bytes() as encoded:
                    ready.append(encoded)
                case (stream, np.ndarray() as samples, np.ndarray() as stamps):
                    signals[stream].append((samples, stamps))
                case (stream, time, content):
                    texts[stream].append((float(time), _as_bytes(content)))
        self._taken_bytes = queued
        for stream, entries in texts.items():
            ready.append(xdf.text_chunk(stream, entries))
            self._extend(stream, entries[0][0], entries[-1][0], len(entries))
        for stream, blocks in signals.items():
            samples, stamps = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
            ready.append(xdf.numeric_chunk(stream, samples, stamps))
            self._extend(stream, stamps[0], stamps[-1], len(stamps))
        return b"".join(ready)

    def _extend(self, stream: int, first: float, last: float, samples: int) -> None:
        first, _, before = self._extents.get(stream, (first, last, 0))
        self._extents[stream] = (first, last, before + samples)

    def _footers(self) -> bytes:
        names = ("first_timestamp", "last_timestamp", "sample_count")
        return b"".join(
            xdf.chunk(xdf.STREAM_FOOTER, xml_document("info", dict(zip(names, extent, strict=True))), stream)
            for stream, extent in self._extents.items()
        )


def _is_at(file: BinaryIO, path: Path) -> bool:
    return os.path.samestat(path.stat(), os.fstat(file.fileno()))


def _as_bytes(content: object) -> bytes:
    if isinstance(content, bytes):
        return content
    return content.encode(errors="replace") if isinstance(content, str) else msgspec.json.encode(content)
