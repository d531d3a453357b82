"""The service's own recordings, whose journal tells when each marker came."""

import logging
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from ...engine.session import Marked
from ...geometry import Array
from ...signal.eeg.recording import on_one_timeline
from ...signal.eeg.stream import Marker
from ..xdf import journal
from ..xdf.container import XdfFile
from .xdf_markers import named_stream_cues
from .xdf_signal import Part, part_of

log = logging.getLogger(__name__)

_DATE_IN_NAME = re.compile(r"\d{8}-\d{6}")
_SAME_START = timedelta(minutes=2)


@dataclass(frozen=True, eq=False)
class Timeline:
    """Connections and cues in order, even where the amplifier's clock began again. `shifts` moved each sample."""

    parts: list[Part]
    markers: list[Marker]
    entries: list[journal.Entry]
    shifts: Array

    def shift_at(self, sample: int) -> float:
        """What to add to a time from when the service had read `sample` samples."""
        index = sample - 1 - (self.entries[0].sample if self.entries else 0)
        return float(self.shifts[min(max(index, 0), len(self.shifts) - 1)]) if len(self.shifts) else 0.0


def own_timeline(file: XdfFile) -> Timeline:
    signals = [each for each in file.streams if each.source.sample_format != "string"]
    parts = [part for each in signals if len((part := part_of(file, each)).times)]
    entries = journal.read_entries(file)
    arrivals = [(e.sample - entries[0].sample, e.event.marker) for e in entries if isinstance(e.event, Marked)]
    if not entries and (cues := named_stream_cues(file, journal.CUES)):
        log.warning("%s: the cues are read without the journal, and so without their durations.", file.path)
        arrivals = [(0, marker) for marker in cues]
    stamped = np.concatenate([np.zeros(0), *(part.times for part in parts)])
    times, markers = on_one_timeline(stamped, arrivals)
    ends = np.cumsum([len(part.times) for part in parts], dtype=int)
    parts = [Part(part.stream, times[end - len(part.times) : end]) for part, end in zip(parts, ends, strict=True)]
    return Timeline(parts, sorted(markers, key=lambda marker: marker.time), entries, times - stamped)


def participant_of(entries: list[journal.Entry]) -> str | None:
    names = [entry.event.participant for entry in entries if isinstance(entry.event, journal.Began)]
    return next((name for name in names if name != "anonymous"), None)


def opened_at(file: XdfFile) -> datetime | None:
    """When the file was begun. A date in its name, which a lab can correct, wins over a different one in its header."""
    in_header = in_name = None
    with suppress(ValueError):
        in_header = datetime.fromisoformat(file.header.findtext("datetime", ""))
    with suppress(ValueError):
        in_name = datetime.strptime("".join(_DATE_IN_NAME.findall(file.path.name)[:1]), "%Y%m%d-%H%M%S")
    if in_name and not (in_header and abs(in_header.replace(tzinfo=None) - in_name) < _SAME_START):
        return in_name
    return in_header


def first_sample_at(file: XdfFile, time: float) -> datetime | None:
    """The journal's first entry is stamped as the file is opened, and the amplifier may come much later."""
    opened = opened_at(file)
    began = next((stamp for stamp, _ in journal.published(file, journal.JOURNAL, journal.Entry)), time)
    return opened + timedelta(seconds=time - began) if opened and 0 < time - began < 1e6 else opened
