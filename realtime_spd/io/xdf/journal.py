"""The service's own recordings: which streams they hold, and the journal that makes them replayable."""

import io
import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from ...engine.model import Model
from ...engine.session import Connected, Event
from ...errors import UserError
from ...geometry import Array
from ..files.model_file import read_model
from .container import XdfFile, XdfStream

log = logging.getLogger(__name__)

FORMAT_VERSION = 4
VERSION_TAG = "realtime_spd_recording"
STREAM_KIND = "realtime-spd"
JOURNAL, CUES, DECISIONS, COMMANDS, STATUS, CONTROL, SCORES, LEARNING = TEXT_STREAMS = (
    "realtime-spd journal",
    "realtime-spd cues",
    "realtime-spd decisions",
    "realtime-spd commands",
    "realtime-spd status",
    "realtime-spd control",
    "realtime-spd scores",  # Since version 2.
    "realtime-spd learning",  # Since version 3.
)


class Began(Struct, tag_field="event", tag="began", frozen=True):
    """The first entry: where the counts stood when this file was opened."""

    decisions: int
    participant: str


class Loaded(Struct, tag_field="event", tag="loaded", frozen=True):
    """A whole model file, with the settings in force."""

    model: bytes

    def read(self, classifier: object = None) -> Model:
        return read_model(io.BytesIO(self.model), "in the recording", classifier)


class Entry(Struct, frozen=True):
    """`event` took effect once `sample` samples had been read. Each `connected` has its own XDF `stream`."""

    sample: int
    event: Event | Began | Loaded
    stream: int | None = None


def open_own_recording(path: Path) -> XdfFile | None:
    """None for any file but the service's own."""
    return file if path.suffix.lower() == ".xdf" and is_own_recording(file := XdfFile(path)) else None


def is_own_recording(file: XdfFile) -> bool:
    return recording_version(file) is not None


def recording_version(file: XdfFile) -> int | None:
    """None for another program's file."""
    if (text := file.header.findtext(VERSION_TAG)) is None:
        return None
    if not (text.isascii() and text.isdigit()):
        raise UserError(f"{file.path} has a damaged header: its format version is {text[:20]!r}.")
    if (version := int(text)) > FORMAT_VERSION:
        raise UserError(
            f"{file.path} has recording format {version}, newer than this program's {FORMAT_VERSION}. "
            "Upgrade realtime-spd."
        )
    return version


def text_stream(file: XdfFile, name: str) -> list[XdfStream]:
    """The service's streams come first in the file, so an amplifier's name can never shadow them."""
    own = file.streams[: len(TEXT_STREAMS)]
    return [stream for stream in own if (stream.source.name, stream.listing.kind) == (name, STREAM_KIND)]


def read_entries(file: XdfFile) -> list[Entry]:
    rows = [row for values, _ in file.load(text_stream(file, JOURNAL), synchronize=False) for row in values]
    entries = []
    for row in rows:
        with suppress(msgspec.DecodeError):
            entries.append(msgspec.json.decode(row[0], type=Entry))
    if damaged := len(rows) - len(entries):
        log.warning(
            "%s: %d entries of its journal are damaged and left out, so a replay may differ.", file.path, damaged
        )
    return entries


def in_order(file: XdfFile, entries: list[Entry], block: int = 4096) -> Iterator[Entry | tuple[Array, Array]]:
    """The entries and the blocks of (samples, timestamps) between them, as the live loop met them."""
    streams = {stream.id: stream for stream in file.streams}
    signal, first, position = None, 0, entries[0].sample if entries else 0
    for entry in [*entries, None]:
        if signal is not None:
            samples, stamps = signal
            stop = len(stamps) if entry is None else min(len(stamps), entry.sample - first)
            for start in range(position - first, stop, block):
                yield samples[start : min(start + block, stop)], stamps[start : min(start + block, stop)]
            position = first + stop
        if entry is None or entry.sample > position:
            return  # The samples before this entry were lost in a crash.
        if isinstance(entry.event, Connected) and entry.stream in streams:
            (signal,), first = file.load([streams[entry.stream]], synchronize=False), position
        yield entry
