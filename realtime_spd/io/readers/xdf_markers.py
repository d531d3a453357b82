"""The cues in an XDF file's marker streams."""

from itertools import groupby

import numpy as np

from ...errors import UserError, listing
from ...signal.eeg.channels import names_of
from ...signal.eeg.stream import Marker
from ...signal.eeg.stream_choice import MARKERS_SUFFIX, code_column, marker_streams, marker_text
from ...signal.eeg.triggers import markers_from_levels
from ..xdf.container import XdfFile, XdfStream
from .cues import FEWEST_CUES, hint, merged

_SAME_EVENT_SECONDS = 0.1  # One event, sent by the stimulus program and seen again at the amplifier's trigger port.
_SLOWEST_TRIGGER_HZ = 20


def stream_cues(file: XdfFile, eeg_name: str) -> tuple[list[Marker], list[str]]:
    """The markers of the streams that are most plainly this amplifier's, and hints at the others."""
    fitting = marker_streams([each.listing for each in file.streams], eeg_name)

    def rank(name: str) -> int:
        typed = any(each.name == name and "marker" in each.kind.casefold() for each in fitting)
        return 0 if name == eeg_name + MARKERS_SUFFIX else 1 if typed else 2

    found = {
        name: _markers(file, [each for each in file.streams if each.listing in fitting and each.source.name == name])
        for name in sorted(dict.fromkeys(each.name for each in fitting), key=rank)
    }
    markers: list[Marker] = []
    for _, group in groupby(list(found), rank):
        if len(markers) >= FEWEST_CUES:
            break
        for name in (names := list(group)):
            texts, own = {marker.text for marker in markers}, found.pop(name)
            shared = [marker for marker in own if marker.text in texts]
            differing = len(merged(markers, shared, _SAME_EVENT_SECONDS)) - len(markers)
            if differing >= max(FEWEST_CUES, len(shared) / 2):
                raise UserError(
                    f"Several marker streams fit: {listing(names)}. They give the same markers at different times. "
                    "Choose one with --markers."
                )
            markers = merged(markers, own, _SAME_EVENT_SECONDS)
    return markers, [hint(f"Stream {name}", name, each) for name, each in found.items() if each]


def named_stream_cues(file: XdfFile, wanted: str) -> list[Marker] | None:
    """`wanted` is a stream's name or source_id, or `STREAM:CHANNEL`. Streams of one name are one program, restarted."""
    for name, channel in ((wanted, None), wanted.rpartition(":")[::2]):
        streams = [each for each in file.streams if name and name in (each.listing.name, each.listing.source_id)]
        if streams := [each for each in streams if channel in (None, *names_of(each.source))]:
            return _markers(file, [each for each in streams if each.listing.may_hold_markers] or streams, channel)
    return None


def channel_hints(file: XdfFile, signals: list[XdfStream]) -> list[str]:
    """Channels of other streams that are not read unless they are asked for."""
    hints = []
    for stream in file.streams:
        source, is_markers = stream.source, stream.listing.may_hold_markers
        if stream not in signals and file.sample_count(stream) and len(source.channels) > is_markers:
            names = [name for at, name in enumerate(names_of(source)) if not is_markers or at != code_column(source)]
            hints.append(hint(f"Stream {source.name} ({listing(names, 4)})", f"{source.name}:{names[0]}"))
    return list(dict.fromkeys(hints))


def _markers(file: XdfFile, streams: list[XdfStream], channel: str | None = None) -> list[Marker]:
    markers = []
    filled = [each for each in streams if each.source.channels and file.sample_count(each)]
    for stream, (table, times) in zip(filled, file.load(filled, synchronize=True), strict=True):
        source = stream.source
        column = names_of(source).index(channel) if channel else code_column(source)
        if source.sample_format == "string":
            values, found = [row[column] for row in table], None
        else:
            if not channel and not source.channels[column].name:
                column = _column_of_codes(table)
            # A stream may declare any rate. Only one that keeps it is a trigger channel.
            span = np.ptp(times) if len(times) else 0
            sampled = source.rate >= _SLOWEST_TRIGGER_HZ and len(times) > source.rate * max(1, span) / 2
            values, found = table[:, column].tolist(), markers_from_levels(table[:, column], times) if sampled else None
        if found is None:
            found = [Marker(float(time), marker_text(value)) for value, time in zip(values, times, strict=True)]
        markers += [marker for marker in found if np.isfinite(marker.time)]
    return merged(markers, [])


def _column_of_codes(table: np.ndarray) -> int:
    """Among unnamed channels, the first whose values recur without being constant. Times and counts never do."""
    return next((at for at, values in enumerate(table.T) if 1 < len(np.unique(values)) <= len(values) / 2), 0)
