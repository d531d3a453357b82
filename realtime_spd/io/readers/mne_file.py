"""EDF, BDF, GDF, FIF, BrainVision and EEGLAB, through MNE."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

import mne
import numpy as np

from ...data.errors import UserError, listing
from ...data.recording import Recording, markers_from_trigger
from ...data.stream import Channel, Marker, Source
from ...geometry import Array

log = logging.getLogger(__name__)

_TRIGGER_NAME = re.compile(r"trig|trg|status|marker|^sti\b", re.IGNORECASE)
_MOST_TRIGGERS_PER_SECOND = 10


@dataclass(frozen=True)
class _RawRows:
    raw: mne.io.BaseRaw
    scales: Array

    def __getitem__(self, rows: slice) -> Array:
        return self.raw.get_data(start=rows.start or 0, stop=rows.stop, verbose="error").T * self.scales


def read_with_mne(path: Path, trigger: str | None) -> Recording:
    try:
        raw = mne.io.read_raw(path, verbose="error")
        raw.get_data(start=max(0, raw.n_times - 1), verbose="error")
    except Exception as error:  # MNE's readers raise all sorts on a damaged file.
        raise UserError(f"Cannot read {path}: {str(error) or type(error).__name__}") from None
    kinds = raw.get_channel_types()
    channels = tuple(
        Channel(name, kind, "microvolts" if kind == "eeg" else "")
        for name, kind in zip(raw.ch_names, kinds, strict=True)
    )
    rate = float(raw.info["sfreq"])
    times = np.arange(raw.n_times) / rate
    rows = _RawRows(raw, np.array([1e6 if kind == "eeg" else 1.0 for kind in kinds]))
    markers = _triggers(raw, path, trigger, times)
    if trigger is None:
        markers += [
            Marker(float(each["onset"] - raw.first_time), str(each["description"]), float(each["duration"]))
            for each in raw.annotations
        ]
    return Recording(Source(path.name, rate, channels), rows, times, sorted(markers, key=lambda marker: marker.time))


def _triggers(raw: mne.io.BaseRaw, path: Path, wanted: str | None, times: Array) -> list[Marker]:
    kinds = dict(zip(raw.ch_names, raw.get_channel_types(), strict=True))
    if wanted is not None and wanted not in kinds:
        raise UserError(f"{path} has no channel {wanted} to take markers from. It has {listing(kinds, 80)}.")
    names = [name for name, kind in kinds.items() if kind == "stim" or _TRIGGER_NAME.search(name)]
    # Neuromag files hold each trigger line, and their sum in one of these.
    names = [wanted] if wanted else [name for name in names if name in ("STI 014", "STI101")][:1] or names
    markers = []
    for name in names:
        values = raw.get_data(picks=[raw.ch_names.index(name)], verbose="error")[0]
        codes = np.rint(np.nan_to_num(values) * (1e6 if kinds[name] == "eeg" else 1)).astype(np.int64)
        if path.suffix.lower() == ".bdf":
            codes &= 0xFFFF  # BioSemi keeps the amplifier's state in the high bits.
        if np.count_nonzero(np.diff(codes)) > _MOST_TRIGGERS_PER_SECOND * (times[-1] + 1):
            log.warning("%s: channel %s changes too often to be a trigger, so it is ignored.", path.name, name)
        else:
            markers += markers_from_trigger(codes, times)
    return markers
