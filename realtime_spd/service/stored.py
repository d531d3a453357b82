"""A participant's models on the disk, and the one pointer to the model that they go on with."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from ..engine.model import Model
from ..errors import UserError
from ..interface.feed import LearningPoint
from ..interface.notices import Notice
from ..interface.notices.service import MODEL_UNREADABLE
from ..interface.settings import DecodingSettings
from ..io.files.model_file import load_model, read_info
from .config import Config
from .workspace import Workspace


@dataclass(frozen=True)
class StoredModel:
    """A model with the file that holds it, if one does, and the course of its learning so far.

    `stored_settings` are its own, if the user's replaced them.
    """

    model: Model
    path: Path | None = None
    stored_settings: DecodingSettings | None = None
    history: Sequence[LearningPoint] = ()

    @property
    def own_settings(self) -> DecodingSettings:
        return self.stored_settings or self.model.settings


Resumed = tuple[StoredModel | None, Notice | None]
"""The model to go on with, and a notice if a better one could not be read."""


class History(Struct, frozen=True):
    """The file beside a learned model."""

    points: list[LearningPoint]
    version: Literal[1] = 1


class Pointer(Struct, frozen=True):
    """`last-used.json`: the `model` that was loaded, and what has been `learned` from it.

    A file in the participant's folder is given by its name, so that the folder can be moved. `noted` is in Unix
    time. `simulated` is true until the folder has had EEG from a real amplifier.
    """

    model: str | None = None
    learned: str | None = None
    simulated: bool = True
    noted: float = math.inf
    version: Literal[1, 2] = 2


def history_of(model: Path) -> Path:
    return model.with_suffix(".json")


def read_stored(path: Path, config: Config) -> StoredModel:
    model, points = load_model(path, config.classifier), []
    with suppress(OSError, msgspec.DecodeError):  # Without its history, a model only begins a new plot.
        points = msgspec.json.decode(history_of(path).read_bytes(), type=History).points
    return StoredModel(model, path, history=points)


def read_pointer(workspace: Workspace) -> Pointer:
    with suppress(OSError, msgspec.DecodeError):
        pointer = msgspec.json.decode(workspace.last_used.read_bytes(), type=Pointer)
        if pointer.version == 1:  # It was not written again while the model that it named went on learning.
            files = [workspace.last_used, workspace.folder / (pointer.learned or workspace.last_used.name)]
            return msgspec.structs.replace(pointer, noted=max(each.stat().st_mtime for each in files if each.exists()))
        return pointer
    return Pointer()


def is_at_chance(model: Model) -> bool:
    return model.info.verdict is not None and not model.info.verdict.above_chance


def last_model(workspace: Workspace, config: Config, real: bool) -> Resumed:
    """The model that this participant goes on with, and a notice if the right one cannot be used.

    One that was trained since the pointer was written comes first, then the pointer's, and then the newest other.
    `real` says that the EEG is known to come from a person.
    """
    if not workspace.is_named:
        return None, None
    pointer, problem = read_pointer(workspace), None
    created = {path: _created(path) for path in workspace.folder.glob("*.npz")}
    newest = sorted(created, key=lambda path: (-created[path], path != workspace.learned_model(path), len(path.name)))
    named = [workspace.folder / name for name in (pointer.learned, pointer.model) if name]
    for path in dict.fromkeys([*(each for each in newest if created[each] > pointer.noted), *named, *newest]):
        try:
            if path.exists() and _is_for(stored := read_stored(path, config), workspace, config, real):
                return stored, problem
        except (UserError, OSError) as error:
            problem = problem or MODEL_UNREADABLE(participant=workspace.participant, why=str(error))
    return None, problem


def earlier_uncalibrated(workspace: Workspace, config: Config, real: bool) -> Resumed:
    """What this participant has taught an uncalibrated model, if anything, or a notice if that cannot be used."""
    if not (workspace.is_named and (path := workspace.learned_model(None)).exists()):
        return None, None
    try:
        stored = read_stored(path, config)
    except (UserError, OSError) as error:
        return None, MODEL_UNREADABLE(participant=workspace.participant, why=str(error))
    return stored if _may_resume(stored.model, workspace, real) else None, None


def with_earlier_learning(untrained: Model, workspace: Workspace, config: Config, real: bool) -> Resumed:
    """An uncalibrated model goes on from the earlier one, if that had the same classes and targets."""
    earlier, problem = earlier_uncalibrated(workspace, config, real)
    same = earlier and (earlier.model.paradigm, earlier.model.settings.targets) == (
        untrained.paradigm,
        untrained.settings.targets,
    )
    return earlier if earlier and same else StoredModel(untrained), problem


def _is_for(stored: StoredModel, workspace: Workspace, config: Config, real: bool) -> bool:
    model = config.prepared(stored.model)
    wanted = config.task.get("paradigm", model.paradigm) == model.paradigm
    return wanted and not is_at_chance(model) and _may_resume(model, workspace, real)


def _may_resume(model: Model, workspace: Workspace, real: bool) -> bool:
    """What a simulator has taught serves only simulated visits, and rehearsals in a folder that has had no real EEG."""
    return not model.info.simulated or workspace.simulated or (not real and read_pointer(workspace).simulated)


def _created(path: Path) -> float:
    """By the model's own word, since copying a file changes its date."""
    with suppress(UserError, OSError, ValueError), path.open("rb") as file:
        return datetime.fromisoformat(read_info(file, path.name).created or "").timestamp()
    return 0.0
