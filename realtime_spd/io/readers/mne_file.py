"""EDF, BDF, GDF, FIF, BrainVision, EEGLAB and BCI2000, through MNE."""

import re
from dataclasses import replace
from pathlib import Path
from statistics import multimode
from typing import Any

import mne
import numpy as np

from ...errors import UserError
from ...signal.eeg.channels import declared_eeg, declared_trigger, with_kinds
from ...signal.eeg.positions import positions_of
from ...signal.eeg.recording import Recording
from ...signal.eeg.stream import Channel
from .bci2000 import read_bci2000
from .cues import merged, with_channel_cues
from .edf_header import read_edf_header
from .graz import with_true_labels
from .mne_raw import from_mne, from_raw

_SLOWEST_EEG_HZ = 50
_BRAINVISION_PART = re.compile(rb"^(DataFile|MarkerFile)=(.+?)\s*$", re.MULTILINE | re.IGNORECASE)


def read_with_mne(path: Path, trigger: str | None, encoding: str) -> Recording:
    try:
        if path.suffix.lower() in (".edf", ".bdf"):
            return _read_edf(path, trigger, encoding)
        if path.suffix.lower() == ".dat":
            return with_channel_cues(read_bci2000(path), trigger)
        recording = from_mne(_raw_or_epochs(path), trigger, path.name)
        return with_true_labels(recording, path) if path.suffix.lower() == ".gdf" else recording
    except UserError:
        raise
    except Exception as error:  # MNE's readers raise all sorts on a damaged file.
        if isinstance(error.__cause__ or error, UnicodeDecodeError):
            raise UserError(
                f"The notes in {path} are not {encoding} text. Give their encoding, as in --encoding latin-1."
            ) from None
        raise UserError(f"Cannot read {path}: {str(error) or type(error).__name__}") from None


def _raw_or_epochs(path: Path) -> mne.io.BaseRaw | mne.BaseEpochs:
    """MNE has no way to ask which of the two a file holds, other than its refusal to read it as the first."""
    try:
        return _opened(path)
    except (TypeError, ValueError) as error:
        if "number of trials" in str(error):
            return _eeglab_epochs(path)
        if "No raw data" in str(error):
            return mne.read_epochs(path, proj=False, verbose="error")
        raise


def _eeglab_epochs(path: Path) -> mne.BaseEpochs:
    """MNE would name a trial by all of its events together. Its class is the one that it was cut around."""
    from pymatreader import read_mat

    epochs = mne.read_epochs_eeglab(path, verbose="error")
    stored = read_mat(path, variable_names=["EEG", "event"], ignore_fields=["data"])
    if not (events := stored.get("EEG", stored).get("event")):
        return epochs
    zeros = np.arange(len(epochs)) * len(epochs.times) + 1 - epochs.tmin * epochs.info["sfreq"]
    latencies = np.array(events["latency"], dtype=float)
    types = [str(events["type"][np.abs(latencies - zero).argmin()]) for zero in zeros]
    names, codes = np.unique(types, return_inverse=True)
    epochs.events[:, 2], epochs.event_id = codes, {str(name): code for code, name in enumerate(names)}
    return epochs


def _opened(path: Path, **options: Any) -> mne.io.BaseRaw:
    if path.suffix.lower() == ".vhdr":
        _require_parts(path)
    raw = mne.io.read_raw(path, verbose="error", **options)
    raw.get_data(start=max(0, raw.n_times - 1), verbose="error")
    return raw


def _require_parts(header: Path) -> None:
    for key, name in _BRAINVISION_PART.findall(header.read_bytes()):
        if name.isascii() and not (header.parent / (part := name.decode().replace("$b", header.stem))).is_file():
            raise UserError(
                f"{header} says {key.decode()}={part}, and there is no such file beside it. BrainVision files name "
                "each other, so if they were renamed, give them their old names or correct that line."
            )


def _read_edf(path: Path, trigger: str | None, encoding: str) -> Recording:
    """MNE brings all signals to the highest rate, so those that are faster than the EEG are kept from it."""
    header = read_edf_header(path, encoding)
    sizes = header.samples_per_record
    named = [name for name in sizes if declared_eeg(Channel(name))]
    fast = [name for name in named if sizes[name] >= _SLOWEST_EEG_HZ * header.record_seconds]
    size = max(multimode(sizes[name] for name in positions_of(fast) or fast or named or sizes))
    triggers = [name for name in sizes if (name == trigger if trigger else declared_trigger(Channel(name)))]
    apart = [name for name in triggers if sizes[name] != size]

    def part(samples_per_record: int, **choice: Any) -> Recording:
        raw = _opened(path, encoding=encoding, **choice)
        if header.onsets is None:
            return from_raw(raw, path.name)
        times = (header.onsets[:, None] + np.arange(samples_per_record) / raw.info["sfreq"]).ravel()
        return from_raw(raw, path.name, times[: raw.n_times], header.notes)

    recording = part(size, exclude=[name for name in sizes if sizes[name] > size or name in apart])
    slower = {at: "slower" for at, each in enumerate(recording.source.channels) if sizes.get(each.name, size) < size}
    recording = replace(recording, source=with_kinds(recording.source, slower))
    markers = [] if trigger in apart else with_channel_cues(recording, trigger).markers
    for name in apart:
        markers = merged(markers, with_channel_cues(part(sizes[name], include=[name]), name).markers)
    return replace(recording, markers=markers)
