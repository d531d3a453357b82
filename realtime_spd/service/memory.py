"""Keeping what the decoder learns in the participant's folder, without ever losing what a visit began with."""

import logging
import time
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ..engine.model import Model
from ..engine.pipeline import LivePipeline
from ..errors import UserError
from ..interface.feed import AdaptationStatus, LearningPoint
from ..interface.notices import Notice
from ..interface.notices.service import LEARNING_NOT_SAVED, OTHER_PERSON
from ..io.files.model_file import model_to_bytes
from ..io.files.writing import replace_file, write_atomically
from .course import Course
from .dependencies import Dependencies
from .stored import History, Pointer, StoredModel, history_of, is_at_chance, read_pointer
from .workspace import Workspace

log = logging.getLogger(__name__)

_SAVE_EVERY_SECONDS = 10.0
# The first visit of each day is kept for longer, so that many restarts in one day cannot push the others out.
_LAST_VISITS, _LAST_DAYS = 5, 10


@dataclass
class _Subject:
    """The pipeline whose learning is being kept, in the file at `path`.

    `owns_file` once that file holds this line of learning. `archived` once what it held before is among the visits.
    `rehearsed` once it has learned from a simulator.
    """

    pipeline: LivePipeline
    stored: StoredModel
    workspace: Workspace
    path: Path
    course: Course
    owns_file: bool
    archived: bool = False
    changed: bool = False
    vouched_for: bool = False
    rehearsed: bool = False
    writing: Future[None] | None = None


class Memory:
    """The live loop only copies the model; the disk thread writes it. Nothing is kept for an unnamed participant.

    `is_real` says that the EEG is known to come from a person.
    """

    def __init__(self, world: Dependencies) -> None:
        self.is_real = False
        self._world = world
        self._subject: _Subject | None = None
        self._problem: Notice | None = None
        self._next_save = 0.0

    @property
    def points(self) -> list[LearningPoint]:
        return self._subject.course.points if self._subject else []

    @property
    def doubts_person(self) -> bool:
        subject = self._subject
        return bool(
            subject and subject.workspace.is_named and subject.course.fits_far_worse and not subject.vouched_for
        )

    @property
    def rehearsed(self) -> bool:
        return self._subject is not None and self._subject.rehearsed

    def signed(self, model: Model, workspace: Workspace) -> Model:
        """The model as this participant's, and marked if a simulator has taught it."""
        simulated = model.info.simulated or workspace.simulated or self.rehearsed
        return model.with_info(participant=workspace.participant, simulated=simulated)

    def notices(self) -> list[Notice | None]:
        doubted = self._subject if self.doubts_person else None
        return [self._problem, OTHER_PERSON(participant=doubted.workspace.participant) if doubted else None]

    def adaptation(self) -> AdaptationStatus | None:
        return self._subject.course.in_all(self._subject.pipeline.adaptation()) if self._subject else None

    def follow(self, pipeline: LivePipeline | None, stored: StoredModel | None, workspace: Workspace) -> None:
        """Called on every turn with what is in use. A model that goes out of use is saved one last time."""
        subject, now = self._subject, self._world.clock()
        if subject and subject.pipeline is not pipeline:
            self.save()
            subject = self._subject = self._problem = None
        if subject is None and pipeline and stored:
            path = workspace.learned_model(stored.path)
            # An uncalibrated model starts afresh on an amplifier with other channels, and must not replace the old.
            resumed = _same_file(stored.path, path) and stored.model.id == pipeline.model.id
            course = Course(stored.model, stored.history if resumed else ())
            self._subject = subject = _Subject(pipeline, stored, workspace, path, course, resumed)
            self._next_save = now + _SAVE_EVERY_SECONDS
            if stored.path and workspace.is_named:
                self._world.disk.submit(self._write, subject, None, [])
        elif subject and now >= self._next_save and (subject.writing is None or subject.writing.done()):
            self._next_save = now + _SAVE_EVERY_SECONDS
            self.save()

    def carry_on(self, pipeline: LivePipeline | None) -> None:
        """This pipeline goes on where the last one was, in a new recording."""
        if (subject := self._subject) and pipeline:
            subject.course = Course(subject.stored.model, self._history(subject))
            subject.pipeline = pipeline

    def hear_decisions(self) -> LearningPoint | None:
        """Called when a window has been decoded. Gives a point of the course of learning, if one is due."""
        if (subject := self._subject) is None:
            return None
        if subject.pipeline.mode != "off":
            subject.changed, subject.rehearsed = True, subject.rehearsed or not self.is_real
        if not subject.course.is_due(self._world.clock()):
            return None
        subject.course.add(point := self._point(subject))
        return point

    def note_choice(self, stored: StoredModel, workspace: Workspace) -> None:
        """The operator has chosen this very file, so the next visit begins with it, even if nothing is learned."""
        if workspace.is_named and stored.path:
            learned = stored.path.name if _same_file(stored.path, workspace.learned_model(stored.path)) else None
            self._world.disk.submit(self._point_to, stored, workspace, learned)

    def note_reset(self) -> None:
        """What has been forgotten must not come back on the next day."""
        if subject := self._subject:
            subject.course = Course(subject.stored.model, subject.stored.history)
            subject.changed = subject.owns_file or subject.writing is not None

    def vouch(self) -> None:
        if self._subject:
            self._subject.vouched_for = True

    def restore(self) -> None:
        """Put the model as it was loaded in its file. What the file holds now joins the earlier visits."""
        if (subject := self._subject) and subject.workspace.is_named and (subject.owns_file or subject.writing):
            model = subject.stored.model.with_settings(subject.stored.own_settings)
            subject.changed = False
            self._world.disk.submit(self._write, subject, model, list(subject.stored.history), True)

    def save(self) -> None:
        if (subject := self._subject) and subject.changed and subject.workspace.is_named and not self.doubts_person:
            # Today's flags, such as --adapt, are not part of what was learned.
            model = self.signed(
                subject.pipeline.adapted_model().with_settings(subject.stored.own_settings), subject.workspace
            )
            subject.changed = False
            subject.writing = self._world.disk.submit(self._write, subject, model, self._history(subject))

    def _point(self, subject: _Subject) -> LearningPoint:
        adaptation = subject.course.in_all(subject.pipeline.adaptation())
        return LearningPoint(self._world.clock(), subject.pipeline.model.id, adaptation)

    def _history(self, subject: _Subject) -> list[LearningPoint]:
        return [*subject.course.points, self._point(subject)]

    def _write(self, subject: _Subject, model: Model | None, points: list[LearningPoint], anew: bool = False) -> None:
        """In the disk thread. With `anew`, the file is archived even if it has been before."""
        try:
            if model:
                if (anew or not subject.archived) and (
                    began := subject.path if subject.owns_file else subject.stored.path
                ):
                    _archive(began, subject.workspace)
                subject.archived = True
                if subject.owns_file:
                    replace_file(subject.path, model_to_bytes(model))
                elif kept := write_atomically(subject.path, model_to_bytes(model)):
                    log.info("Learning has begun anew. What was learned earlier is kept as %s.", kept)
                subject.owns_file = True
                replace_file(history_of(subject.path), msgspec.json.encode(History(points)))
            # Until something new has been learned from a model, the pointer goes on naming what was learned earlier.
            before = read_pointer(subject.workspace)
            earlier = before.learned if before.model == _origin(subject.stored, subject.workspace) else None
            learned = subject.path.name if subject.owns_file else earlier
            self._point_to(subject.stored, subject.workspace, learned)
            self._problem = None
        except (UserError, OSError) as error:
            self._problem, subject.changed = LEARNING_NOT_SAVED(why=str(error)), True

    def _point_to(self, stored: StoredModel, workspace: Workspace, learned: str | None) -> None:
        if not is_at_chance(stored.model):
            simulated = not self.is_real and read_pointer(workspace).simulated
            pointer = Pointer(_origin(stored, workspace), learned, simulated, time.time())
            replace_file(workspace.last_used, msgspec.json.encode(pointer))


def _archive(model: Path, workspace: Workspace) -> None:
    copy = workspace.new_visit(model)
    for source, target in ((model, copy), (history_of(model), history_of(copy))):
        if source.is_file():
            replace_file(target, source.read_bytes())
    visits = workspace.visits()
    first_of_day = list({each.timestamp[:8]: each for each in visits}.values())
    for old in (each for each in visits[_LAST_VISITS:] if each not in first_of_day[:_LAST_DAYS]):
        old.path.unlink()
        history_of(old.path).unlink(missing_ok=True)


def _origin(stored: StoredModel, workspace: Workspace) -> str | None:
    if not (origin := workspace.origin_of(stored.path) if stored.path else None):
        return None
    return origin.name if _same_file(origin, workspace.folder / origin.name) else str(origin.resolve())


def _same_file(first: Path | None, second: Path) -> bool:
    return first is not None and first.resolve() == second.resolve()
