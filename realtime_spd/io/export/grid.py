"""A recording on the even grid of time that FIF, BrainVision and EDF need."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from ... import limits
from ...errors import UserError, listing
from ...geometry import Array
from ...signal.eeg.channels import (
    MARKED_BAD,
    ChannelMap,
    canonical,
    declared_trigger,
    is_electrode,
    microvolts_per_unit,
    names_of,
)
from ...signal.eeg.recording import BAD_SIGNAL_NOTE, GAP_NOTE, MISSING_NOTE, Recording
from ...signal.eeg.stream import Channel

log = logging.getLogger(__name__)

_JITTER_SECONDS = 3.0
_LONGEST_GAP_SECONDS = 600.0
_USUAL_MICROVOLTS = (0.03, 1000.0)  # Between samples. Fast, filtered EEG moves least, and EEG with hum most.
_JUDGED_SAMPLES = 100_000
_CONTROL = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]")
_VOLTAGES = ("eeg", "eog", "ecg", "emg")


@dataclass(frozen=True)
class Annotation:
    """An annotation, in samples."""

    start: int
    length: int
    text: str


@dataclass(frozen=True, eq=False)
class Grid:
    """`values` is (channels, samples), in µV where `in_microvolts`. `kinds` are MNE's channel types."""

    names: list[str]
    kinds: list[str]
    rate: float
    values: Array
    notes: list[Annotation]
    started: datetime | None
    participant: str | None
    bad_channels: list[str]

    @property
    def in_microvolts(self) -> list[bool]:
        return [kind in _VOLTAGES for kind in self.kinds]

    def in_volts(self) -> Array:
        return self.values * np.where(self.in_microvolts, 1e-6, 1.0)[:, None]


def on_a_grid(recording: Recording, bad_spans: Sequence[tuple[float, float]] = ()) -> Grid:
    """Gaps and missing values are filled with the last value and marked, so each cue keeps its time and its sample."""
    source, names = recording.source, names_of(recording.source)
    picks = [at for at, channel in enumerate(source.channels) if channel.kind != "left out"]
    names, kinds = [_CONTROL.sub(" ", names[at]) for at in picks], [_kind(source.channels[at]) for at in picks]
    if doubled := {name for name in names if names.count(name) > 1}:
        raise UserError(f"{source.name} has more than one channel named {listing(doubled)}. Rename them with --names.")
    places = _places(recording.times, source.rate)
    size = int(places[-1]) + 1
    require_exportable(size * len(picks))

    scales = [
        microvolts_per_unit(source.channels[at]) if kind in _VOLTAGES else 1.0
        for at, kind in zip(picks, kinds, strict=True)
    ]
    values, done = np.full((len(picks), size), np.nan), 0
    for chunk in recording.chunks(ChannelMap(np.array(picks), np.array(scales))):
        values[:, places[done : done + len(chunk.times)]] = chunk.samples.T
        done += len(chunk.times)
    filled = np.ones(size, dtype=bool)
    filled[places] = False
    absent = ~np.isfinite(values[np.array(kinds) == "eeg"])
    notes = [
        *_spans(filled, GAP_NOTE),
        *_spans(absent.all(axis=0) & ~filled, MISSING_NOTE),
        *_spans(absent.any(axis=0) & ~absent.all(axis=0), f"{MISSING_NOTE}_channel"),
        *_cues(recording, places),
    ]
    marked = [(span, BAD_SIGNAL_NOTE) for span in bad_spans] + [(span, "BAD_marked") for span in recording.bad_spans]
    for (start, stop), text in marked:
        first, last = (_place(recording, places, max(time, recording.times[0])) for time in (start, stop))
        last += text == BAD_SIGNAL_NOTE  # A window ends with its last sample.
        notes += [Annotation(first, min(last, size) - first, text)] if first < size else []
    for row in values:
        _hold_last_value(row)
    notes.sort(key=lambda note: note.start)
    bad = [name for name, at in zip(names, picks, strict=True) if source.channels[at].kind == MARKED_BAD]
    return Grid(names, kinds, source.rate, values, notes, recording.started, recording.participant, bad)


def require_exportable(values: int) -> None:
    limits.require_at_most(values, limits.EXPORT_VALUES, "Values to export", "Leave channels out with --names.")


def require_likely_unit(grid: Grid) -> None:
    """A wrong unit does no harm to decoding, so it may not have been noticed before."""
    eeg = [np.diff(row[:_JUDGED_SAMPLES]) for row, kind in zip(grid.values, grid.kinds, strict=True) if kind == "eeg"]
    steps = [np.median(np.abs(row[row != 0])) for row in eeg if row.any()]
    if steps and not _USUAL_MICROVOLTS[0] < (usual := float(np.median(steps))) < _USUAL_MICROVOLTS[1]:
        guess = "volts" if usual < 1e-4 else "millivolts" if usual < 1 else "microvolts"
        raise UserError(
            f"This EEG moves by about {usual:.2g} µV from one sample to the next, so it seems to declare the wrong "
            f"unit, and the export would be wrong by as much. Say which unit its numbers are in, as in --unit {guess}."
        )


def _kind(channel: Channel) -> str:
    if is_electrode(channel) or declared_trigger(channel):
        return "eeg" if is_electrode(channel) else "stim"
    described = f"{channel.kind.casefold()} {canonical(channel.name)}".replace("ekg", "ecg")
    return next((kind for kind in _VOLTAGES[1:] if kind in described), "misc")


def _places(times: Array, rate: float) -> Array:
    """Each sample's place on the grid. Jitter comes back; after a gap, time stays ahead of the count for good."""
    lead, size = times - np.arange(len(times)) / rate, 2 * round(_JITTER_SECONDS * rate / 2) + 1
    highest_before = maximum_filter1d(lead, size, mode="nearest", origin=size // 2)[:-1]
    lowest_after = minimum_filter1d(lead, size, mode="nearest", origin=-(size // 2))[1:]
    lost = np.where(lowest_after - highest_before > 0.9 / rate, np.diff(lead), 0.0)
    if lost.max(initial=0) > _LONGEST_GAP_SECONDS:
        log.warning("A gap of %.0f s is shortened to %g s.", lost.max(), _LONGEST_GAP_SECONDS)
    return np.r_[0, np.cumsum(1 + np.rint(np.minimum(lost, _LONGEST_GAP_SECONDS) * rate).astype(int))]


def _place(recording: Recording, places: Array, time: float) -> int:
    """That of the first sample at or after `time`, or the place that it would have had in a gap or outside."""
    index, times, rate = recording.index_at(time), recording.times, recording.source.rate
    if index == len(times):
        return int(places[-1] + max(1, np.ceil(min(time - times[-1], 1e6) * rate)))
    if index == 0:
        return int(np.ceil(max(time - times[0], -1e6) * rate - 1e-3))
    if places[index] - places[index - 1] == 1:
        return int(places[index])
    return int(np.ceil(np.interp(time, times[index - 1 : index + 1], places[index - 1 : index + 1]) - 1e-3))


def _cues(recording: Recording, places: Array) -> list[Annotation]:
    size, rate, notes, outside = int(places[-1]) + 1, recording.source.rate, [], []
    for marker in recording.markers:
        start, text = _place(recording, places, marker.time), _CONTROL.sub(" ", marker.text).strip()
        if text and 0 <= start < size:
            notes.append(Annotation(start, round(min(marker.duration * rate, size - start)), text))
        elif text:
            outside.append(text)
    if outside:
        log.warning("%d markers lie before or after the EEG, and are left out: %s.", len(outside), listing(outside, 6))
    return notes


def _spans(where: Array, text: str) -> list[Annotation]:
    edges = np.flatnonzero(np.diff(where, prepend=False, append=False)).reshape(-1, 2).tolist()
    return [Annotation(start, stop - start, text) for start, stop in edges]


def _hold_last_value(row: Array) -> None:
    """Zeros would be a step of millivolts on a DC amplifier, which rings in every filter."""
    if not (known := np.abs(row) < np.finfo(np.float32).max / 1e3).all():
        first = int(known.argmax())
        row[:] = row[np.maximum.accumulate(np.where(known, np.arange(len(row)), first))] if known.any() else 0.0
