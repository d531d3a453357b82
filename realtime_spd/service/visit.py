"""Whose EEG this is, and the recording that it goes to."""

import logging
import uuid
from pathlib import Path

from ..engine.session import Paused, Session
from ..interface.feed import Decision, RecordingStatus
from ..interface.settings import ServiceSettings
from ..io.files.writing import checked_name
from ..io.xdf import journal
from ..io.xdf.writer import Recorder
from .dependencies import Dependencies
from .recorded_session import RecordedSession
from .workspace import DEFAULT_PARTICIPANT, Workspace

log = logging.getLogger(__name__)


class Visit:
    """`owner` is whom the first model was trained on. `named` is false until someone says who is in the chair."""

    def __init__(self, world: Dependencies, settings: ServiceSettings, owner: str | None) -> None:
        self._world, self._records = world, bool(settings.record)
        self.player = settings.player and checked_name(settings.player, "player")
        # Two players must not share a folder, even if they begin with one model.
        known = settings.participant or self.player or owner
        self.workspace = Workspace(Path(settings.data_dir), known or DEFAULT_PARTICIPANT)
        self.named = bool(settings.participant) or self.participant != DEFAULT_PARTICIPANT
        self._last_participant = None if self.named else self.workspace.latest_participant()
        self.id = uuid.uuid4().hex[:12]
        self._closing: list[Recorder] = []
        self.recorded = self._record(self.workspace, 0, settings.record if isinstance(settings.record, str) else None)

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
    def journal_length(self) -> int:
        return self.recorded.entries

    @property
    def stopped_notice(self) -> str | None:
        if self.recording.state != "stopped":
            return None
        return (
            f"Recording has stopped: {self.recording.reason}. Mend that, "
            f"then set the participant to {self.participant} again to start a new recording."
        )

    def notices(self) -> list[str | None]:
        unnamed = None
        if not self.named and self._last_participant and self._records:
            unnamed = (
                f"No participant is named, so this EEG is filed under {DEFAULT_PARTICIPANT}. "
                f"The last one was {self._last_participant}. Set the participant."
            )
        return [self.stopped_notice, unnamed]

    def begin_anew(self, workspace: Workspace) -> None:
        """A new file and a new session, with no model and no pause. Only the counts go on."""
        earlier, self.recorded = self.recorded, self._record(workspace, self.session.samples, None)
        self.id = self.id if workspace == self.workspace else uuid.uuid4().hex[:12]
        self.workspace = workspace
        earlier.recorder.close(wait=0)
        self._closing.append(earlier.recorder)

    def set_paused(self, paused: bool) -> None:
        if paused != self.paused:
            self.recorded.apply(Paused(paused))

    def close(self) -> None:
        for recorder in (self.recorded.recorder, *self._closing):
            recorder.close()

    def _record(self, workspace: Workspace, samples: int, chosen: str | None) -> RecordedSession:
        path = Path(chosen) if chosen else workspace.new_recording() if self._records else None
        began = journal.Began(self._world.feed.numbering.counts[Decision], workspace.participant)
        recorded = RecordedSession(path, self._world.clock, began, samples)
        if path:
            log.info("Recording to %s.", path)
        return recorded
