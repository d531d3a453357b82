"""One reader for each family of files."""

import codecs
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ... import limits
from ...errors import UserError, listing
from ...interface.settings import SelectionSettings
from ...signal.eeg.channels import declared_eeg, is_electrode, names_of, with_names, with_unit
from ...signal.eeg.recording import Recording
from ...signal.eeg.spellers import SpellerTranslator, state_columns
from ..files.writing import require_file
from .bci2000 import is_bci2000
from .cues import NoSuchCues, with_channel_cues, with_likely_cues
from .side_files import EVENT_SUFFIXES, named_side_cues, with_notes, with_side_files
from .speller_cues import with_speller_markers

if TYPE_CHECKING:
    from mne import BaseEpochs
    from mne.io import BaseRaw

MNE_SUFFIXES = (".edf", ".bdf", ".gdf", ".fif", ".fif.gz", ".vhdr", ".set", ".dat")
_XDF_SUFFIXES = (".xdf", ".xdf.gz", ".xdfz")
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_COMPANIONS = {".eeg": ".vhdr", ".vmrk": ".vhdr", ".dat": ".vhdr", ".fdt": ".set"}
_SHORTEST_SECONDS = 1.0
_PARTICIPANT_CODE = re.compile(r"(subject|participant)[-_ ]?\d+|S\d{3}(?=R\d\d|$)", re.IGNORECASE)


def read_recording(
    path: Path,
    stream: str | None = None,
    markers: str | None = None,
    rate: float | None = None,
    names: str | list[str] | None = None,
    encoding: str | None = None,
    *,
    unit: str | None = None,
    translator: SpellerTranslator | None = None,
) -> Recording:
    """Read any kind of file.

    `stream` chooses the EEG in XDF, or names the board of a BrainFlow table. `markers` is the stream, channel, column
    or file of cues. `rate` is for CSV. `unit` is the one that the stored numbers are really in.
    """
    require_file(path)
    if (header := _COMPANIONS.get(path.suffix.lower())) and path.with_suffix(header).is_file():
        path = path.with_suffix(header)
    encoding = _known_encoding(encoding)
    try:
        recording = _read(path, stream, markers, rate, encoding)
    except NoSuchCues as error:
        recording = _read(path, stream, None, rate, encoding)
        if (found := named_side_cues(recording, path, str(markers), encoding)) is None:
            hints = with_side_files(recording, path, encoding, take_cues=True).marker_hints
            raise UserError(" ".join([str(error), *hints])) from None
        recording = with_notes(recording, found)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    recording = with_side_files(recording, path, encoding, take_cues=markers is None)
    coded = _PARTICIPANT_CODE.match(path.name) or _PARTICIPANT_CODE.fullmatch(path.absolute().parent.name)
    recording = replace(recording, participant=recording.participant or (coded[0] if coded else None))
    return _with_cues(_with_channels(recording, names, unit, path), markers, names, translator)


def recording_from_raw(
    raw: "BaseRaw | BaseEpochs | Recording",
    markers: str | None = None,
    names: str | list[str] | None = None,
    *,
    unit: str | None = None,
    translator: SpellerTranslator | None = None,
) -> Recording:
    """EEG in memory as a recording. Cues are its annotations and triggers, or only the channel `markers`."""
    from .mne_raw import from_mne

    recording = raw if isinstance(raw, Recording) else from_mne(raw, markers)
    return _with_cues(_with_channels(recording, names, unit, recording.source.name), markers, names, translator)


def looks_like_a_recording(path: Path) -> bool:
    """For choosing among the files of a folder."""
    name = path.name.lower()
    if name.startswith(".") or name.endswith(EVENT_SUFFIXES) or not path.is_file():
        return False
    return is_bci2000(path) if name.endswith(".dat") else name.endswith((*MNE_SUFFIXES, *_XDF_SUFFIXES, ".csv"))


def _known_encoding(name: str | None) -> str:
    try:
        b"a\0".decode(name or "utf-8", "ignore")
    except LookupError:
        raise UserError(f"--encoding {name} is not a text encoding. Try latin-1, cp1252 or utf-16.") from None
    return "utf-8-sig" if not name or codecs.lookup(name).name == "utf-8" else name


def _read(path: Path, stream: str | None, markers: str | None, rate: float | None, encoding: str) -> Recording:
    name = path.name.lower()
    if name.endswith(_XDF_SUFFIXES):
        from .xdf_file import read_xdf

        return read_xdf(path, stream, markers)
    if name.endswith(_TABLE_SUFFIXES):
        from .csv_file import read_csv

        return read_csv(path, markers, rate, encoding, stream)
    if name.endswith(MNE_SUFFIXES):
        from .mne_file import read_with_mne

        return read_with_mne(path, markers, encoding.removesuffix("-sig"))
    known = listing((*MNE_SUFFIXES, *_XDF_SUFFIXES, *_TABLE_SUFFIXES))
    raise UserError(f"{path} is not a kind of recording that can be read. The kinds are {known}.")


def _with_channels(
    recording: Recording, names: str | list[str] | None, unit: str | None, path: Path | str
) -> Recording:
    source, samples = with_names(recording.source, names), len(recording.times)
    limits.require_at_most(len(source.channels), limits.STREAM_CHANNELS, f"Channels in {path}")
    limits.require_at_most(source.rate, limits.RATE_HZ, f"The rate of {path} in Hz", "Downsample it first.")
    if samples < _SHORTEST_SECONDS * source.rate:
        raise UserError(f"{path} holds no usable EEG: only {samples} samples at {source.rate:g} Hz.")
    if not any(map(declared_eeg, source.channels)):
        raise UserError(f"{path} holds no usable EEG: its channels are {listing(names_of(source))}.")
    if unit and (as_stored := getattr(recording.samples, "as_stored", None)):
        eeg = [at for at, channel in enumerate(source.channels) if is_electrode(channel)]
        recording = replace(recording, samples=as_stored(eeg))
    return replace(recording, source=with_unit(source, unit))


def _with_cues(
    recording: Recording, markers: str | None, names: str | list[str] | None, translator: SpellerTranslator | None
) -> Recording:
    if markers is None and names is not None and not recording.markers:
        recording = with_channel_cues(recording)  # One of the new names may be a trigger's.
    translator, source = translator or SpellerTranslator(SelectionSettings().grid), recording.source
    if markers is not None:
        return with_speller_markers(recording, translator, read_states=False)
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
