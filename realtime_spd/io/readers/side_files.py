"""Files beside a recording: BIDS tables of events and channels, and MNE's event files."""

import csv
import logging
import math
import re
from dataclasses import replace
from pathlib import Path

from ...errors import UserError, listing
from ...signal.eeg.channels import MARKED_BAD, with_kinds
from ...signal.eeg.recording import Recording, bad_spans_of, is_cue
from ...signal.eeg.stream import Marker
from ...signal.eeg.stream_choice import marker_text
from .csv_layout import MISSING, NUMBER, not_text
from .cues import hint, merged

log = logging.getLogger(__name__)

_SUBJECT = re.compile(r"sub-([A-Za-z0-9]+)_")
_RECORDING_SUFFIX = re.compile(r"([_-](raw|eeg))*\.\w+(\.gz)?$", re.IGNORECASE)
EVENT_SUFFIXES = ("_events.tsv", "-eve.fif", "_eve.fif")
_CUE_COLUMNS = ("trial_type", "value")
_BIDS_LEVELS = 3  # From sub-01/ses-01/eeg up to the root.

Table = list[tuple[int, dict[str, str]]]  # Rows with their line numbers.


def with_side_files(recording: Recording, path: Path, encoding: str, take_cues: bool) -> Recording:
    """A side file is the later word on the markers that it names, so the recording's own of those are dropped."""
    if subject := _SUBJECT.match(path.name):
        recording = replace(recording, participant=recording.participant or subject[1])
    if (channels := path.with_name(f"{_stem(path)}_channels.tsv")).is_file():
        kinds = {row["name"]: _kind(row) for _, row in _table(channels, "name", encoding)}
        others = {at: kind for at, each in enumerate(recording.source.channels) if (kind := kinds.get(each.name))}
        recording = replace(recording, source=with_kinds(recording.source, others))
    if not take_cues:
        return recording
    markers, hints = recording.markers, list(recording.marker_hints)
    if events := _events_file(path):
        columns = _read_events(events, recording, path, encoding)
        found = next((columns.pop(name) for name in _CUE_COLUMNS if any(map(is_cue, columns.get(name, ())))), [])
        texts = {marker.text for marker in found}
        markers = merged(found, [marker for marker in markers if marker.text not in texts])
        hints += [hint(f"Column {name} of {events.name}", name, each) for name, each in columns.items() if each]
    elif not markers:
        beside = sorted(each for each in path.parent.iterdir() if each.name.lower().endswith(EVENT_SUFFIXES))
        hints += [hint(f"The file {each.name}", str(each)) for each in beside[:3]]
    return with_notes(replace(recording, marker_hints=tuple(hints)), markers)


def with_notes(recording: Recording, notes: list[Marker]) -> Recording:
    """With these as its markers, but for those that mark bad spans."""
    bad_spans = tuple(dict.fromkeys((*recording.bad_spans, *bad_spans_of(notes))))
    return replace(recording, markers=list(filter(is_cue, notes)), bad_spans=bad_spans)


def _kind(channel: dict[str, str]) -> str | None:
    """None for good EEG."""
    if (kind := channel.get("type", "")).upper() not in ("EEG", "N/A", ""):
        return kind
    return MARKED_BAD if channel.get("status", "").casefold() == "bad" else None


def named_side_cues(recording: Recording, path: Path, wanted: str, encoding: str) -> list[Marker] | None:
    """The cues of the event file `wanted`, or of that column of the one beside the recording."""
    files = [
        each
        for each in (path.parent / wanted, Path(wanted))
        if wanted.lower().endswith((".tsv", ".fif")) and each.is_file()
    ]
    if not (events := next(iter(files), None) or _events_file(path)):
        return None
    columns = _read_events(events, recording, path, encoding)
    names = _CUE_COLUMNS if files else (_key(wanted),)
    return next((merged(columns[name], []) for name in names if columns.get(name)), None)


def _stem(path: Path) -> str:
    return _RECORDING_SUFFIX.sub("", path.name)


def _events_file(path: Path) -> Path | None:
    """The one of the same name, or one that BIDS lets it inherit from a folder above."""
    beside = [path.with_name(stem + suffix) for stem in (_stem(path), path.stem) for suffix in EVENT_SUFFIXES]
    if _SUBJECT.match(path.name):
        entities = set(_stem(path).split("_"))
        for folder in path.absolute().parents[: _BIDS_LEVELS + 1]:
            shared = [each for each in folder.glob("*task-*_events.tsv") if set(each.name.split("_")[:-1]) <= entities]
            beside += sorted(shared, key=lambda each: -len(each.name))
            if (folder / "dataset_description.json").exists() or not re.match("eeg$|ses-|sub-", folder.name):
                break
    return next((each for each in beside if each.is_file()), None)


def _read_events(events: Path, recording: Recording, path: Path, encoding: str) -> dict[str, list[Marker]]:
    """The markers that each column would give."""
    if events.suffix.lower() == ".fif":
        return {"value": _mne_events(events, path, recording.source.rate)}
    columns: dict[str, list[Marker]] = {}
    for line, row in _table(events, "onset", encoding):
        onset, duration = (_seconds(row.pop(name, ""), name, events, line) for name in ("onset", "duration"))
        if onset is None:
            log.warning("%s, line %d: the event has no onset, so it is left out.", events, line)
        for name, text in row.items():
            if onset is not None and text not in MISSING and name not in ("sample", "response_time", ""):
                text = marker_text(float(text.replace(",", "."))) if re.fullmatch(r"\d+[.,]0+", text) else text
                marker = Marker(float(recording.times[0]) + onset, text, max(0.0, duration or 0.0))
                columns.setdefault(name, []).append(marker)
    return columns


def _mne_events(events: Path, path: Path, rate: float) -> list[Marker]:
    import mne

    try:
        first = mne.io.read_raw(path, verbose="error").first_samp if ".fif" in map(str.lower, path.suffixes) else 0
        return [Marker(float(at - first) / rate, str(code)) for at, _, code in mne.read_events(events, verbose="error")]
    except Exception as error:  # MNE raises all sorts on a damaged file.
        raise UserError(f"Cannot read the events in {events}: {error}") from None


def _seconds(cell: str, column: str, path: Path, line: int) -> float | None:
    if cell in MISSING:
        return None
    text = cell.replace("\u2212", "-").replace(",", ".")
    if not NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        raise UserError(f"{path}, line {line}: {cell!r} in column {column} is not a number of seconds.")
    return float(text)


def _key(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip(" \ufeff\xa0").casefold())


def _table(path: Path, first_column: str, encoding: str) -> Table:
    """The rows under the header that has `first_column`. A spreadsheet may have changed the separator."""
    try:
        lines = path.read_text(encoding).splitlines(keepends=True)
        for separator in "\t;,":
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=False)
            names = next((keys for row in reader if first_column in (keys := list(map(_key, row)))), None)
            if names:
                rows = [(reader.line_num, [cell.strip().strip("\0") for cell in row]) for row in reader]
                break
        else:
            raise UserError(f"{path} has no column {first_column}. It begins with {listing(map(repr, lines[:1]))}.")
    except UnicodeError:
        raise not_text(path, encoding) from None
    except csv.Error as error:
        raise UserError(f"Cannot read {path}: {error}.") from None
    if long := next((line for line, row in rows if any(row[len(names) :])), None):
        raise UserError(f"{path}, line {long}: the row has more cells than the header has names.")
    return [
        (line, dict(zip(names, row, strict=False))) for line, row in rows if any(row) and list(map(_key, row)) != names
    ]
