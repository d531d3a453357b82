"""One reader for each family of files."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...data import limits
from ...data.channels import declared_eeg, names_of, with_names
from ...data.errors import UserError, listing
from ...data.recording import Recording
from ..files.writing import require_file

if TYPE_CHECKING:
    from mne.io import BaseRaw

_BIDS_SUBJECT = re.compile(r"sub-([A-Za-z0-9]+)_")
_MNE_SUFFIXES = (".edf", ".bdf", ".gdf", ".fif", ".fif.gz", ".vhdr", ".set")
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_COMPANIONS = {".eeg": ".vhdr", ".vmrk": ".vhdr", ".fdt": ".set"}
_SHORTEST_SECONDS = 1.0


def read_recording(
    path: Path,
    stream: str | None = None,
    markers: str | None = None,
    rate: float | None = None,
    names: str | list[str] | None = None,
    encoding: str | None = None,
) -> Recording:
    """`stream` and `markers` choose streams in XDF, or `markers` a channel elsewhere; `rate` is for CSV."""
    require_file(path)
    if (header := _COMPANIONS.get(path.suffix.lower())) and path.with_suffix(header).is_file():
        path = path.with_suffix(header)
    name = path.name.lower()
    if name.endswith(".xdf"):
        from .xdf_file import read_xdf

        recording = read_xdf(path, stream, markers)
    elif name.endswith(_TABLE_SUFFIXES):
        from .csv_file import read_csv

        recording = read_csv(path, markers, rate, encoding or "utf-8-sig")
    elif name.endswith(_MNE_SUFFIXES):
        from .mne_file import read_with_mne

        recording = read_with_mne(path, markers, encoding or "utf-8")
    else:
        known = listing((*_MNE_SUFFIXES, ".xdf", *_TABLE_SUFFIXES))
        raise UserError(f"{path} is not a kind of recording that can be read. The kinds are {known}.")
    subject = _BIDS_SUBJECT.match(path.name)
    return _checked(replace(recording, participant=recording.participant or (subject and subject[1])), names, path)


def recording_from_raw(raw: "BaseRaw", markers: str | None = None, names: str | list[str] | None = None) -> Recording:
    """An MNE object as a recording. Cues are its annotations and triggers, or only the channel `markers`."""
    from .mne_file import from_raw

    recording = from_raw(raw, markers)
    return _checked(recording, names, recording.source.name)


def _checked(recording: Recording, names: str | list[str] | None, path: Path | str) -> Recording:
    recording = replace(recording, source=with_names(recording.source, names))
    source, samples = recording.source, len(recording.times)
    limits.require_at_most(len(source.channels), limits.STREAM_CHANNELS, f"Channels in {path}")
    limits.require_at_most(source.rate, limits.RATE_HZ, f"The rate of {path} in Hz", "Downsample it first.")
    if samples < _SHORTEST_SECONDS * source.rate:
        raise UserError(f"{path} holds no usable EEG: only {samples} samples at {source.rate:g} Hz.")
    if not any(map(declared_eeg, source.channels)):
        raise UserError(f"{path} holds no usable EEG: its channels are {listing(names_of(source))}.")
    return recording
