"""Choosing the EEG stream and the marker stream, on the network or in an XDF file."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...errors import UserError, listing
from .channels import same_rate
from .stream import Source

OUTPUT_ID_PREFIX = "realtime-spd-output"
SIMULATED_ID_PREFIX = "realtime-spd-simulated"
AUXILIARY = "auxiliary"  # The kind of a board's channels that are not electrodes.
MARKERS_SUFFIX = "-markers"
CUES_SUFFIX = "-cues"
_SLOWEST_EEG_HZ = 50
_MAYBE_EEG = {"", "exg", "signal", "data", "eeg/exg"}
_MARKER_KIND = re.compile("marker|event|trigger|stim", re.IGNORECASE)
_OTHER_SENSOR_KIND = re.compile("^acc|gyro|ppg|motion|imu|telemetry|quality|impedance", re.IGNORECASE)
_ROLE = re.compile(r"markers?|triggers?|events?|(?<=[\W_])e[ex]g$", re.IGNORECASE)
_SHORTEST_DEVICE_NAME = 4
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

    @property
    def is_simulated(self) -> bool:
        return self.source_id.startswith(SIMULATED_ID_PREFIX)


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
    """All that may carry this amplifier's cues. Another amplifier's own stream has another participant's."""
    ours = [each for each in streams if each.is_signal and each.name == eeg_name]
    ours = ours or [StreamListing("", eeg_name, "EEG", 0, 0, "")]
    others = [each for each in eeg_streams(streams) if each.name != eeg_name]

    def is_foreign(stream: StreamListing) -> bool:
        own, other = (max((_kinship(stream, each) for each in side), default=0) for side in (ours, others))
        return other > own

    return [each for each in streams if each.may_hold_markers and not each.is_our_output and not is_foreign(each)]


def is_amplifiers_own(markers: StreamListing, eeg: StreamListing) -> bool:
    """Whether the amplifier's driver opened this marker stream, and not a stimulus program."""
    return _kinship(markers, eeg) > 0


def _kinship(markers: StreamListing, eeg: StreamListing) -> float:
    """How plainly a marker stream is named after an amplifier, from 0 for not at all.

    Drivers add a word for each stream's role to the device's name or serial number. eego has `eegoSports 123` and
    `eegoSports-123_markers`, and Mentalab `Explore_84A1_ExG` and `Explore_84A1_Marker`. g.tec's `g.USBamp-Markers`
    has the serial number only in its source_id.
    """
    if markers.source_id != eeg.source_id and _device(markers.source_id) == _device(eeg.source_id) != "":
        return math.inf
    own, amplifier = _device(markers.name), _device(eeg.name)
    if markers.name.startswith(f"{eeg.name}-") or own == amplifier != "":
        return 1 + len(eeg.name)
    return int(len(own) >= _SHORTEST_DEVICE_NAME and own != _letters(markers.name) and amplifier.startswith(own))


def _device(name: str) -> str:
    return _letters(_ROLE.sub("", name))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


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
