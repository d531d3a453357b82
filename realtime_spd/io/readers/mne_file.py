"""EDF, BDF, GDF, FIF, BrainVision and EEGLAB, through MNE."""

import logging
import re
from dataclasses import dataclass, replace
from pathlib import Path

import mne
import numpy as np

from ...data.channels import declared_trigger
from ...data.errors import UserError, listing
from ...data.recording import Recording
from ...data.stream import Channel, Marker, Source
from ...data.triggers import markers_from_levels
from ...geometry import Array

log = logging.getLogger(__name__)

_NOBODY = re.compile(r"[\W_x0]*|anonym\w*|unknown|none|n/a|subject|patient|test", re.IGNORECASE)


@dataclass(frozen=True)
class _RawRows:
    raw: mne.io.BaseRaw
    scales: Array

    def __getitem__(self, rows: slice) -> Array:
        return self.raw.get_data(start=rows.start or 0, stop=rows.stop, verbose="error").T * self.scales


def read_with_mne(path: Path, trigger: str | None, encoding: str) -> Recording:
    options = {"encoding": encoding} if path.suffix.lower() in (".edf", ".bdf") else {}
    try:
        raw = mne.io.read_raw(path, verbose="error", **options)
        raw.get_data(start=max(0, raw.n_times - 1), verbose="error")
    except Exception as error:  # MNE's readers raise all sorts on a damaged file.
        raise UserError(f"Cannot read {path}: {str(error) or type(error).__name__}") from None
    recording = from_raw(raw, trigger, path.name)
    stem = re.sub(r"([_-](raw|eeg))?\.\w+(\.gz)?$", "", path.name)
    for beside in (path.with_name(f"{stem}-eve.fif"), path.with_name(f"{path.stem}-eve.fif")):
        if trigger is None and beside.is_file():
            events = mne.read_events(beside, verbose="error")
            found = [Marker(float((at - raw.first_samp) / raw.info["sfreq"]), str(code)) for at, _, code in events]
            return replace(recording, markers=found)
    return recording


def from_raw(raw: mne.io.BaseRaw, trigger: str | None, name: str | None = None) -> Recording:
    name = name or (Path(raw.filenames[0]).name if raw.filenames and raw.filenames[0] else "the MNE object")
    kinds = raw.get_channel_types()
    channels = tuple(
        Channel(label, kind, "microvolts" if kind == "eeg" else "")
        for label, kind in zip(raw.ch_names, kinds, strict=True)
    )
    source = Source(name, float(raw.info["sfreq"]), channels)
    times = np.arange(raw.n_times) / source.rate
    rows = _RawRows(raw, np.array([1e6 if kind == "eeg" else 1.0 for kind in kinds]))
    markers = _triggers(raw, source, trigger, times)
    if trigger is None:
        markers += [
            Marker(float(each["onset"] - raw.first_time), str(each["description"]), float(each["duration"]))
            for each in raw.annotations
        ]
    person = str((raw.info["subject_info"] or {}).get("his_id", "")).removeprefix("sub-")
    markers.sort(key=lambda marker: marker.time)
    return Recording(source, rows, times, markers, None if _NOBODY.fullmatch(person) else person)


def _triggers(raw: mne.io.BaseRaw, source: Source, wanted: str | None, times: Array) -> list[Marker]:
    if wanted is not None and wanted not in raw.ch_names:
        raise UserError(f"{source.name} has no channel {wanted}. It has {listing(raw.ch_names, 80)}.")
    names = [channel.name for channel in source.channels if declared_trigger(channel)]
    # Neuromag files hold each trigger line, and their sum in one of these.
    names = [wanted] if wanted else [name for name in names if name in ("STI 014", "STI101")][:1] or names
    markers = []
    for name in names:
        values = raw.get_data(picks=[raw.ch_names.index(name)], verbose="error")[0]
        steps = np.abs(np.diff(values))
        values = values * (1e6 if 0 < np.nanmax(steps, initial=0) < 0.5 else 1)  # Codes that were stored as µV.
        if source.name.lower().endswith(".bdf"):
            values = np.rint(values) % 2**16
        if (found := markers_from_levels(values, times)) is None:
            log.warning("%s: channel %s changes too often to be a trigger, so it is ignored.", source.name, name)
        markers += found or []
    return markers
