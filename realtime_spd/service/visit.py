"""Whose EEG this is, and the recording that it goes to."""

import logging
import uuid
from pathlib import Path

from ..engine.session import Paused, Session
from ..errors import UserError
from ..interface.feed import Decision, RecordingStatus
from ..interface.notices import Notice
from ..interface.notices.service import DISK_LOW, RECORDING_STOPPED, UNNAMED
from ..io.files.writing import checked_name
from ..io.xdf import journal
from ..io.xdf.writer import Recorder
from .config import Config
from .dependencies import Dependencies
from .recorded_session import RecordedSession
from .workspace import DEFAULT_PARTICIPANT, Workspace

log = logging.getLogger(__name__)

_LOW_DISK_MEGABYTES = (500, 1000, 2000)  # The warning names the next one up. The last is a day of c-VEP.
_PRIVATE = "the communicator records only calibrations, unless --record is given"


def first_workspace(config: Config, owner: str | None, simulated: bool) -> Workspace:
    """`owner` is whom the first model was trained on. Two players must not share a folder, even with one model."""
    service = config.settings.service
    name = service.participant or (service.player and checked_name(service.player, "player")) or owner
    return Workspace(Path(service.data_dir), name or DEFAULT_PARTICIPANT, simulated)


class Visit:
    """It holds the participant's folder against other services. It is `private` once the communicator is in use."""

    def __init__(self, world: Dependencies, config: Config, workspace: Workspace) -> None:
        self._world, self._config, service = world, config, config.settings.service
        self._records = bool(service.record)
        self._records_text = config.records_text or isinstance(service.record, str)
        self.player = service.player and checked_name(service.player, "player")
        self.workspace, self.id, self.private = workspace, new_visit_id(), config.talk
        self._last_participant = None if service.participant else workspace.latest_participant()
        self._closing: list[Recorder] = []
        self._lock = workspace.claim()
        chosen = Path(service.record) if isinstance(service.record, str) and service.record else None
        try:
            self.recorded = self._record(workspace, 0, self.private, chosen)
        except UserError:
            self._lock.release()
            raise

    @property
    def participant(self) -> str:
        return self.workspace.participant

    @property
    def session(self) -> Session:
        return self.recorded.session

    @property
    def paused(self) -> bool:
        return self.session.paused

    @property
    def recording(self) -> RecordingStatus:
        return self.recorded.recorder.status

    @property
    def records_only_calibrations(self) -> bool:
        return self._records and self.private and not self._records_text

    @property
    def stopped_notice(self) -> Notice | None:
        if self.recording.state != "stopped":
            return None
        return RECORDING_STOPPED(why=self.recording.reason or "", participant=self.participant)

    def notices(self) -> list[Notice | None]:
        notices, free = [self.stopped_notice], self.recorded.recorder.free_bytes
        if not self.workspace.is_named and self._last_participant and self._records:
            notices.append(UNNAMED(folder=DEFAULT_PARTICIPANT, last=self._last_participant))
        if self.recording.state == "on" and free is not None and free < _LOW_DISK_MEGABYTES[-1] * 10**6:
            notices.append(DISK_LOW(megabytes=next(each for each in _LOW_DISK_MEGABYTES if free < each * 10**6)))
        return notices

    def begin_anew(self, workspace: Workspace, calibrating: bool = False) -> None:
        """A new file and a new session, with no model and no pause. A refusal changes nothing."""
        same = workspace == self.workspace
        lock, private = (self._lock, self.private) if same else (workspace.claim(), self._config.talk)
        try:
            recorded = self._record(workspace, self.session.samples, private and not calibrating)
        except UserError:
            if not same:
                lock.release()
            raise
        self.recorded.recorder.close(wait=0)
        self._closing.append(self.recorded.recorder)
        if not same:
            self._world.disk.submit(self._lock.release)  # After what is still to be saved.
            self._last_participant = None
        self.workspace, self.recorded, self._lock, self.private = workspace, recorded, lock, private

    def keep_private(self) -> None:
        """Called whenever no calibration runs."""
        if self.records_only_calibrations and self.recording.state != "off":
            log.info("Recording has ended: %s.", _PRIVATE)
            self.recorded.recorder.end(_PRIVATE)

    def set_paused(self, paused: bool) -> None:
        if paused != self.paused:
            self.recorded.apply(Paused(paused))

    def close(self) -> None:
        for recorder in (self.recorded.recorder, *self._closing):
            recorder.close()
        self._world.disk.submit(self._lock.release)

    def _record(self, workspace: Workspace, samples: int, private: bool, chosen: Path | None = None) -> RecordedSession:
        withheld = private and not self._records_text
        path = (chosen or workspace.new_recording()) if self._records and not withheld else None
        began = journal.Began(self._world.feed.numbering.counts[Decision], workspace.participant)
        recorded = RecordedSession(path, self._world.clock, began, samples)
        if path:
            log.info("Recording to %s.", path)
        elif self._records:
            recorded.recorder.end(_PRIVATE)
        return recorded


def new_visit_id() -> str:
    return uuid.uuid4().hex[:12]
