"""A photodiode's channel and the markers, from a recording or from a running service."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import UserError, listing
from ...geometry import Array
from ...signal.eeg.channels import names_of
from ...signal.eeg.recording import Recording
from ...signal.eeg.stream import Marker

_ASK_EVERY_SECONDS = 0.5
_QUIET_SECONDS = 3.0  # Longer than a pause between two selections, and than the longest delay.
_LATEST_MARKER_SECONDS = 2.0  # A marker may arrive after the samples of its time.
_LAST_LIGHT_SECONDS = 0.5
_ROWS_AT_ONCE = 2**14

Ask = Callable[[dict[str, Any]], dict[str, Any]]


@dataclass(frozen=True, eq=False)
class Trace:
    """One channel, with the markers on the same clock."""

    channel: str
    rate: float
    values: Array
    times: Array
    markers: Sequence[Marker]

    @classmethod
    def of(cls, recording: Recording, channel: str) -> "Trace":
        names = names_of(recording.source)
        if not (fitting := [at for at, name in enumerate(names) if name.casefold() == channel.strip().casefold()]):
            raise UserError(f"{recording.source.name} has no channel {channel}. It has {listing(names, len(names))}.")
        starts = range(0, len(recording.times), _ROWS_AT_ONCE)
        values = np.concatenate([recording.samples[at : at + _ROWS_AT_ONCE][:, fitting[0]].copy() for at in starts])
        return cls(names[fitting[0]], recording.source.rate, values, recording.times, recording.markers)


def capture(ask: Ask, channel: str, seconds: float, stopped_within: Callable[[float], bool]) -> Trace:
    """Wait for a stimulus, and gather until it has run for `seconds`, or has ended, or `stopped_within` says so."""
    times: list[float] = []
    values: list[float | None] = []
    markers: dict[Marker, None] = {}
    earlier: set[Marker] | None = None  # What was shown before this began may have had no photodiode on it.
    while True:
        since = times[-1] - _LATEST_MARKER_SECONDS if times else None
        if not (reply := ask({"cmd": "samples", "channel": channel, "since": since}))["ok"]:
            raise UserError(reply["error"])
        given = [Marker(each["time"], each["text"]) for each in reply["markers"]]
        earlier = set(given) if earlier is None else earlier
        markers |= dict.fromkeys(marker for marker in given if marker not in earlier)
        if not markers:
            kept = round(_QUIET_SECONDS * reply["rate"])
            del times[:-kept], values[:-kept]
        known = np.searchsorted(np.fmax.accumulate(reply["times"]), times[-1] + 1e-4) if times else 0
        times += reply["times"][known:]
        values += reply["values"][known:]
        began, ended = (next(end(markers)).time if markers else np.inf for end in (iter, reversed))
        over = bool(times) and times[-1] > min(began + seconds + _LAST_LIGHT_SECONDS, ended + _QUIET_SECONDS)
        if over or stopped_within(_ASK_EVERY_SECONDS):
            wanted = [marker for marker in markers if marker.time < began + seconds]
            return Trace(reply["channel"], reply["rate"], np.array(values, float), np.array(times), wanted)
