"""The LSL streams that this program offers."""

from typing import Any

from ...errors import UserError
from ...signal.eeg.stream import Channel, Source
from .library import pylsl


def open_outlet(source: Source, kind: str, source_id: str) -> Any:
    if not source.name:
        raise UserError("A stream needs a name.")
    info = pylsl.StreamInfo(source.name, kind, len(source.channels), source.rate, source.sample_format, source_id)
    described = info.desc().append_child("channels")
    for channel in source.channels:
        entry = described.append_child("channel")
        for tag, value in (("label", channel.name), ("type", channel.kind), ("unit", channel.unit)):
            entry.append_child_value(tag, value)
    return pylsl.StreamOutlet(info, max_buffered=60)


def marker_source(name: str) -> Source:
    return Source(name, 0.0, (Channel("marker"),), "string")


def open_marker_outlet(name: str, source_id: str) -> Any:
    return open_outlet(marker_source(name), "Markers", source_id)
