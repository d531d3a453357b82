"""Reading the recordings that a user names."""

import filecmp
import io
import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import msgspec

from ...engine.registry import paradigms
from ...errors import EmptyRecording, UserError
from ...interface.settings import DecodingSettings, Settings
from ...io.files.model_file import read_info
from ...io.readers import read_recording, recording_from_raw
from ...io.xdf import journal
from ...signal.eeg.recording import Recording
from ...signal.eeg.spellers import SpellerTranslator

log = logging.getLogger(__name__)

_MARKERS_LOOKED_AT = 200
_FOR_TRIALS = (
    "If only cut trials are left, compute their covariances and use realtime_spd.TSLDA, MDRM or Adaptive, "
    "which are scikit-learn estimators."
)


def paths_among(given: Sequence[Any]) -> list[Path]:
    return [Path(each) for each in given if isinstance(each, str | os.PathLike)]


def name_among(path: Path, given: Sequence[Any]) -> str:
    """A file goes by its name, unless another of those given has the same."""
    return path.name if [each.name for each in paths_among(given)].count(path.name) == 1 else path.as_posix()


def recorded_settings(path: Path) -> Iterator[DecodingSettings]:
    """Those of each model that was in use, newest first, if the service recorded this file."""
    if file := journal.open_own_recording(path):
        for entry in reversed(journal.read_entries(file)):
            if isinstance(entry.event, journal.Loaded):
                yield read_info(io.BytesIO(entry.event.model), f"in {path}").settings


def with_recorded_task(given: Sequence[Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The user's changes, with the paradigm and targets of the last model in the service's own recordings.

    They apply only where the user names no targets, and no other paradigm.
    """
    if changes.get("targets"):
        return dict(changes)
    last = {path: newest for path in paths_among(given) if (newest := next(recorded_settings(path), None))}
    last = {path: then for path, then in last.items() if changes.get("paradigm", then.paradigm) == then.paradigm}
    if not last:
        return dict(changes)
    if len(tasks := {_task_of(then): path for path, then in last.items()}) > 1:
        held = "; ".join(f"{path.name} holds {task}" for task, path in tasks.items())
        raise UserError(f"These recordings are of different tasks: {held}. Give the files of one task.")
    then = [*last.values()][-1]
    return {**changes, "paradigm": then.paradigm, "targets": then.targets}


def _task_of(settings: DecodingSettings) -> str:
    return " ".join([settings.paradigm, *(f"{name}={hertz:g}" for name, hertz in sorted(settings.targets.items()))])


def read_all(
    given: Sequence[Any], settings: Settings, progress: Callable[[int, int], None] = lambda done, total: None
) -> list[Recording]:
    """Each is a path or an `mne.io.Raw`. Files without samples are left out, unless there are no others."""
    if not given:
        raise UserError("Give one or more recordings.")
    recordings: list[Recording] = []
    used = []
    for done, each in enumerate(given, 1):
        try:
            recording = _with_paradigm_hint(_read(each, settings), settings.paradigm)
            name = next((name_among(path, given) for path in paths_among([each])), recording.source.name)
            name += f" ({done})" * any(name == other.source.name for other in recordings)
            recordings.append(replace(recording, source=msgspec.structs.replace(recording.source, name=name)))
            used += paths_among([each])
        except EmptyRecording as error:
            if done == len(given) and not recordings:
                raise
            log.warning("%s It is left out.", error)
        progress(done, len(given))
    for first, second in combinations(used, 2):
        if filecmp.cmp(first, second, shallow=False):
            raise UserError(f"{first} and {second} are the same recording, which would be tested on itself.")
    if len({id(each) for each in given if not paths_among([each])}) < len(given) - len(paths_among(given)):
        raise UserError("The same recording is given twice, and would be tested on itself.")
    return recordings


def _with_paradigm_hint(recording: Recording, chosen: str) -> Recording:
    """If it is refused for its markers, the likeliest cause may be that they are another paradigm's."""
    texts = [marker.text for marker in recording.markers[:_MARKERS_LOOKED_AT]]
    hints = [
        f"{recording.source.name} has the markers of {each.title}: give --paradigm {name}, or a {each.title} model."
        for name, each in paradigms().items()
        if name != chosen and 2 * sum(map(each.is_stimulus, texts)) > len(texts)
    ]
    return replace(recording, marker_hints=(*hints, *recording.marker_hints))


def _read(given: Any, settings: Settings) -> Recording:
    markers, names = settings.markers, settings.names
    translator = SpellerTranslator(settings.selection.grid, settings.codes.rows, settings.codes.columns)
    if isinstance(given, str | os.PathLike):
        where = Path(given), settings.stream, markers, settings.rate, names, settings.encoding
        return read_recording(*where, unit=settings.unit, translator=translator)
    return recording_from_raw(given, markers, names, unit=settings.unit, translator=translator)


def require_recording(given: Any) -> None:
    if not (isinstance(given, str | os.PathLike) or (hasattr(given, "get_data") and hasattr(given, "n_times"))):
        raise UserError(f"A recording is a path or an mne.io.Raw; got {type(given).__name__}. {_instead_of(given)}")


def _instead_of(given: Any) -> str:
    if hasattr(given, "drop_log"):
        return (
            "Epochs have lost the continuous signal that the live filters need, so give the Raw that they were cut "
            "from, with the events as annotations: raw.set_annotations(mne.annotations_from_events(events, sfreq)). "
            f"{_FOR_TRIALS}"
        )
    if hasattr(given, "shape") or isinstance(given, list | float | int):
        return (
            "Wrap continuous EEG of (channels, samples), in volts, as mne.io.RawArray(eeg, mne.create_info(names, "
            f'rate, "eeg")), and add the cues with set_annotations. {_FOR_TRIALS}'
        )
    return "Give one of them, or a list of them."
