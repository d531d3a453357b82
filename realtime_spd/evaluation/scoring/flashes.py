"""Scoring flashes one by one, and the selections that they add up to."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import msgspec
import numpy as np
from sklearn.metrics import roc_auc_score

from ...eeg.flashes import Flash, target_label
from ...errors import UserError
from ...messages.feed import AdaptMode, Command
from ...model import Model
from ...paradigms.p300.tally import Tally, TallyConstants
from ...pipeline import LivePipeline
from ...replay import stream_recording
from ...training.dataset import Span
from .metrics import summarise, wolpaw_bits
from .outcomes import SpanOutcome, TrialOutcome
from .scores import CommandScores, Scores, SelectionScores, TrialRow
from .verdicts import chance_auc, selection_verdict

_LONGEST_PAUSE_SECONDS = 10.0  # Between selections. A longer one is a break, and not part of the pace.


@dataclass(frozen=True)
class Seen:
    """`probability` is that of the target class, or None if the epoch was unusable."""

    flash: Flash
    probability: float | None
    command: Command | None


@dataclass(frozen=True)
class FlashTrace:
    classes: list[str]
    decoder: str
    adapt: str
    file: str
    first_time: float
    rules: TallyConstants
    flashes: list[Seen]


@dataclass(frozen=True)
class Selection:
    row: TrialRow
    items: int
    rounds: float
    seconds: float
    right_by_round: list[bool]


def trace_span(
    model: Model, span: Span, adapt: AdaptMode | None = None, pipeline: LivePipeline | None = None
) -> FlashTrace:
    pipeline, target, recording = pipeline or LivePipeline(model, adapt), target_label(model.classes), span.recording
    onsets = {trial.onset for trial in span.trials}
    flashes = [
        Seen(flash, step.probabilities[target] if step.probabilities else None, step.command)
        for step in stream_recording(pipeline, recording, span.start, span.stop)
        if (flash := step.observation.flash) and flash.label is not None and flash.time in onsets
    ]
    decoder, first_time = model.settings.decoder, float(recording.times[0])
    return FlashTrace(
        model.classes,
        decoder,
        pipeline.mode,
        recording.source.name,
        first_time,
        model.info.setup().constants(TallyConstants),
        flashes,
    )


def score_traces(folds: Sequence[Sequence[FlashTrace]]) -> Scores:
    traces = [trace for fold in folds for trace in fold]
    first, flashes = traces[0], [seen for trace in traces for seen in trace.flashes]
    target = target_label(first.classes)
    truth = np.array([seen.flash.label == target for seen in flashes])
    if truth.all() or not truth.any():
        raise UserError("The held-out flashes do not hold both targets and others, so there is nothing to score.")
    outcomes = [
        SpanOutcome([_outcome(seen, target, each) for seen in each.flashes], 0, 0, 1, each.file) for each in traces
    ]
    # An unusable flash stays in the count, as saying nothing either way.
    auc = float(roc_auc_score(truth, [0.5 if seen.probability is None else seen.probability for seen in flashes]))
    scores = msgspec.structs.replace(
        summarise(outcomes, first.classes, first.decoder, first.adapt),
        auc=auc,
        chance_bound=chance_auc(int(truth.sum()), int((~truth).sum())),
    )
    if selections := [selection for trace in traces for selection in _selections(trace)]:
        scores = _with_selections(scores, selections, _usual_pause(traces))
    return msgspec.structs.replace(scores, verdict=selection_verdict(scores))


def _outcome(seen: Seen, target: int, trace: FlashTrace) -> TrialOutcome:
    share = np.nan if seen.probability is None else seen.probability
    probabilities = np.array([[1 - share, share] if target else [share, 1 - share]])
    return TrialOutcome(
        seen.flash.label or 0, probabilities, np.empty((0, 2)), onset=seen.flash.time - trace.first_time
    )


def _by_selection(trace: FlashTrace) -> list[list[Seen]]:
    attended = (seen for seen in trace.flashes if seen.flash.attended is not None)
    return [list(own) for _, own in groupby(attended, lambda seen: seen.flash.selection)]


def _selections(trace: FlashTrace) -> list[Selection]:
    selections = []
    for flashes in _by_selection(trace):
        began, attended, per_round = flashes[0].flash.time, flashes[0].flash.attended or "", _flashes_per_round(flashes)
        tally, right_by_round = Tally(trace.rules), []
        for count, seen in enumerate(flashes, 1):
            tally.add(seen.flash.items, seen.probability)
            if count % per_round == 0:
                right_by_round.append(max(shares := tally.shares(), key=shares.__getitem__) == attended)
        used, command = next(
            ((n, seen.command) for n, seen in enumerate(flashes, 1) if seen.command), (len(flashes), None)
        )
        seconds = (command.time if command else flashes[-1].flash.time) - began
        # A calibration may flash fewer rounds than the limit. Its last flash then stands for the limit.
        chosen = command.label if command else tally.last_choice()
        delay = None if chosen is None else seconds
        row = TrialRow(trace.file, began - trace.first_time, attended, chosen, float(chosen == attended), chosen, delay)
        selections.append(Selection(row, len(tally), used / per_round, seconds, right_by_round))
    return selections


def _flashes_per_round(flashes: list[Seen]) -> int:
    """A round shows each group once. If groups never repeat, it lights each item twice, as rows and columns do."""
    groups = [frozenset(seen.flash.items) for seen in flashes]
    if len(set(groups)) <= len(groups) / 2:
        return len(set(groups))
    return max(1, round(2 * len(frozenset().union(*groups)) / np.mean([len(each) for each in groups])))


def _usual_pause(traces: list[FlashTrace]) -> float:
    pauses = [b[0].flash.time - a[-1].flash.time for trace in traces for a, b in pairwise(_by_selection(trace))]
    return min(float(np.median(pauses)), _LONGEST_PAUSE_SECONDS) if pauses else 0.0


def _with_selections(scores: Scores, selections: list[Selection], pause: float) -> Scores:
    rows = [each.row for each in selections]
    right = [row for row in rows if row.command == row.label]
    answered = sum(row.command is not None for row in rows)
    minutes = max(sum(each.seconds + pause for each in selections), 1.0) / 60
    items = max(each.items for each in selections)
    bits = wolpaw_bits(items, len(right) / answered) * answered / minutes if answered else 0.0
    rounds = range(max(len(each.right_by_round) for each in selections))
    by_round = [np.mean([(each.right_by_round[: n + 1] or [False])[-1] for each in selections]) for n in rounds]
    accuracy, delays = len(right) / len(rows), [row.delay for row in right if row.delay]
    return msgspec.structs.replace(
        scores,
        trials=len(rows),
        trial_accuracy=accuracy,
        by_trial=rows,
        commands=CommandScores(
            accuracy, answered / len(rows) - accuracy, float(np.median(delays)) if delays else None, None, bits
        ),
        selections=SelectionScores(
            len(rows),
            accuracy,
            1 - answered / len(rows),
            float(np.mean([each.rounds for each in selections])),
            answered / minutes,
            bits,
            list(map(float, by_round)),
        ),
    )
