"""The people of a benchmark. Each is only a reference to their runs until a worker reads them."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ...engine.registry import settings_from
from ...errors import UserError, listing
from ...interface.settings import Settings
from ...signal.eeg.recording import Recording
from ..training.pooling import recordings_in
from ..training.reading import listed, read_all


class Runs(NamedTuple):
    """A person's recordings in order, and the settings to use. The first `calibration` train, unless the user says."""

    recordings: list[Recording]
    settings: Settings
    calibration: int


@dataclass(frozen=True)
class Person:
    """`runs` are a folder, or what `train` takes."""

    name: Any
    runs: Any

    def read(self, changes: Mapping[str, Any], classifier: Any = None) -> Runs:
        """`changes` are the user's settings."""
        settings = settings_from(changes, classifier)
        is_folder = isinstance(self.runs, Path) and self.runs.is_dir()
        given = recordings_in(self.runs, settings.paradigm) if is_folder else listed(self.runs)[0]
        recordings = read_all(given, settings)
        return Runs(recordings, settings, first_half(recordings))


def first_half(recordings: Sequence[Recording]) -> int:
    return (len(recordings) + 1) // 2


def people_of(given: Any, subjects: Sequence[Any] | None) -> list[Person]:
    """`subjects` chooses among them by name."""
    people: list[Person]
    if hasattr(given, "subject_list"):
        from .moabb import MoabbPerson

        people = [MoabbPerson(subject, given) for subject in given.subject_list]
    elif isinstance(given, Mapping):
        people = [Person(name, _absolute(runs)) for name, runs in given.items()]
    elif isinstance(given, str | os.PathLike):
        raise UserError(f"Give a list with one folder for each person, as in sorted(Path({str(given)!r}).iterdir()).")
    else:
        folders = [Path(each) for each in given]
        if strays := [each for each in folders if not each.is_dir()]:
            raise UserError(f"{listing(strays)} is not a folder. Give one folder of recordings for each person.")
        if len({each.resolve() for each in folders}) < len(folders):
            raise UserError("A folder is given twice, so that person would count twice.")
        names = Counter(each.resolve().name for each in folders)
        people = [
            Person(name if names[name := each.resolve().name] == 1 else each.as_posix(), each.absolute())
            for each in folders
        ]
    by_name = {str(person.name): person for person in people}
    if unknown := [each for each in subjects or () if str(each) not in by_name]:
        raise UserError(f"There is no person {listing(unknown)}. There are {listing(by_name)}.")
    if not people:
        raise UserError("Give one or more people.")
    return [by_name[name] for name in dict.fromkeys(map(str, subjects))] if subjects else people


def _absolute(runs: Any) -> Any:
    """A worker has a working directory of its own."""
    if isinstance(runs, str | os.PathLike):
        return Path(runs).absolute()
    if isinstance(runs, tuple) and not all(isinstance(each, str | os.PathLike) for each in runs):
        return runs
    return runs if hasattr(runs, "get_data") or not hasattr(runs, "__iter__") else list(map(_absolute, runs))
