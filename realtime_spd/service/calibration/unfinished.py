"""The note that a calibration keeps beside its recording while it runs, so that a crash leaves it behind."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from ... import limits
from ...errors import UserError
from ...interface.feed import Unfinished
from ...io.files.writing import replace_file
from ..workspace import Workspace
from .job import TrainingJob

log = logging.getLogger(__name__)


class RecoveryNote(Struct, frozen=True):
    """The job's excerpt says where the trials lie."""

    job: TrainingJob
    trials: int
    total: int
    version: Literal[1] = 1


@dataclass(frozen=True)
class Offer:
    """A note that was found, with the size that its recording had then."""

    path: Path
    note: RecoveryNote
    recording: Path
    size: int

    @property
    def status(self) -> Unfinished:
        return Unfinished(self.note.job.participant, str(self.recording), self.note.trials, self.note.total)

    @property
    def is_abandoned(self) -> bool:
        """False if another service is still writing it."""
        return self.path.exists() and self.recording.exists() and self.recording.stat().st_size == self.size


class Offers:
    """The unfinished calibrations that were in the data folder at the start. The newest is offered first."""

    def __init__(self, workspace: Workspace) -> None:
        self._root, self._offers = workspace.root, _read_offers(workspace.notes())

    @property
    def newest(self) -> Unfinished | None:
        return self._offers[-1].status if self._offers else None

    def find(self, recording: str | None) -> Offer:
        """The one in this recording, or with None the newest."""
        self._offers = [offer for offer in self._offers if offer.is_abandoned]
        if not (found := [offer for offer in self._offers if recording in (None, offer.status.recording)]):
            raise UserError(f"There is no unfinished calibration in {recording or self._root}.")
        return found[-1]

    def remove(self, offer: Offer) -> None:
        self._offers.remove(offer)

    def put_back(self, offer: Offer) -> None:
        self._offers.append(offer)


def write_note(path: Path, note: RecoveryNote) -> None:
    """A failure costs only the offer, and the recording will report the same disk."""
    with suppress(UserError):
        replace_file(path, msgspec.json.encode(note))


def remove_note(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _read_offers(paths: list[Path]) -> list[Offer]:
    offers = []
    for path in paths:
        try:
            limits.require_at_most(path.stat().st_size, limits.TOML_BYTES, "Its size in bytes")
            note = msgspec.json.decode(path.read_bytes(), type=RecoveryNote)
            if note.job.excerpt:
                recording = Path(note.job.excerpt.recording)
                offers.append(Offer(path, note, recording, recording.stat().st_size))
        except (OSError, UserError, msgspec.DecodeError) as error:
            log.warning("The unfinished calibration in %s cannot be recovered: %s.", path, error)
    return offers
