"""The score that a participant really got: the recorded decisions against the recorded cues."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from math import inf

from msgspec import Struct

from ...engine.registry import paradigm_of
from ...interface.feed import Decision
from ...paradigms.selection.paradigm import Selecting
from ...signal.eeg.flashes import ATTEND, SELECT, after_prefix
from ...signal.eeg.trials import FREE_REST, Trial, labels_by_marker, marker_key, shortest_trial
from .live_session import LiveSession, Stretch
from .scoring.held import held_table, sustained
from .scoring.table import Cue, Decided, Fired, Outcome, Table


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
    by_onset: dict[float, tuple[Outcome, Stretch]] = {}
    for stretch in session.stretches:
        for each in (outcome for table in _tables(stretch, session) for outcome in table.outcomes):
            if each.cue.onset not in by_onset or len(each.decisions) > len(by_onset[each.cue.onset][0].decisions):
                by_onset[each.cue.onset] = each, stretch
    onsets = sorted(by_onset)
    feedback = {bisect_left(onsets, time - 0.1) - 1: score.block for time, score in session.scores}
    trials, block, last = [], 0, None
    for index, (each, stretch) in enumerate(map(by_onset.__getitem__, onsets)):
        calibration, model = session.cueing_at(each.decisions[0].sample), stretch.decisions[0].model
        if index in feedback and calibration is not None:
            kind, part = "feedback", str(feedback[index])
        else:
            kind, part = "use" if calibration is None else "calibration", model
        block, last = block + ((kind, calibration, part) != last), (kind, calibration, part)
        counts = each.windows, each.right, each.cue.items or len(stretch.model.class_markers)
        source = stretch.model.settings.paradigm, model
        trials.append(LiveTrial(each.cue.onset, each.cue.label, each.decoded, *counts, *source, block, kind))
    return trials


def _tables(stretch: Stretch, session: LiveSession) -> list[Table]:
    """Messages do not name their stimulus, so events and selections are matched to them by time."""
    model, paradigm = stretch.model, paradigm_of(stretch.model.settings)
    labels = {key: label for key, label in labels_by_marker(model.class_markers).items() if key != FREE_REST}
    cued = paradigm.find_trials(session.markers, labels, model.settings)
    if sustained(model):
        return [held_table(model, cued, [_decided(each, stretch) for each in stretch.decisions], [])]
    if not isinstance(paradigm, Selecting):
        return [_events(cued, stretch, shortest_trial(model.settings) - 1.5 / model.rate)]
    lag = paradigm.delay(model.settings) - 1.5 / model.rate
    events = [trial for trial in cued if trial.group is None]
    return [_events(events, stretch, lag), _selections(cued, stretch, session, paradigm.prefix, lag)]


def _decided(decision: Decision, stretch: Stretch) -> Decided:
    shares = decision.probabilities
    probabilities = [shares.get(name, 0.0) for name in stretch.model.class_markers] if shares else None
    return Decided(decision.time, decision.sample, probabilities)


def _events(trials: list[Trial], stretch: Stretch, lag: float) -> Table:
    """Each event has the first decision that came `lag` seconds or more after it."""
    classes, times, at = list(stretch.model.class_markers), [each.time for each in stretch.decisions], 0
    decisions = []
    for index, trial in enumerate(trials):
        at = bisect_left(times, trial.onset + lag, lo=at)
        if at < len(times) and times[at] <= trial.stop:
            decisions.append(_decided(stretch.decisions[at], stretch)._replace(cue=index, truth=trial.label))
            at += 1
    return Table(stretch.model, [Cue(classes[each.label], each.onset, each.end) for each in trials], decisions, [])


def _selections(cued: list[Trial], stretch: Stretch, session: LiveSession, prefix: str, lag: float) -> Table:
    attended = {each.time: item for each in session.markers if (item := after_prefix(each.text, ATTEND))}
    starts = sorted({*attended, *(each.time for each in session.markers if marker_key(each.text) == SELECT)})
    flashes = [each.time for each in session.markers if after_prefix(each.text, prefix)] + [inf, inf]
    times, valid = [each.time for each in stretch.decisions], {trial.group for trial in cued}
    table = Table(stretch.model, [], [], [])
    for start, end in pairwise([*starts, inf]):
        own = stretch.decisions[bisect_left(times, start + lag) : bisect_left(times, end + lag)]
        if not (own and start in valid and start in attended):
            continue
        # A selection's last epochs end after the next has begun, but no command comes before a second flash.
        first, last = (flashes[bisect_left(flashes, each) + 1] + lag for each in (start, end))
        given = [(each.time, each.label) for each in session.commands if first <= each.time < last]
        if own[-1].label and session.calibration_at(own[-1].sample) is not None:
            given.append((own[-1].time, own[-1].label))  # A calibration holds commands back.
        index, items = len(table.cues), max(2, *(len(each.probabilities or ()) for each in own))
        table.cues.append(Cue(attended[start], start, own[-1].time, items))
        table.decisions.extend(Decided(each.time, each.sample, None, index) for each in own)
        table.commands.extend(Fired(time, label, index) for time, label in given)
    return table
