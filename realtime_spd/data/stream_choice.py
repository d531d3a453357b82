"""Choosing the EEG stream and the marker stream, on the network or in an XDF file."""

from collections.abc import Sequence
from dataclasses import dataclass

from .channels import same_rate
from .errors import UserError, listing

OUTPUT_ID_PREFIX = "realtime-spd-output"
MARKERS_SUFFIX = "-markers"
CUES_SUFFIX = "-cues"
_SLOWEST_EEG_HZ = 50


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
        return self.sample_format != "string" and self.rate > 0

    @property
    def is_our_output(self) -> bool:
        return self.source_id.startswith(OUTPUT_ID_PREFIX)


def choose_eeg(streams: Sequence[StreamListing], wanted: str | None, rate: float | None = None) -> StreamListing:
    """The one stream that fits. `wanted` is a name or a source_id; `rate` is the model's, if there is one."""
    signals = [stream for stream in streams if stream.is_signal]
    if wanted is not None:
        fitting = [stream for stream in signals if wanted in (stream.name, stream.source_id)]
    else:
        fitting = [stream for stream in signals if stream.kind.casefold() == "eeg"] or [
            stream for stream in signals if stream.rate >= _SLOWEST_EEG_HZ and stream.kind.casefold() in _MAYBE_EEG
        ]
        fitting = [stream for stream in fitting if rate and same_rate(stream.rate, rate)] or fitting
    if not fitting:
        what = "No EEG stream" if wanted is None else f"No EEG stream named {wanted}"
        seen = listing(stream for stream in streams if not stream.is_our_output)
        raise UserError(f"{what} was found. Streams seen: {seen}.")
    if len(fitting) > 1:
        raise UserError(f"Several streams fit: {listing(fitting)}. Give one's name or source_id with --stream.")
    return fitting[0]


_MAYBE_EEG = {"", "exg", "signal", "data", "eeg/exg"}


def choose_markers(streams: Sequence[StreamListing], wanted: str | None, eeg_name: str) -> StreamListing | None:
    """The one marker stream that fits, or None if there is none."""
    if wanted is not None:
        fitting = [stream for stream in streams if wanted in (stream.name, stream.source_id)]
    else:
        # A stream named after another amplifier carries another participant's cues.
        candidates = [
            stream
            for stream in streams
            if (stream.sample_format == "string" or (not stream.rate and stream.channel_count == 1))
            and not stream.is_our_output
        ]
        amplifiers = {stream.name + MARKERS_SUFFIX for stream in streams if stream.is_signal}
        others = [stream for stream in candidates if stream.name not in amplifiers]
        fitting = (
            [stream for stream in candidates if stream.name == eeg_name + MARKERS_SUFFIX]
            or [stream for stream in others if "marker" in stream.kind.casefold()]
            or others
        )
    if len(fitting) > 1:
        raise UserError(f"Several marker streams fit: {listing(fitting)}. Choose one with --markers.")
    return fitting[0] if fitting else None


def marker_text(value: object) -> str:
    """Bytes that are not UTF-8 stay visible as escapes, and 1.0 is the same marker as 1."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
