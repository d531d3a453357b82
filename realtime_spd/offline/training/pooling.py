"""One dataset from several people's folders."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...errors import UserError, listing
from ...interface.settings import Settings
from ...io.readers import MNE_SUFFIXES
from ...io.readers.side_files import EVENT_SUFFIXES
from ...signal.eeg.recording import Recording
from .dataset import Dataset, Progress, Span, build_dataset
from .reading import read_all, recorded_settings

log = logging.getLogger(__name__)

_RECORDINGS = (*MNE_SUFFIXES, ".xdf", ".csv")


def pooled_dataset(
    folders: Sequence[Path], settings: Settings, progress: Progress = lambda done, total: None
) -> tuple[Dataset, list[list[Span]]]:
    """The dataset, and each person's runs in it. People may differ in rate; only shared channels are used."""
    if len({folder.resolve() for folder in folders}) < max(2, len(folders)):
        raise UserError("A pool needs two or more people, each in a folder of their own.")
    owners: list[Path] = []
    recordings: list[Recording] = []
    for done, folder in enumerate(folders, 1):
        own = read_all(_recordings_in(folder, settings.paradigm), settings)
        owners, recordings = owners + [folder] * len(own), recordings + own
        progress(done, len(folders))
    dataset = build_dataset(recordings, settings, any_rate=True)
    people = [
        [run for run, owner in zip(dataset.runs, owners, strict=True) if owner == folder and run.trials]
        for folder in folders
    ]
    for folder, runs in zip(folders, people, strict=True):
        if not runs:
            raise UserError(f"No recording in {folder} has a trial of these classes. Leave it out, or check --class.")
    return replace(dataset, runs=[run for runs in people for run in runs], people=len(people)), people


def _recordings_in(folder: Path, paradigm: str) -> list[Path]:
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give one folder of recordings for each person.")
    names = {path: path.name.lower() for path in sorted(folder.rglob("*")) if not path.name.startswith(".")}
    found = [path for path, name in names.items() if name.endswith(_RECORDINGS) and not name.endswith(EVENT_SUFFIXES)]
    if not (found := [path for path in found if _may_hold(path, paradigm)]):
        raise UserError(f"{folder} holds no recordings for {paradigm}.")
    return found


def _may_hold(path: Path, paradigm: str) -> bool:
    used = {each.paradigm for each in recorded_settings(path)}
    if other := bool(used) and paradigm not in used:
        log.warning("%s is left out: it holds %s, and this pool is for %s.", path, listing(sorted(used)), paradigm)
    return not other
