"""One reader for each family of files."""

import codecs
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from ... import limits
from ...errors import UserError, listing
from ...interface.settings import Settings
from ...signal.eeg.channels import declared_eeg, is_electrode, names_of, with_names, with_unit
from ...signal.eeg.recording import Recording
from ...signal.eeg.spellers import SpellerTranslator, state_columns
from ..files.writing import require_file
from ..xdf.container import SUFFIXES as XDF_SUFFIXES
from .arrays import from_arrays
from .bci2000 import is_bci2000
from .cues import NoSuchCues, with_channel_cues, with_likely_cues
from .side_files import EVENT_SUFFIXES, named_side_cues, with_notes, with_side_files
from .speller_cues import with_speller_markers

MNE_SUFFIXES = (".edf", ".bdf", ".gdf", ".fif", ".fif.gz", ".vhdr", ".set", ".dat")
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_COMPANIONS = {".eeg": ".vhdr", ".vmrk": ".vhdr", ".dat": ".vhdr", ".fdt": ".set"}
_SHORTEST_SECONDS = 1.0
_PARTICIPANT_CODE = re.compile(r"(subject|participant)[-_ ]?\d+|S\d{3}(?=R\d\d|$)", re.IGNORECASE)


def read_recording(given: Any, settings: Settings | None = None) -> Recording:
    """A path, an MNE object, a pair of arrays or a `Recording`, read as the settings say."""
    settings = settings or Settings()
    if isinstance(given, Recording):
        return given
    if isinstance(given, str | os.PathLike):
        return _completed(_with_all_beside(path := Path(given), settings), settings, path)
    if isinstance(given, tuple):
        recording = from_arrays(given[0], given[1], settings.rate, settings.channels)
    else:
        from .mne_raw import from_mne

        recording = from_mne(given, settings.markers)
    return _completed(recording, settings, recording.source.name)


def looks_like_a_recording(path: Path) -> bool:
    """For choosing among the files of a folder."""
    name = path.name.lower()
    if name.startswith(".") or name.endswith(EVENT_SUFFIXES) or not path.is_file():
        return False
    return is_bci2000(path) if name.endswith(".dat") else name.endswith((*MNE_SUFFIXES, *XDF_SUFFIXES, ".csv"))


def _with_all_beside(path: Path, settings: Settings) -> Recording:
    require_file(path)
    if (header := _COMPANIONS.get(path.suffix.lower())) and path.with_suffix(header).is_file():
        path = path.with_suffix(header)
    encoding, markers = _known_encoding(settings.encoding), settings.markers
    try:
        recording = _read(path, settings, markers, encoding)
    except NoSuchCues as error:
        recording = _read(path, settings, None, encoding)
        if (found := named_side_cues(recording, path, str(markers), encoding)) is None:
            hints = with_side_files(recording, path, encoding, take_cues=True).marker_hints
            raise UserError(" ".join([str(error), *hints])) from None
        recording = with_notes(recording, found)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    recording = with_side_files(recording, path, encoding, take_cues=markers is None)
    coded = _PARTICIPANT_CODE.match(path.name) or _PARTICIPANT_CODE.fullmatch(path.absolute().parent.name)
    return replace(recording, participant=recording.participant or (coded[0] if coded else None))


def _known_encoding(name: str | None) -> str:
    try:
        b"a\0".decode(name or "utf-8", "ignore")
    except LookupError:
        raise UserError(f"--encoding {name} is not a text encoding. Try latin-1, cp1252 or utf-16.") from None
    return "utf-8-sig" if not name or codecs.lookup(name).name == "utf-8" else name


def _read(path: Path, settings: Settings, markers: str | None, encoding: str) -> Recording:
    name = path.name.lower()
    if name.endswith(XDF_SUFFIXES):
        from .xdf_file import read_xdf

        return read_xdf(path, settings.stream, markers)
    if name.endswith(_TABLE_SUFFIXES):
        from .csv_file import read_csv

        return read_csv(path, markers, settings.rate, encoding, settings.stream)
    if name.endswith(MNE_SUFFIXES):
        from .mne_file import read_with_mne

        return read_with_mne(path, markers, encoding.removesuffix("-sig"))
    known = listing((*MNE_SUFFIXES, *XDF_SUFFIXES, *_TABLE_SUFFIXES))
    raise UserError(f"{path} is not a kind of recording that can be read. The kinds are {known}.")


def _completed(recording: Recording, settings: Settings, where: Path | str) -> Recording:
    source, samples = with_names(recording.source, settings.names), len(recording.times)
    limits.require_at_most(len(source.channels), limits.STREAM_CHANNELS, f"Channels in {where}")
    limits.require_at_most(source.rate, limits.RATE_HZ, f"The rate of {where} in Hz", "Downsample it first.")
    if samples < _SHORTEST_SECONDS * source.rate:
        raise UserError(f"{where} holds no usable EEG: only {samples} samples at {source.rate:g} Hz.")
    if not any(map(declared_eeg, source.channels)):
        raise UserError(f"{where} holds no usable EEG: its channels are {listing(names_of(source))}.")
    if settings.unit and (as_stored := getattr(recording.samples, "as_stored", None)):
        eeg = [at for at, channel in enumerate(source.channels) if is_electrode(channel)]
        recording = replace(recording, samples=as_stored(eeg))
    return _with_cues(replace(recording, source=with_unit(source, settings.unit)), settings)


def _with_cues(recording: Recording, settings: Settings) -> Recording:
    source = recording.source
    translator = SpellerTranslator(settings.selection.grid, settings.codes.rows, settings.codes.columns)
    if settings.markers is not None:
        return with_speller_markers(recording, translator, read_states=False)
    if settings.names is not None and not recording.markers:
        recording = with_channel_cues(recording)  # One of the new names may be a trigger's.
    if not state_columns([channel.name for channel in source.channels]):
        recording = with_likely_cues(recording)
    recording = with_speller_markers(recording, translator, read_states=True)
    if recording.markers or recording.marker_hints:
        return recording
    nowhere = (
        f"{source.name} has no annotations, marker stream, trigger channel or _events.tsv beside it. "
        f"If one of {listing(names_of(source))} holds the cues, name it with --markers."
    )
    return replace(recording, marker_hints=(nowhere,))
