"""The live scores of a folder of the service's recordings, by participant, day and block."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import groupby
from pathlib import Path

import numpy as np
from msgspec import Struct
from scipy import stats

from ...errors import UserError
from ...io.xdf.container import SUFFIXES
from ..evaluation.live_score import LiveTrial, live_trials, score_of
from ..evaluation.live_session import read_live_session
from . import filled

log = logging.getLogger(__name__)

_CONFIDENCE = 0.95


class StudyRow(Struct):
    """One block. `day` counts the participant's days from one, and `block` the day's blocks.

    `_low` and `_high` bound 95% confidence intervals. `chance` is what always giving one answer would score.
    """

    participant: str
    day: int
    date: date
    block: int
    kind: str
    paradigm: str
    trials: int
    trial_accuracy: float
    trial_accuracy_low: float
    trial_accuracy_high: float
    windows: int
    accuracy: float
    accuracy_low: float
    accuracy_high: float
    chance: float
    model: str
    file: str


@dataclass(frozen=True)
class _Visit:
    participant: str
    opened: datetime
    path: Path
    trials: list[LiveTrial]


def study_rows(folder: Path, advance: Callable[[int, int], None] = lambda done, total: None) -> list[StudyRow]:
    """A file that cannot be scored is named in the log, and does not stop the rest."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give the data folder, such as calibration.")
    paths = sorted(path for path in folder.rglob("*") if path.name.lower().endswith(SUFFIXES) and path.is_file())
    visits: list[_Visit] = []
    for done, path in enumerate(paths, 1):
        try:
            visits.append(_visit(path, visits))
        except (UserError, OSError) as error:
            log.warning("Left out: %s", error)
        advance(done, len(paths))
    if not visits:
        raise UserError(
            f"None of the {len(paths)} XDF files in {folder} has live decisions during cues. "
            "They come from the service, when a model is in use while cues are given."
        )
    rows: list[StudyRow] = []
    visits.sort(key=lambda visit: (visit.participant, visit.opened.replace(tzinfo=None)))
    for _, own in groupby(visits, key=lambda visit: visit.participant):
        for day, (_, of_day) in enumerate(groupby(own, key=lambda visit: visit.opened.date()), 1):
            blocks = [(visit, list(each)) for visit in of_day for _, each in groupby(visit.trials, lambda t: t.block)]
            rows += [_row(visit, day, block, trials, folder) for block, (visit, trials) in enumerate(blocks, 1)]
    return rows


def _visit(path: Path, earlier: Sequence[_Visit]) -> _Visit:
    if (session := read_live_session(path)) is None:
        raise UserError(f"{path} was not recorded by the service.")
    if not (trials := live_trials(session)):
        raise UserError(f"{path} has no live decisions during cues.")
    participant = session.participant or "anonymous"
    if same := [each.path for each in earlier if (each.participant, each.trials) == (participant, trials)]:
        raise UserError(f"{path} is a copy of {same[0]}.")
    if session.opened is None:
        log.warning("%s does not say when it was recorded, so its last change is taken for its date.", path)
    opened = session.opened or datetime.fromtimestamp(path.stat().st_mtime)
    return _Visit(participant, opened, path, trials)


def _row(visit: _Visit, day: int, block: int, trials: list[LiveTrial], folder: Path) -> StudyRow:
    score, first = score_of(trials), trials[0]
    commonest = max(Counter(trial.label for trial in trials).values()) / len(trials)
    return StudyRow(
        visit.participant,
        day,
        visit.opened.date(),
        block,
        first.kind,
        first.paradigm,
        score.trials,
        score.trial_accuracy,
        *_wilson(score.trial_accuracy, score.trials),
        score.windows,
        score.accuracy,
        *_wilson(score.accuracy, _independent_windows(trials, score.accuracy)),
        max(commonest, 1 / max(trial.choices for trial in trials)),
        first.model,
        visit.path.relative_to(folder).as_posix(),
    )


def _independent_windows(trials: list[LiveTrial], accuracy: float) -> float:
    """A trial's windows overlap, so they count for as many as their spread between trials is worth."""
    windows, right = np.array([(trial.windows, trial.right) for trial in trials]).T
    variance = ((right - accuracy * windows) ** 2).sum() / windows.sum() ** 2 * len(trials) / max(1, len(trials) - 1)
    worth = accuracy * (1 - accuracy) / variance if variance > 1e-12 else 0.0
    return float(np.clip(worth, len(trials), windows.sum()))


def _wilson(share: float, count: float) -> tuple[float, float]:
    spread = stats.norm.ppf(0.5 + _CONFIDENCE / 2) ** 2 / count
    centre, half = share + spread / 2, np.sqrt(spread * share * (1 - share) + spread**2 / 4)
    low, high = np.clip(np.array([centre - half, centre + half]) / (1 + spread), [0, share], [share, 1])
    return float(low), float(high)


def as_table(rows: Sequence[StudyRow]) -> tuple[list[str], list[list[str]]]:
    header = [
        "Participant",
        "Day",
        "Date",
        "Block",
        "Paradigm",
        "Kind",
        "Trials",
        "Trials right",
        "Windows right",
        "Chance",
        "Model",
    ]
    return header, [
        [
            *map(str, (row.participant, row.day, row.date, row.block, row.paradigm, row.kind, row.trials)),
            f"{row.trial_accuracy:.0%} ({row.trial_accuracy_low:.0%} to {row.trial_accuracy_high:.0%})",
            f"{row.accuracy:.0%} ({row.accuracy_low:.0%} to {row.accuracy_high:.0%})",
            f"{row.chance:.0%}",
            row.model,
        ]
        for row in rows
    ]


def as_page(rows: Sequence[StudyRow]) -> bytes:
    """A learning curve for each participant and paradigm, and the table."""
    curves: dict[tuple[str, str], list[StudyRow]] = {}
    for row in rows:
        curves.setdefault((row.participant, row.paradigm), []).append(row)
    header, cells = as_table(rows)
    return filled("study.html", curves=curves, header=header, cells=cells)
