"""The service's own recordings: which streams they hold, and the journal that makes them replayable."""

import io
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from ...engine.model import Model, ModelInfo
from ...engine.session import Connected, Event
from ...errors import UserError
from ...geometry import Array
from ..files.model_file import read_info, read_model
from .container import SUFFIXES, XdfFile, XdfStream

log = logging.getLogger(__name__)

T = TypeVar("T")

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

    def info(self, recording: Path) -> ModelInfo:
        return read_info(io.BytesIO(self.model), f"in {recording}")


class Entry(Struct, frozen=True):
    """`event` took effect once `sample` samples had been read. Each `connected` has its own XDF `stream`."""

    sample: int
    event: Event | Began | Loaded
    stream: int | None = None


def open_own_recording(path: Path) -> XdfFile | None:
    """None for any file but the service's own."""
    return file if path.name.lower().endswith(SUFFIXES) and recording_version(file := XdfFile(path)) else None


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


def published(file: XdfFile, name: str, kind: type[T]) -> Iterator[tuple[float, T]]:
    """Each message of one of the service's streams, with its timestamp. Damaged ones are left out, with a warning."""
    decoder, damaged = msgspec.json.Decoder(kind), 0
    for rows, stamps in (block for stream in text_stream(file, name) for block in file.blocks(stream)):
        for row, stamp in zip(rows, stamps.tolist(), strict=True):
            try:
                yield stamp, decoder.decode(row[0])
            except msgspec.DecodeError:
                damaged += 1
    if damaged:
        log.warning("%s: %d messages of %s are damaged, and are left out.", file.path, damaged, name)


def messages(file: XdfFile, name: str, kind: type[T]) -> list[T]:
    return [message for _, message in published(file, name, kind)]


def read_entries(file: XdfFile) -> list[Entry]:
    return messages(file, JOURNAL, Entry)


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
