"""An MNE Raw object as a recording."""

import html
import re
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import mne
import numpy as np

from ...errors import UserError
from ...geometry import Array
from ...signal.eeg.channels import MARKED_BAD
from ...signal.eeg.recording import GAP_NOTE, MISSING_NOTE, Recording, bad_spans_of, is_cue
from ...signal.eeg.stream import Channel, Marker, Source
from .arrays import as_trials
from .cues import with_channel_cues
from .graz import with_gdf_notes

_STORED_PER_VOLT = {"mV": 1e3, "µV": 1e6, "uV": 1e6, "nV": 1e9}
_NOBODY = re.compile(r"[\W_x0]*|anonym\w*|unknown|none|n/a|subject|patient|test", re.IGNORECASE)


@dataclass(frozen=True)
class _RawRows:
    """`kept` are the positions of the real samples, and `missing` says which of the file's have no value."""

    raw: mne.io.BaseRaw
    name: str
    scales: Array
    kept: Array | range
    missing: Array

    def __getitem__(self, rows: slice) -> Array:
        if not len(wanted := np.asarray(self.kept[rows])):
            return np.zeros((0, len(self.scales)))
        block = self.raw.get_data(start=int(wanted[0]), stop=int(wanted[-1]) + 1, verbose="error").T * self.scales
        block = block if len(block) == len(wanted) else block[wanted - wanted[0]]
        block[self.missing[wanted]] = np.nan
        return block

    def as_stored(self, columns: list[int]) -> "_RawRows":
        """With these channels as the file holds them, before MNE turned them into volts."""
        declared, scales = self.raw._orig_units, self.scales.copy()
        in_microvolts = self.name.lower().endswith((".set", ".gdf"))
        for at in columns:
            scales[at] = _STORED_PER_VOLT.get(declared.get(self.raw.ch_names[at], ""), 1e6 if in_microvolts else 1.0)
        return replace(self, scales=scales)


def from_mne(given: mne.io.BaseRaw | mne.BaseEpochs, trigger: str | None, name: str | None = None) -> Recording:
    """With its cues. Those of epochs are their events."""
    if isinstance(given, mne.io.BaseRaw):
        return with_channel_cues(from_raw(given, name), trigger)
    if not isinstance(given, mne.BaseEpochs):
        raise UserError(f"Of MNE's objects, Raw and Epochs can be read; got {type(given).__name__}.")
    name, labels = name or "the epochs", {code: label for label, code in given.event_id.items()}
    if not len(trials := given.get_data(verbose="error")):
        raise UserError(f"No trial is left in {name}, as all were dropped.")
    joined = from_raw(mne.io.RawArray(np.hstack(trials), given.info, verbose="error"), name)
    return as_trials(joined, [labels[code] for code in given.events[:, 2]], float(given.tmin))


def from_raw(
    raw: mne.io.BaseRaw, name: str | None = None, times: Array | None = None, notes: list[Marker] | None = None
) -> Recording:
    """Its markers are the annotations. A file with pauses gives its own `times` and `notes`."""
    name = name or (Path(raw.filenames[0]).name if raw.filenames and raw.filenames[0] else "the MNE object")
    rate, kinds, bad = float(raw.info["sfreq"]), raw.get_channel_types(), raw.info["bads"]
    channels = tuple(
        Channel(label, MARKED_BAD if kind == "eeg" and label in bad else kind, "microvolts" if kind == "eeg" else "")
        for label, kind in zip(raw.ch_names, kinds, strict=True)
    )
    scales = np.where(np.array(kinds) == "eeg", 1e6, 1.0)
    times = np.arange(raw.n_times) / rate if times is None else times
    markers = _annotations(raw) if notes is None else notes
    if Path(raw.filenames[0] or "").suffix.lower() == ".gdf":
        markers = with_gdf_notes(markers)
    filled, missing = (_covered(markers, text, times, rate) for text in (GAP_NOTE, MISSING_NOTE))
    kept = np.flatnonzero(~filled) if filled.any() else range(len(times))
    person = _text((raw.info["subject_info"] or {}).get("his_id", "")).removeprefix("sub-")
    return Recording(
        Source(name, rate, channels),
        _RawRows(raw, name, scales, kept, missing),
        times[~filled],
        sorted(filter(is_cue, markers), key=lambda marker: marker.time),
        None if _NOBODY.fullmatch(person) else person,
        started=raw.info["meas_date"] and raw.info["meas_date"] + timedelta(seconds=raw.first_time),
        bad_spans=bad_spans_of(markers),
    )


def _annotations(raw: mne.io.BaseRaw) -> list[Marker]:
    """BrainVision keeps free text as a `Comment`, which is no part of the marker."""
    notes, rate = raw.annotations, raw.info["sfreq"]
    return [
        Marker(_on_its_sample(onset - raw.first_time, rate), _text(text).removeprefix("Comment/"), float(duration))
        for onset, duration, text in zip(notes.onset, notes.duration, notes.description, strict=True)
    ]


def _text(stored: object) -> str:
    """FIF holds Latin-1, and MNE writes other characters as references."""
    return re.sub(r"&#\d+;", lambda match: html.unescape(match[0]), str(stored))


def _on_its_sample(time: float, rate: float) -> float:
    """FIF keeps onsets in single precision, which would move a cue to the next sample."""
    nearest = round(time * rate) / rate
    return float(nearest if abs(nearest - time) <= 1e-6 + abs(time) * 2**-23 else time)


def _covered(markers: list[Marker], text: str, times: Array, rate: float) -> Array:
    covered = np.zeros(len(times), dtype=bool)
    for marker in markers:
        if marker.text == text:
            start, stop = np.searchsorted(times, np.array([0, marker.duration]) + marker.time - 0.5 / rate)
            covered[start:stop] = True
    return covered
