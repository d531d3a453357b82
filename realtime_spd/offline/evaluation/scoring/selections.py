"""Scoring selections among items and, where each flash has a class, the flashes one by one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import msgspec
import numpy as np
from scipy.special import logit
from scipy.stats import binom
from sklearn.metrics import roc_auc_score

from ....engine.model import Model
from ....engine.pipeline import LivePipeline
from ....engine.registry import paradigm_of
from ....errors import UserError
from ....interface.feed import AdaptMode, Command
from ....paradigms.selection.extractor import Showing
from ....paradigms.selection.log import Selection
from ....paradigms.selection.paradigm import Selecting
from ....paradigms.selection.tally import Choice
from ....signal.eeg.flashes import target_label
from ...replay import stream_recording
from ...training.dataset import Span
from .metrics import summarise, wolpaw_bits
from .outcomes import SpanOutcome, TrialOutcome
from .scores import CommandScores, FileRow, Scores, SelectionScores, TrialRow
from .verdicts import chance_auc, selection_verdict

_LONGEST_PAUSE_SECONDS = 10.0  # Between selections. A longer one is a break, and not part of the pace.
_UNSTEADY_LAG_STEPS = 5


@dataclass
class TracedSelection:
    """`flashes` pairs each stimulus that has a class with its probability of being a target, None if unusable.

    `used` counts those before the command. `choice` is what it came to, and `guess` its best item however unsure.
    """

    selection: Selection
    first: float
    last: float = 0.0
    flashes: list[tuple[Showing, float | None]] = field(default_factory=list)
    used: int = 0
    command: Command | None = None
    choice: Choice | None = None
    guess: Choice | None = None

    @property
    def chosen(self) -> str | None:
        """A span may end before its last selection has timed out."""
        return self.command.label if self.command else self.choice.item if self.choice else None

    @property
    def is_right(self) -> bool:
        return self.chosen == self.selection.attended

    @property
    def seconds(self) -> float:
        return float((self.command.time if self.command else self.last) - self.first)


@dataclass(frozen=True)
class SelectionTrace:
    classes: list[str]
    decoder: str
    adapt: str
    file: str
    first_time: float
    lag_step: float
    selections: list[TracedSelection]

    @property
    def cued(self) -> list[TracedSelection]:
        return [each for each in self.selections if each.selection.items and each.selection.attended]


def trace_span(
    model: Model, span: Span, adapt: AdaptMode | None = None, pipeline: LivePipeline | None = None
) -> SelectionTrace:
    pipeline, target, recording = pipeline or LivePipeline(model, adapt), target_label(model.classes), span.recording
    onsets, groups = {trial.onset for trial in span.trials}, {trial.group for trial in span.trials}
    traced: dict[Selection, TracedSelection] = {}
    for step in stream_recording(pipeline, recording, span.start, span.stop):
        stimulus = step.observation.stimulus
        if isinstance(stimulus, Showing) and (stimulus.time in onsets or stimulus.selection.began in groups):
            own = traced.setdefault(stimulus.selection, TracedSelection(stimulus.selection, stimulus.time))
            own.last = stimulus.time
            if stimulus.label is not None and stimulus.time in onsets:
                own.flashes.append((stimulus, step.probabilities[target] if step.probabilities else None))
        if step.outcome and (found := traced.get(stimulus.selection)) and not found.command:
            found.command, found.choice, found.used = step.command, step.outcome.choice, len(found.flashes)
            found.guess = step.outcome.best
    paradigm = paradigm_of(model.settings)
    assert isinstance(paradigm, Selecting)
    about = recording.source.name, float(recording.times[0]), paradigm.lag_step(model.info.setup())
    return SelectionTrace(model.classes, model.settings.decoder, pipeline.mode, *about, list(traced.values()))


def score_traces(folds: Sequence[Sequence[SelectionTrace]]) -> Scores:
    traces = [trace for fold in folds for trace in fold]
    has_flashes = any(each.flashes for trace in traces for each in trace.selections)
    scores = _flash_scores(traces) if has_flashes else _choice_scores(traces)
    cued = [each for trace in traces for each in trace.cued]
    if cued:
        scores = _with_selections(scores, traces)
    # An unsteady lag leaves the model too unsure to choose, so its right guesses count too.
    lags = [each.guess.lag for each in cued if each.guess and each.guess.item == each.selection.attended]
    # The outermost lags of many may be flukes.
    wander = float(np.ptp(np.quantile(lags, (0.1, 0.9), method="nearest"))) if lags else 0.0
    guessed = len(lags) / len(cued) if cued else 0.0
    unsteady = wander * traces[0].lag_step if wander >= _UNSTEADY_LAG_STEPS else None
    return msgspec.structs.replace(scores, verdict=selection_verdict(scores, guessed, unsteady))


def _flash_scores(traces: list[SelectionTrace]) -> Scores:
    flashes = [[flash for each in trace.selections for flash in each.flashes] for trace in traces]
    target = target_label(traces[0].classes)
    truth = np.array([showing.label == target for own in flashes for showing, _ in own])
    if truth.all() or not truth.any():
        raise UserError("The held-out flashes do not hold both targets and others, so there is nothing to score.")
    # An unusable flash stays in the count, as saying nothing either way.
    auc = float(roc_auc_score(truth, [0.5 if share is None else share for own in flashes for _, share in own]))
    scores = _summary(traces, [[(each.label or 0, share, each.time) for each, share in own] for own in flashes])
    return msgspec.structs.replace(scores, auc=auc, chance_bound=chance_auc(int(truth.sum()), int((~truth).sum())))


def _choice_scores(traces: list[SelectionTrace]) -> Scores:
    """Each selection is one observation: the attended item is decoded as the target, or another is, or none."""
    target = target_label(traces[0].classes)
    seen = [[(target, float(s.is_right) if s.chosen else None, s.first) for s in trace.cued] for trace in traces]
    scores = _summary(traces, seen)
    items = max(len(each.selection.items) for trace in traces for each in trace.cued)
    bound = float(binom.ppf(0.95, scores.trials, 1 / items) / scores.trials)
    return msgspec.structs.replace(scores, chance_bound=bound, calibration_error=None)


def _summary(traces: list[SelectionTrace], seen: Sequence[Sequence[tuple[int, float | None, float]]]) -> Scores:
    """`seen` has, for each trace, the class, the target's probability and the time of each observation."""
    first, outcomes = traces[0], []
    order = slice(None, None, 1 if target_label(first.classes) else -1)
    for trace, own in zip(traces, seen, strict=True):
        trials = []
        for label, share, time in own:
            probabilities = np.full((1, 2), np.nan) if share is None else np.array([[1 - share, share][order]])
            trials.append(TrialOutcome(label, probabilities, np.empty((0, 2)), onset=time - trace.first_time))
        outcomes.append(SpanOutcome(trials, 0, 0, 1, trace.file))
    return summarise(outcomes, first.classes, first.decoder, first.adapt)


def _flashes_per_round(traced: TracedSelection) -> int:
    """A round shows each group once. If groups never repeat, it lights each item twice, as rows and columns do."""
    groups = [frozenset(showing.items) for showing, _ in traced.flashes]
    if len(set(groups)) <= len(groups) / 2:
        return len(set(groups))
    return max(1, round(2 * len(frozenset().union(*groups)) / np.mean([len(each) for each in groups])))


def _right_by_round(traced: TracedSelection) -> list[bool]:
    """Whether the item with the most evidence was the attended one after each round, had there been no stopping."""
    evidence: Counter[str] = Counter()
    right, per_round = [], _flashes_per_round(traced)
    for count, (showing, share) in enumerate(traced.flashes, 1):
        evidence.update(dict.fromkeys(showing.items, 0.0 if share is None else logit(min(max(share, 1e-4), 1 - 1e-4))))
        if count % per_round == 0:
            right.append(evidence.most_common(1)[0][0] == traced.selection.attended)
    return right


def _with_selections(scores: Scores, traces: list[SelectionTrace]) -> Scores:
    cued = [each for trace in traces for each in trace.cued]
    rows = [_row(trace, each) for trace in traces for each in trace.cued]
    pauses = [later.first - earlier.last for trace in traces for earlier, later in pairwise(trace.cued)]
    pause = min(float(np.median(pauses)), _LONGEST_PAUSE_SECONDS) if pauses else 0.0
    right, answered = sum(each.is_right for each in cued), sum(each.chosen is not None for each in cued)
    minutes = max(sum(each.seconds + pause for each in cued), 1.0) / 60
    items = max(len(each.selection.items) for each in cued)
    bits = wolpaw_bits(items, right / answered) * answered / minutes if answered else 0.0
    flashed = [each for each in cued if each.flashes]
    curves = [_right_by_round(each) or [False] for each in flashed]
    by_round = [float(np.mean([own[: n + 1][-1] for own in curves])) for n in range(max(map(len, curves), default=0))]
    rounds = float(np.mean([each.used / _flashes_per_round(each) for each in flashed])) if flashed else None
    accuracy, delays = right / len(cued), [each.seconds for each in cued if each.is_right]
    delay, seconds = float(np.median(delays)) if delays else None, float(np.mean([each.seconds for each in cued]))
    return msgspec.structs.replace(
        scores,
        trials=len(rows),
        trial_accuracy=accuracy,
        by_trial=rows,
        by_file=[_file_row(each, rows) for each in scores.by_file],
        commands=CommandScores(accuracy, answered / len(cued) - accuracy, delay, None, bits),
        selections=SelectionScores(
            len(cued), accuracy, 1 - answered / len(cued), rounds, answered / minutes, bits, by_round, seconds
        ),
    )


def _row(trace: SelectionTrace, traced: TracedSelection) -> TrialRow:
    onset, chosen, attended = traced.first - trace.first_time, traced.chosen, traced.selection.attended or ""
    return TrialRow(
        trace.file, onset, attended, chosen, float(traced.is_right), chosen, traced.seconds if chosen else None
    )


def _file_row(row: FileRow, selections: list[TrialRow]) -> FileRow:
    own = [each.accuracy for each in selections if each.file == row.file]
    return FileRow(row.file, len(own), row.accuracy, float(np.mean(own))) if own else row
