"""Reading the recordings that a user names."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ...engine.registry import paradigms
from ...errors import EmptyRecording, UserError
from ...interface.settings import DecodingSettings, Settings
from ...io.readers import read_recording
from ...io.readers.arrays import ARRAY_FORMS
from ...io.xdf import journal
from ...signal.eeg.recording import Recording

log = logging.getLogger(__name__)

_MARKERS_LOOKED_AT = 200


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
                yield entry.event.info(path).settings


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


def read_all(given: Sequence[Any], settings: Settings) -> list[Recording]:
    """Files without samples are left out, unless there are no others."""
    if not given:
        raise UserError("Give one or more recordings.")
    recordings: list[Recording] = []
    for done, each in enumerate(given, 1):
        try:
            recording = _with_paradigm_hint(read_recording(each, settings), settings.paradigm)
            name = next((name_among(path, given) for path in paths_among([each])), recording.source.name)
            name += f" ({done})" * any(name == other.source.name for other in recordings)
            recordings.append(replace(recording, source=msgspec.structs.replace(recording.source, name=name)))
        except EmptyRecording as error:
            if done == len(given) and not recordings:
                raise
            log.warning("%s It is left out.", error)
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


def listed(recordings: Any, classes: Any = None) -> tuple[list[Any], Any]:
    """One recording or several as a list, and the classes. An array's labels may stand in the place of those."""
    if hasattr(recordings, "ndim") and not (classes is None or isinstance(classes, Mapping)):
        recordings, classes = (recordings, classes), None
    is_several = np.iterable(recordings) and getattr(recordings, "ndim", 1) == 1 and not _is_recording(recordings)
    given = list(recordings) if is_several else [recordings]
    if strays := [each for each in given if not _is_recording(each)]:
        kind = type(strays[0]).__name__
        raise UserError(f"A recording is a path, an mne.io.Raw or mne.Epochs, or arrays; got {kind}. {ARRAY_FORMS}")
    return given, classes


def _is_recording(given: Any) -> bool:
    is_arrays = isinstance(given, tuple) and len(given) == 2 and hasattr(given[0], "ndim")
    return is_arrays or isinstance(given, str | os.PathLike | Recording) or hasattr(given, "get_data")
