"""XDF files, from LabRecorder or from the service."""

import logging
from pathlib import Path

import msgspec
import numpy as np

from ...data.channels import declared_trigger, eeg_names, map_channels, same_rate
from ...data.errors import EmptyRecording, UserError, listing
from ...data.recording import Recording, on_one_timeline
from ...data.stream import Channel, Marker, Source
from ...data.stream_choice import choose_eeg, choose_markers, marker_text
from ...data.triggers import markers_from_levels
from ...geometry import Array
from ...session import Marked
from ..xdf import journal
from ..xdf.container import XdfFile, XdfStream

log = logging.getLogger(__name__)

Part = tuple[Source, Array, Array]  # One connection's samples and timestamps.


def open_xdf(path: Path) -> XdfFile:
    file = XdfFile(path)
    if file.ignored_bytes:
        log.warning("%s is cut short or damaged: its last %d bytes are ignored.", path, file.ignored_bytes)
    return file


def read_xdf(path: Path, stream: str | None, markers: str | None) -> Recording:
    file = open_xdf(path)
    try:
        if own := journal.is_own_recording(file):
            signals = [each for each in file.streams if each.listing.is_signal and stream in (None, each.source.name)]
            cues = _marker_streams(file, markers, "") if markers else journal.text_stream(file, journal.CUES)
        else:
            chosen = choose_eeg([each.listing for each in file.streams], stream)
            signals = [each for each in file.streams if each.listing == chosen]
            cues = _marker_streams(file, markers, chosen.name)
    except UserError as error:
        raise UserError(f"{path}: {error}".replace("No EEG stream was found", "It holds no usable EEG")) from None
    loaded = file.load(signals + cues, synchronize=True)
    parts = [(each.source, *data) for each, data in zip(signals, loaded, strict=False) if len(data[1])]
    if not parts:
        raise EmptyRecording(f"{path} holds no usable EEG: its EEG stream has no samples.")
    found = [
        Marker(float(time), marker_text(row[0] if isinstance(row, list) else row[0].item()))
        for values, stamps in loaded[len(signals) :]
        for row, time in zip(values, stamps, strict=True)
    ]
    if own and not (stream or markers):
        parts, found = _unwound(parts, journal.read_entries(file))
    source, samples, times = _joined(parts, path)
    found = found or _from_trigger_channel(source, samples, times)
    if found and not any(times[0] - 60 <= marker.time <= times[-1] + 60 for marker in found):
        log.warning(
            "%s: the markers and the EEG are on different clocks, %.0f s apart.", path, found[0].time - times[0]
        )
    source = msgspec.structs.replace(source, name=path.name)
    began = [e.event for e in journal.read_entries(file) if isinstance(e.event, journal.Began)] if own else []
    participant = began[0].participant if began and began[0].participant != "anonymous" else None
    return Recording(source, samples, times, sorted(found, key=lambda marker: marker.time), participant)


def _marker_streams(file: XdfFile, wanted: str | None, eeg_name: str) -> list[XdfStream]:
    if wanted is None:
        chosen = choose_markers([each.listing for each in file.streams], None, eeg_name)
        return [each for each in file.streams if each.listing == chosen]
    # Several streams of one name are one program that was restarted.
    if named := [each for each in file.streams if wanted in (each.listing.name, each.listing.source_id)]:
        return named
    raise UserError(f"It has no stream named {wanted}. It has {listing(each.listing.name for each in file.streams)}.")


def _unwound(parts: list[Part], entries: list[journal.Entry]) -> tuple[list[Part], list[Marker]]:
    """The journal tells when each marker came, so connections whose clocks overlap can be told apart."""
    arrivals = [(e.sample - entries[0].sample, e.event.marker) for e in entries if isinstance(e.event, Marked)]
    times, markers = on_one_timeline(np.concatenate([part[2] for part in parts]), arrivals)
    own_times = np.split(times, np.cumsum([len(part[2]) for part in parts[:-1]], dtype=int))
    return [(source, samples, own) for (source, samples, _), own in zip(parts, own_times, strict=True)], markers


def _joined(parts: list[Part], path: Path) -> Part:
    """Connections one after another, with the channels of the longest. Timestamps show the gaps."""
    if len(parts) == 1:
        return parts[0]
    longest = max(parts, key=lambda part: len(part[2]))[0]
    names = eeg_names(longest)
    blocks, times = [], []
    for source, samples, stamps in parts:
        if same_rate(source.rate, longest.rate):
            blocks.append(map_channels(source, names, longest.rate, len(names)).apply(samples).astype(np.float32))
            times.append(stamps)
        else:
            log.warning("%s: %d samples at %g Hz are left out.", path, len(stamps), source.rate)
    channels = tuple(Channel(name, "EEG", "microvolts") for name in names)
    return Source(longest.name, longest.rate, channels), np.concatenate(blocks), np.concatenate(times)


def _from_trigger_channel(source: Source, samples: Array, times: Array) -> list[Marker]:
    for index, channel in enumerate(source.channels):
        if declared_trigger(channel) and (found := markers_from_levels(samples[:, index], times)):
            return found
    return []
