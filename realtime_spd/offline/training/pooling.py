"""One dataset from several people's folders."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from ...errors import UserError, listing
from ...interface.settings import Settings
from ...io.readers import looks_like_a_recording
from ...signal.eeg.recording import Recording
from .dataset import Dataset, Span, build_dataset
from .reading import read_all, recorded_settings

log = logging.getLogger(__name__)


def pooled_dataset(folders: Sequence[Path], settings: Settings) -> tuple[Dataset, list[list[Span]]]:
    if len({folder.resolve() for folder in folders}) < max(2, len(folders)):
        raise UserError("A pool needs two or more people, each in a folder of their own.")
    return pooled({each: read_all(recordings_in(each, settings.paradigm), settings) for each in folders}, settings)


def pooled(
    people: Mapping[Any, list[Recording]], settings: Settings, estimator: Any = None, strict: bool = True
) -> tuple[Dataset, list[list[Span]]]:
    """The dataset, and each person's runs in it. People may differ in rate; only shared channels are used.

    A person with no trials is refused if this is `strict`, and otherwise left out.
    """
    recordings = [each for own in people.values() for each in own]
    dataset = build_dataset(recordings, settings, estimator, start_from="nothing", any_rate=True)
    runs = iter(dataset.runs)
    cued = {name: [run for run in islice(runs, len(own)) if run.trials] for name, own in people.items()}
    if strict and (uncued := [name for name, own in cued.items() if not own]):
        raise UserError(f"No recording in {uncued[0]} has a trial of these classes. Leave it out, or check --class.")
    folds = list(filter(None, cued.values()))
    return replace(dataset, runs=[run for own in folds for run in own], people=len(folds)), folds


def recordings_in(folder: Path, paradigm: str) -> list[Path]:
    """In the order of their names, with run2 before run10."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give one folder of recordings for each person.")
    paths = sorted(folder.rglob("*"), key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path.as_posix()))
    if not (found := [path for path in paths if looks_like_a_recording(path) and _may_hold(path, paradigm)]):
        raise UserError(f"{folder} holds no recordings for {paradigm}.")
    return found


def _may_hold(path: Path, paradigm: str) -> bool:
    used = {each.paradigm for each in recorded_settings(path)}
    if other := bool(used) and paradigm not in used:
        log.warning("%s is left out: it holds %s, and this pool is for %s.", path, listing(sorted(used)), paradigm)
    return not other
