"""Recorded EEG with its markers, whatever file it came from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Protocol

import msgspec
import numpy as np

from ...geometry import Array
from .channels import ChannelMap
from .stream import CLOCK_RESET_SECONDS, Chunk, Marker, Source

GAP_NOTE = "BAD_ACQ_SKIP"  # MNE's name for samples that only fill a gap.
MISSING_NOTE = "BAD_missing"  # Samples that came without values.
BAD_SIGNAL_NOTE = "BAD_signal"  # What the service called so. It will do so again.
_SEEN_LIVE = (GAP_NOTE, MISSING_NOTE, BAD_SIGNAL_NOTE)
_BAD = re.compile(r"BAD($|[_ /-])|[Bb]ad_|Bad Interval")  # The last is BrainVision's.
_JOINS = ("boundary", "bad boundary", "edge boundary", "new segment")  # From EEGLAB, MNE and BrainVision.
_VALUES_PER_BLOCK = 2**19
_GAP_AT_CLOCK_RESET = 60.0


class Rows(Protocol):
    """An array of (samples, channels), or something that reads its rows from disk when asked."""

    def __getitem__(self, rows: slice, /) -> Array: ...


@dataclass(frozen=True, eq=False)
class Recording:
    """`source.name` is the file's name. `samples` are in the units that `source` declares.

    `marker_hints` are sentences that name other places in or beside the file that could hold cues.
    `started` is the date and time of the first sample, if the file tells it.
    `bad_spans` are the times that the file marks as not to be used. A cut or a join is a span of no length.
    """

    source: Source
    samples: Rows
    times: Array
    markers: list[Marker]
    participant: str | None = None
    marker_hints: tuple[str, ...] = ()
    started: datetime | None = None
    bad_spans: tuple[tuple[float, float], ...] = ()

    @cached_property
    def _steady_times(self) -> Array:
        return np.fmax.accumulate(self.times)

    def index_at(self, time: float) -> int:
        """The first sample at or after `time`."""
        return int(np.searchsorted(self._steady_times, time - 1e-6))

    def good_until(self, start: float, stop: float) -> float:
        """`stop`, or else the beginning of the first bad span that reaches into these times."""
        return min([stop, *(first for first, last in self.bad_spans if first < stop - 1e-6 and last > start + 1e-6)])

    def chunks(self, channels: ChannelMap, start: int = 0, stop: int | None = None) -> Iterator[Chunk]:
        """The mapped channels in µV, in blocks, so that memory does not follow the file's length."""
        stop = len(self.times) if stop is None else stop
        block = max(256, _VALUES_PER_BLOCK // len(self.source.channels))
        for first in range(start, stop, block):
            rows = slice(first, min(first + block, stop))
            yield Chunk(channels.apply(self.samples[rows]), self.times[rows])


def on_one_timeline(times: Array, arrivals: Sequence[tuple[int, Marker]]) -> tuple[Array, list[Marker]]:
    """Turn each step back of the clock into a gap: some amplifiers count from zero whenever they start.

    Each marker comes with the number of samples read before it, which says which run of the clock it is on.
    """
    with np.errstate(invalid="ignore"):
        steps = np.diff(times)
    resets = np.flatnonzero(np.isfinite(steps) & (steps < -CLOCK_RESET_SECONDS)) + 1
    shifts = np.r_[0.0, np.cumsum(_GAP_AT_CLOCK_RESET - steps[resets - 1])]
    markers = []
    for count, marker in arrivals:
        run = np.searchsorted(resets, count)
        if count in resets and marker.time < times[count - 1] - CLOCK_RESET_SECONDS:
            run += 1  # It came between two runs, and is already on the new one.
        markers.append(msgspec.structs.replace(marker, time=float(marker.time + shifts[run])))
    return times + np.repeat(shifts, np.diff([0, *resets, len(times)])), markers


def is_cue(marker: Marker) -> bool:
    """False for a note on the signal's quality."""
    is_bad_span = marker.duration > 0 and marker.text.casefold().startswith("bad ")  # Without a length it is a word.
    return not (_is_join(marker) or is_bad_span or _BAD.match(marker.text))


def bad_spans_of(notes: Sequence[Marker]) -> tuple[tuple[float, float], ...]:
    """Gaps, missing values and the service's own verdicts are left to the pipeline, which sees them as it did live."""
    marked = [each for each in notes if not is_cue(each) and not each.text.startswith(_SEEN_LIVE)]
    return tuple((each.time, each.time + (0.0 if _is_join(each) else each.duration)) for each in marked)


def _is_join(marker: Marker) -> bool:
    return marker.text.casefold().partition("/")[0] in _JOINS
