"""The score that a participant really got: the recorded decisions against the recorded cues."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf
from pathlib import Path

from msgspec import Struct

from ...engine.registry import paradigm_of
from ...interface.feed import Decision
from ...paradigms.selection.paradigm import Selecting
from ...signal.eeg.flashes import ATTEND, SELECT, after_prefix
from ...signal.eeg.trials import FREE_REST, Trial, labels_by_marker, marker_key
from ...signal.observation import Observation
from .live_session import LiveSession, Stretch, read_live_session


class LiveTrial(Struct):
    """`right` of its `windows` decisions had the cue's `label`; `decided` is what they came to together.

    A selection from a grid is one window: its command. `kind` is the block's: calibration, feedback or use.
    """

    onset: float
    label: str
    decided: str | None
    windows: int
    right: int
    choices: int
    paradigm: str
    model: str
    block: int
    kind: str

    @property
    def hit(self) -> bool:
        return self.decided == self.label


class LiveScore(Struct):
    """Decisions without a label count as wrong."""

    accuracy: float
    trial_accuracy: float
    trials: int
    windows: int
    text: str
    by_trial: list[LiveTrial]


@dataclass(frozen=True)
class _Judged:
    """A trial before its block is known. `first` is its first decision."""

    onset: float
    first: Decision
    label: str
    decided: str | None
    labels: list[str | None]
    choices: int


def live_score(path: Path) -> LiveScore | None:
    """None if the file is not the service's own, or no decision was made during a cue."""
    session = read_live_session(path)
    return score_of(trials) if session and (trials := live_trials(session)) else None


def score_of(trials: Sequence[LiveTrial]) -> LiveScore:
    windows = sum(trial.windows for trial in trials)
    accuracy = sum(trial.right for trial in trials) / windows
    trial_accuracy = sum(trial.hit for trial in trials) / len(trials)
    shares = (
        f"{accuracy:.0%} of windows and " * (windows > len(trials)) + f"{trial_accuracy:.0%} of {len(trials)} trials"
    )
    return LiveScore(accuracy, trial_accuracy, len(trials), windows, f"{shares} were right.", [*trials])


def live_trials(session: LiveSession) -> list[LiveTrial]:
    """A trial during which the model changed belongs to the one that decided most of it."""
    by_onset: dict[float, tuple[_Judged, Stretch]] = {}
    for stretch in session.stretches:
        model, paradigm = stretch.model, paradigm_of(stretch.model.settings)
        labels = {key: label for key, label in labels_by_marker(model.class_markers).items() if key != FREE_REST}
        cued = paradigm.find_trials(session.markers, labels, model.settings)
        for each in _JUDGES[paradigm.scoring](cued, stretch, session):
            if each.onset not in by_onset or len(each.labels) > len(by_onset[each.onset][0].labels):
                by_onset[each.onset] = each, stretch
    onsets = sorted(by_onset)
    feedback = {bisect_left(onsets, time - 0.1) - 1: score.block for time, score in session.scores}
    trials, block, last = [], 0, None
    for index, (each, stretch) in enumerate(map(by_onset.__getitem__, onsets)):
        calibration = _cueing_at(session, each.first.sample)
        if index in feedback and calibration is not None:
            kind, part = "feedback", str(feedback[index])
        else:
            kind, part = "use" if calibration is None else "calibration", each.first.model
        block, last = block + ((kind, calibration, part) != last), (kind, calibration, part)
        counts = len(each.labels), each.labels.count(each.label), each.choices
        source = stretch.model.settings.paradigm, each.first.model
        trials.append(LiveTrial(each.onset, each.label, each.decided, *counts, *source, block, kind))
    return trials


def _calibration_at(session: LiveSession, sample: int) -> int | None:
    return next((at for at, (first, last) in enumerate(session.calibrations) if first <= sample <= last), None)


def _cueing_at(session: LiveSession, sample: int) -> int | None:
    """Cues that come while a calibration is training are no part of it."""
    at = _calibration_at(session, sample)
    over = at is not None and any(session.calibrations[at][0] <= each < sample for each in session.trainings)
    return None if over else at


def _by_windows(cued: list[Trial], stretch: Stretch, session: LiveSession) -> Iterator[_Judged]:
    model, classes = stretch.model, list(stretch.model.class_markers)
    trial_of = paradigm_of(model.settings).trial_finder(cued, model.setup().framing)
    held: dict[int, list[Decision]] = defaultdict(list)
    for decision in stretch.decisions:
        if (index := trial_of(Observation(decision.time, decision.sample, None, {}))) >= 0:
            held[index].append(decision)
    for index, decisions in held.items():
        total: Counter[str] = Counter()
        for decision in decisions:
            total.update(decision.probabilities or {})
        decided, labels = max(total, key=total.__getitem__, default=None), [each.label for each in decisions]
        trial = cued[index]
        yield _Judged(trial.onset, decisions[0], classes[trial.label], decided, labels, len(classes))


def _by_selections(cued: list[Trial], stretch: Stretch, session: LiveSession) -> Iterator[_Judged]:
    """An oddball's flash is judged by its own decision, and a grid's selection by its command."""
    model, decisions, classes = stretch.model, stretch.decisions, list(stretch.model.class_markers)
    paradigm = paradigm_of(model.settings)
    assert isinstance(paradigm, Selecting)
    lag = paradigm.delay(model.settings) - 1.5 / model.rate
    times, at = [decision.time for decision in decisions], 0
    for trial in (trial for trial in cued if trial.group is None):
        at = bisect_left(times, trial.onset + lag, lo=at)
        if at < len(times) and times[at] <= trial.stop:
            label = decisions[at].label
            yield _Judged(trial.onset, decisions[at], classes[trial.label], label, [label], len(classes))
            at += 1

    attended = {each.time: item for each in session.markers if (item := after_prefix(each.text, ATTEND))}
    starts = sorted({*attended, *(each.time for each in session.markers if marker_key(each.text) == SELECT)})
    flashes = [each.time for each in session.markers if after_prefix(each.text, paradigm.prefix)] + [inf, inf]
    valid = {trial.group for trial in cued}
    for start, end in pairwise([*starts, inf]):
        own = decisions[bisect_left(times, start + lag) : bisect_left(times, end + lag)]
        if own and start in valid and start in attended:
            # A selection's last epochs end after the next has begun, but no command comes before a second flash.
            first, last = (flashes[bisect_left(flashes, each) + 1] + lag for each in (start, end))
            chosen = next((each.label for each in session.commands if first <= each.time < last), None)
            if chosen is None and _calibration_at(session, own[-1].sample) is not None:
                chosen = own[-1].label  # A calibration holds commands back.
            items = max(len(each.probabilities or ()) for each in own)
            yield _Judged(start, own[0], attended[start], chosen, [chosen], max(2, items))


_JUDGES: dict[str, Callable[[list[Trial], Stretch, LiveSession], Iterator[_Judged]]] = {
    "windows": _by_windows,
    "selections": _by_selections,
}
