"""XDF files, from LabRecorder or from the service."""

import logging
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from ...errors import EmptyRecording, UserError, listing
from ...signal.eeg.channels import declared_trigger
from ...signal.eeg.recording import Recording
from ..xdf import journal
from ..xdf.container import XdfFile
from .cues import FEWEST_CUES, NoSuchCues, hint, with_channel_cues
from .xdf_markers import channel_hints, named_stream_cues, stream_cues
from .xdf_own import first_sample_at, opened_at, own_timeline, participant_of
from .xdf_signal import Part, choose_parts, joined

log = logging.getLogger(__name__)

_OTHER_CLOCK_SECONDS = 60


def read_xdf(path: Path, stream: str | None, markers: str | None) -> Recording:
    file = XdfFile(path)
    try:
        recording, signals = _own(file, stream) if journal.recording_version(file) else _foreign(file, stream, markers)
    except EmptyRecording:
        raise
    except UserError as error:
        text = str(error).replace("No EEG stream was found", "It holds no usable EEG")
        raise UserError(text if text.startswith(str(file.path)) else f"{file.path}: {text}") from None
    recording = replace(recording, source=msgspec.structs.replace(recording.source, name=file.path.name))
    if markers is not None:
        recording = _with_named_cues(recording, file, markers)
    elif len(recording.markers) < FEWEST_CUES:
        recording = with_channel_cues(recording)
    else:
        triggers = [each.name for each in recording.source.channels if declared_trigger(each) and each.name]
        unused = (hint(f"Channel {name}", name) for name in triggers)
        recording = replace(recording, marker_hints=(*recording.marker_hints, *unused))
    _warn_of_clocks(recording, file.path)
    hints = (*recording.marker_hints, *channel_hints(file, [part.stream for part in signals]))
    return replace(recording, marker_hints=hints)


def _foreign(file: XdfFile, stream: str | None, markers: str | None) -> tuple[Recording, list[Part]]:
    parts = _require_samples(choose_parts(file, stream), file)
    found, hints = ([], []) if markers else stream_cues(file, parts[0].stream.source.name)
    return Recording(*joined(file, parts), found, marker_hints=tuple(hints), started=opened_at(file)), parts


def _own(file: XdfFile, stream: str | None) -> tuple[Recording, list[Part]]:
    timeline = own_timeline(file)
    parts = _require_samples(timeline.parts, file)
    names = {part.stream.source.name: None for part in parts}
    if not (
        parts := [each for each in parts if stream in (None, each.stream.source.name, each.stream.listing.source_id)]
    ):
        raise UserError(f"It has no EEG stream named {stream}. It has {listing(names)}.")
    outside = {each.source.name: None for each in file.streams if file.sample_count(each)}
    hints = tuple(hint(f"Stream {name}", name) for name in outside if name not in (*names, *journal.TEXT_STREAMS))
    participant, started = participant_of(timeline.entries), first_sample_at(file, parts[0].times[0])
    return Recording(*joined(file, parts), timeline.markers, participant, hints, started), parts


def _require_samples(parts: list[Part], file: XdfFile) -> list[Part]:
    if not parts:
        raise EmptyRecording(f"{file.path} holds no usable EEG: its EEG stream has no samples.")
    return parts


def _with_named_cues(recording: Recording, file: XdfFile, wanted: str) -> Recording:
    found = named_stream_cues(file, wanted)
    try:
        return with_channel_cues(recording, wanted) if found is None else replace(recording, markers=found)
    except NoSuchCues:
        streams = listing(dict.fromkeys(each.source.name for each in file.streams))
        raise NoSuchCues(f"{file.path} has no stream or channel named {wanted}. Its streams are {streams}.") from None


def _warn_of_clocks(recording: Recording, path: Path) -> None:
    times, markers, rate = recording.times, recording.markers, recording.source.rate
    if markers and not any(
        -_OTHER_CLOCK_SECONDS <= m.time - times[0] <= np.ptp(times[[0, -1]]) + _OTHER_CLOCK_SECONDS for m in markers
    ):
        log.warning(
            "%s: the markers and the EEG are on different clocks, %.0f s apart.", path, markers[0].time - times[0]
        )
    stride = round(2 * rate) or 1
    if len(times) > 5 * stride and abs((period := np.median(np.diff(times[::stride])) / stride) * rate - 1) > 0.05:
        log.warning("%s declares %g Hz, but its samples came at %.1f Hz.", path, rate, 1 / max(period, 1e-9))
