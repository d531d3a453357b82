"""What the service published while it recorded, on the same timeline as the recording's cues."""

import logging
from bisect import bisect_right
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from pathlib import Path

import numpy as np
from msgspec import Struct

from ...engine.model import ModelInfo
from ...errors import UserError
from ...interface.feed import AdaptationStatus, Command, Decision, Score
from ...io.readers.xdf_own import Timeline, opened_at, own_timeline, participant_of
from ...io.xdf import journal
from ...io.xdf.container import XdfFile
from ...signal.eeg.stream import Marker
from .streaming import Moment

log = logging.getLogger(__name__)


class _Calibration(Struct):
    state: str


class _Learning(Struct):
    time: float
    model: str
    adaptation: AdaptationStatus


class _State(Struct):
    sample: int
    state: str = ""
    private: bool = False
    calibration: _Calibration | None = None


@dataclass(frozen=True, eq=False)
class Stretch:
    """The decisions of one model, from its loading to the next."""

    model: ModelInfo
    decisions: list[Decision]


@dataclass(frozen=True, eq=False)
class LiveSession:
    """`calibrations` are (first, last) sample counts, and `trainings` those at which one's trials were over.

    `scores` are the feedback trials' results, with their times. `courses` are those of the adaptation, by the
    id of the model that was loaded. It is `private` if the communicator was used.
    """

    participant: str | None
    opened: datetime | None
    markers: list[Marker]
    stretches: list[Stretch]
    commands: list[Command]
    scores: list[tuple[float, Score]]
    calibrations: list[tuple[float, float]]
    trainings: list[int]
    courses: dict[str, list[Moment]]
    private: bool

    def calibration_at(self, sample: int) -> int | None:
        return next((at for at, (first, last) in enumerate(self.calibrations) if first <= sample <= last), None)

    def cueing_at(self, sample: int) -> int | None:
        """Cues that come while a calibration is training are no part of it."""
        at = self.calibration_at(sample)
        over = at is not None and any(self.calibrations[at][0] <= each < sample for each in self.trainings)
        return None if over else at


def read_live_session(path: Path) -> LiveSession | None:
    """None for any file but the service's own."""
    if (file := journal.open_own_recording(path)) is None:
        return None
    timeline = own_timeline(file)
    decisions = journal.messages(file, journal.DECISIONS, Decision)
    commands = journal.messages(file, journal.COMMANDS, Command)
    # A command has the time of the decision that fired it, and moves with it.
    waiting = iter(commands)
    command = next(waiting, None)
    for decision in decisions:
        shift = timeline.shift_at(decision.sample)
        if command and command.time == decision.time:
            command.time += shift
            command = next(waiting, None)
        decision.time += shift
    loads = [entry for entry in timeline.entries if isinstance(entry.event, journal.Loaded)]
    in_force = np.searchsorted([entry.sample for entry in loads], [decision.sample for decision in decisions]) - 1
    stretches = []
    for load, pairs in groupby(zip(in_force.tolist(), decisions, strict=True), key=lambda pair: pair[0]):
        if load >= 0 and isinstance(event := loads[load].event, journal.Loaded):
            try:
                stretches.append(Stretch(event.info(path), [each for _, each in pairs]))
            except UserError as error:
                log.warning("%s. Its decisions are left out.", str(error).rstrip("."))
    statuses = journal.messages(file, journal.STATUS, _State)
    return LiveSession(
        participant_of(timeline.entries),
        opened_at(file),
        timeline.markers,
        stretches,
        commands,
        _scores(file, timeline),
        _calibrations(statuses),
        [each.sample for each in statuses if each.calibration and each.calibration.state == "training"],
        _courses(file),
        any(each.private for each in statuses),
    )


def bad_spans(session: LiveSession | None) -> list[tuple[float, float]]:
    """The times covered by windows that the service called `bad_signal`."""
    spans: list[tuple[float, float]] = []
    for stretch in session.stretches if session else []:
        for decision in stretch.decisions:
            if decision.state == "bad_signal":
                start = decision.time - stretch.model.settings.signal.window
                spans.append((spans.pop()[0] if spans and start <= spans[-1][1] else start, decision.time))
    return spans


def _scores(file: XdfFile, timeline: Timeline) -> list[tuple[float, Score]]:
    """A score is stamped on the EEG's clock. Its own time and the journal's tell which run of that clock it was."""
    if not (scores := list(journal.published(file, journal.SCORES, Score))):
        return []
    written, samples = [-np.inf], [0]
    for stamp, entry in journal.published(file, journal.JOURNAL, _State):
        written.append(stamp)
        samples.append(entry.sample)
    return [(end + timeline.shift_at(samples[bisect_right(written, each.time) - 1]), each) for end, each in scores]


def _courses(file: XdfFile) -> dict[str, list[Moment]]:
    courses: dict[str, list[Moment]] = {}
    began: dict[str, float] = {}
    for point in journal.messages(file, journal.LEARNING, _Learning):
        seconds = point.time - began.setdefault(point.model, point.time)
        courses.setdefault(point.model, []).append(Moment(seconds, file.path.name, point.adaptation))
    return courses


def _calibrations(statuses: list[_State]) -> list[tuple[float, float]]:
    edges: list[float] = []
    for status in statuses:
        # Waiting for the amplifier does not end a calibration.
        if status.state in (("running", "idle") if len(edges) % 2 else ("calibrating",)):
            edges.append(status.sample)
    return list(zip(edges[::2], [*edges[1::2], np.inf], strict=False))
