"""Keeping what the decoder learns in the participant's folder, and finding it again on another day."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from ..engine.model import Model
from ..engine.pipeline import LivePipeline
from ..errors import UserError
from ..io.files.model_file import model_to_bytes
from ..io.files.writing import replace_file, write_atomically
from .dependencies import Dependencies
from .models import StoredModel, prepared
from .workspace import DEFAULT_PARTICIPANT, SIMULATED_PARTICIPANT, Workspace

log = logging.getLogger(__name__)

_SAVE_EVERY_SECONDS = 10.0

ReadModel = Callable[[Path], Model]


class LastUsed(Struct, frozen=True):
    """The note of a participant's last model: the `model` that was loaded, and what has been `learned` from it.

    A file in the participant's folder is given by its name, so that the folder can be moved. `simulated` is
    true if the service's own simulator gave the EEG.
    """

    model: str | None
    learned: str | None = None
    simulated: bool = False
    version: Literal[1] = 1


@dataclass
class _Subject:
    """The pipeline whose learning is being kept. `owns_file` once the file holds this pipeline's line of learning."""

    pipeline: LivePipeline
    stored: StoredModel
    workspace: Workspace
    path: Path
    owns_file: bool
    changed: bool = False
    writing: Future[None] | None = field(default=None, repr=False)


class Memory:
    """The live loop only copies the model; the disk thread writes it. Nothing is kept for an unnamed participant."""

    def __init__(self, world: Dependencies) -> None:
        self.problem: str | None = None
        self._world = world
        self._subject: _Subject | None = None
        self._next_save, self._began = 0.0, time.time()

    def follow(self, pipeline: LivePipeline | None, stored: StoredModel | None, workspace: Workspace) -> None:
        """Called on every turn with what is in use. A model that goes out of use is saved one last time."""
        subject, now = self._subject, self._world.clock()
        if subject and subject.pipeline is not pipeline:
            self.save()
            subject = self._subject = self.problem = None
        if subject is None and pipeline and stored and workspace.participant != DEFAULT_PARTICIPANT:
            path = workspace.learned_model(stored.path)
            # An uncalibrated model starts afresh on an amplifier with other channels, and must not replace the old.
            resumed = _same_file(stored.path, path) and stored.model.id == pipeline.model.id
            self._subject = _Subject(pipeline, stored, workspace, path, resumed)
            self._next_save = now + _SAVE_EVERY_SECONDS
            if stored.path:
                self._world.disk.submit(self._write, self._subject, None)
        elif subject and now >= self._next_save and (subject.writing is None or subject.writing.done()):
            self._next_save = now + _SAVE_EVERY_SECONDS
            self.save()

    def note_change(self) -> None:
        if self._subject:
            self._subject.changed = True

    def note_reset(self) -> None:
        """What has been forgotten must not come back on the next day."""
        if self._subject:
            self._subject.changed = self._subject.owns_file or self._subject.writing is not None

    def save(self) -> None:
        if (subject := self._subject) and subject.changed:
            # Today's flags, such as --adapt, are not part of what was learned.
            model = subject.pipeline.adapted_model().with_settings(subject.stored.own_settings)
            model = self.signed(model, subject.workspace)
            subject.changed, subject.writing = False, self._world.disk.submit(self._write, subject, model)

    def signed(self, model: Model, workspace: Workspace) -> Model:
        """The model as this participant's, and marked if the simulator has taught it."""
        return model.with_info(
            participant=workspace.participant, simulated=model.info.simulated or self._world.simulating
        )

    def reader(self, read: ReadModel, workspace: Workspace) -> ReadModel:
        """For models that are resumed by themselves: a real person never goes on with the simulator's."""

        def read_own(path: Path) -> Model:
            model = read(path)
            if model.info.simulated and not (self._world.simulating or workspace.participant == SIMULATED_PARTICIPANT):
                raise UserError(f"{path} was learned from simulated EEG.")
            return model

        return read_own

    def _write(self, subject: _Subject, model: Model | None) -> None:
        """In the disk thread. Learning that began anew keeps the file of the earlier learning under another name."""
        workspace, loaded = subject.workspace, subject.stored.path
        before, simulated = _read_note(workspace), self._world.simulating
        if simulated and self._has_real_models(workspace, before):
            self.problem = f"The EEG is simulated, so nothing that is learned is saved for {workspace.participant}."
            return
        try:
            if model:
                if subject.owns_file:
                    replace_file(subject.path, model_to_bytes(model))
                elif kept := write_atomically(subject.path, model_to_bytes(model)):
                    log.info("Learning has begun anew. What was learned earlier is kept as %s.", kept)
                subject.owns_file = True
            origin = workspace.origin_of(loaded) if loaded else None
            name = _noted(origin, workspace) if origin else None
            # Until something new has been learned from a model, the note goes on naming what was learned earlier.
            earlier = before.learned if before and before.model == name else None
            note = LastUsed(name, subject.path.name if subject.owns_file else earlier, simulated)
            if note != before and not _at_chance(subject.stored.model):
                replace_file(workspace.last_used, msgspec.json.encode(note))
            self.problem = None
        except UserError as error:
            self.problem, subject.changed = f"What the decoder learns is not being saved. {error}", True

    def _has_real_models(self, workspace: Workspace, note: LastUsed | None) -> bool:
        if note:
            return not note.simulated
        return any(_written(path) < self._began for path in workspace.folder.glob("*.npz"))


def last_model(workspace: Workspace, changes: Mapping[str, Any], read: ReadModel) -> StoredModel | None:
    """The model that this participant goes on with. If what was learned cannot be read, it is the model before it."""
    if workspace.participant == DEFAULT_PARTICIPANT:
        return None

    def usable(paths: list[Path]) -> Iterator[StoredModel]:
        for path in paths:
            try:
                prepared(model := read(path), changes)
            except (UserError, OSError) as error:
                log.warning("%s cannot go on with this model. %s", workspace.participant, error)
                continue
            if not _at_chance(model) and changes.get("paradigm", model.paradigm) == model.paradigm:
                yield StoredModel(model, path)

    newest_first = sorted(workspace.folder.glob("*.npz"), key=_written, reverse=True)
    note = _read_note(workspace) or LastUsed(None)
    if (last := next(usable([workspace.folder / name for name in (note.learned, note.model) if name]), None)) is None:
        return next(usable(newest_first), None)
    # A model may have been trained since, outside the service. A copied file looks new too, but its model is not.
    used = max(_written(workspace.last_used), _written(workspace.folder / note.learned) if note.learned else 0.0)
    created = last.model.info.created or ""
    later = usable([path for path in newest_first if _written(path) > used])
    return next((each for each in later if (each.model.info.created or "") > created), last)


def earlier_uncalibrated(workspace: Workspace, read: ReadModel) -> StoredModel | None:
    """What this participant has taught an uncalibrated model, if anything."""
    path = workspace.learned_model(None)
    if workspace.participant != DEFAULT_PARTICIPANT and path.exists():
        try:
            if not (model := read(path)).info.people:
                return StoredModel(model, path)
        except UserError as error:
            log.warning("What was learned earlier cannot be used. %s", error)
    return None


def with_earlier_learning(untrained: Model, workspace: Workspace, read: ReadModel) -> StoredModel:
    """An uncalibrated model goes on from the earlier one, if that had the same targets."""
    earlier = earlier_uncalibrated(workspace, read)
    same = earlier and earlier.model.settings.targets == untrained.settings.targets
    return earlier if earlier and same else StoredModel(untrained)


def _at_chance(model: Model) -> bool:
    return model.info.verdict is not None and not model.info.verdict.above_chance


def _written(path: Path) -> float:
    return path.stat().st_mtime if path.exists() else 0.0


def _read_note(workspace: Workspace) -> LastUsed | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(workspace.last_used.read_bytes(), type=LastUsed)
    return None


def _noted(path: Path, workspace: Workspace) -> str:
    return path.name if _same_file(path, workspace.folder / path.name) else str(path.resolve())


def _same_file(first: Path | None, second: Path) -> bool:
    return first is not None and first.resolve() == second.resolve()
