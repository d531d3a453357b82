"""Choosing the EEG stream and the marker stream, on the network or in an XDF file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import UserError, listing
from .channels import same_rate
from .stream import Source

OUTPUT_ID_PREFIX = "realtime-spd-output"
MARKERS_SUFFIX = "-markers"
CUES_SUFFIX = "-cues"
_SLOWEST_EEG_HZ = 50
_MAYBE_EEG = {"", "exg", "signal", "data", "eeg/exg"}
_MARKER_KIND = re.compile("marker|event|trigger|stim", re.IGNORECASE)
_OTHER_SENSOR_KIND = re.compile("^acc|gyro|ppg|motion|imu|telemetry|quality|impedance", re.IGNORECASE)
_CODE_NAMES = ("value", "code", "marker|trig|event|stim")


@dataclass(frozen=True)
class StreamListing:
    """A stream as discovery shows it. `uid` is unique to one run of one outlet."""

    uid: str
    name: str
    kind: str
    channel_count: int
    rate: float
    sample_format: str
    source_id: str = ""
    host: str = ""

    def __str__(self) -> str:
        identity = f", source_id {self.source_id}" if self.source_id else ""
        return f"{self.name} ({self.channel_count} ch, {self.rate:g} Hz{identity})"

    @property
    def is_signal(self) -> bool:
        return self.sample_format != "string" and self.rate > 0 and not _MARKER_KIND.search(self.kind)

    @property
    def may_hold_markers(self) -> bool:
        events = not self.rate and self.channel_count == 1
        return self.sample_format == "string" or events or bool(_MARKER_KIND.search(self.kind))

    @property
    def is_our_output(self) -> bool:
        return self.source_id.startswith(OUTPUT_ID_PREFIX)


def choose_eeg(streams: Sequence[StreamListing], wanted: str | None, rate: float | None = None) -> StreamListing:
    """The one stream that fits. `wanted` is a name or a source_id; `rate` is the model's, if there is one."""
    fitting = eeg_streams(streams, wanted)
    if wanted is None:
        fitting = [stream for stream in fitting if rate and same_rate(stream.rate, rate)] or fitting
    if not fitting:
        raise UserError(none_found(streams, wanted))
    if len(fitting) > 1:
        raise UserError(f"Several streams fit: {listing(fitting)}. Give one's name or source_id with --stream.")
    return fitting[0]


def eeg_streams(streams: Sequence[StreamListing], wanted: str | None = None) -> list[StreamListing]:
    """Those that could be the EEG. A headset may give its other sensors the same name and source_id."""
    signals = [each for each in streams if each.is_signal and wanted in (None, each.name, each.source_id)]
    if typed := [each for each in signals if each.kind.casefold() == "eeg"]:
        return typed
    if wanted is not None:
        return [each for each in signals if not _OTHER_SENSOR_KIND.search(each.kind)]
    return [each for each in signals if each.rate >= _SLOWEST_EEG_HZ and each.kind.casefold() in _MAYBE_EEG]


def none_found(streams: Sequence[StreamListing], wanted: str | None) -> str:
    what = "No EEG stream" if wanted is None else f"No EEG stream named {wanted}"
    return f"{what} was found. Streams seen: {listing(each for each in streams if not each.is_our_output)}."


def marker_streams(streams: Sequence[StreamListing], eeg_name: str) -> list[StreamListing]:
    """All that may carry this amplifier's cues. One named after another amplifier has another participant's."""
    amplifiers = {eeg_name, *(each.name for each in eeg_streams(streams))}

    def owner(stream: StreamListing) -> str:
        return max((name for name in amplifiers if stream.name.startswith(f"{name}-")), key=len, default=eeg_name)

    return [each for each in streams if each.may_hold_markers and not each.is_our_output and owner(each) == eeg_name]


def choose_markers(streams: Sequence[StreamListing], wanted: str | None, eeg_name: str) -> StreamListing | None:
    """The one marker stream that fits, or None if there is none."""
    if wanted is not None:
        fitting = [stream for stream in streams if wanted in (stream.name, stream.source_id)]
    else:
        candidates = marker_streams(streams, eeg_name)
        fitting = (
            [stream for stream in candidates if stream.name == eeg_name + MARKERS_SUFFIX]
            or [stream for stream in candidates if "marker" in stream.kind.casefold()]
            or candidates
        )
    if len(fitting) > 1:
        raise UserError(f"Several marker streams fit: {listing(fitting)}. Choose one with --markers.")
    return fitting[0] if fitting else None


def code_column(source: Source) -> int:
    """The channel of a marker stream that holds the marker. Others may hold times or counts."""
    names = [(index, each.name.casefold()) for index, each in enumerate(source.channels)]
    names = [(index, name) for index, name in names if not re.search("time|index|count", name)]
    named = (index for pattern in _CODE_NAMES for index, name in names if re.search(pattern, name))
    return next(named, names[0][0] if names else 0)


def marker_text(value: object) -> str:
    """Bytes that are not UTF-8 stay visible as escapes, and 1.0 is the same marker as 1."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
