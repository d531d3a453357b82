"""From tables to the scores that every paradigm has."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.special import entr
from scipy.stats import binom
from sklearn.metrics import cohen_kappa_score, confusion_matrix, roc_auc_score

from ....errors import UserError
from ....geometry import Array
from ....interface.settings import is_rest
from .scores import CommandScores, FileRow, Scores, TrialRow
from .table import Outcome, Table, shares_of

_CALIBRATION_BINS = 10
_LONGEST_PAUSE_SECONDS = 10.0  # Between selections. A longer one is a break, and not part of the pace.
_ONE_SIDED_95 = 1.645


def summarise(tables: Sequence[Table]) -> Scores:
    outcomes, classes = [each for table in tables for each in table.outcomes], tables[0].classes
    truth, probabilities = classified(tables)
    if not outcomes or not len(truth):
        raise UserError("No held-out trial holds a whole window, so there is nothing to score.")
    decided = ~np.isnan(probabilities[:, 0])
    predicted = np.where(decided, probabilities.argmax(axis=1), len(classes))
    labels = np.arange(len(classes) + 1)
    confusion = confusion_matrix(truth, predicted, labels=labels)[:-1]
    present = confusion.sum(axis=1) > 0
    items = max(each.cue.items for each in outcomes)
    guessing = 1 / items if items else max(Counter(each.cue.label for each in outcomes).values()) / len(outcomes)
    calibrated = decided.any() and (present.sum() > 1 or not items)
    return Scores(
        decoder=tables[0].info.settings.decoder,
        adapt=tables[0].adapt,
        accuracy=float((predicted == truth).mean()),
        trial_accuracy=_trial_accuracy(outcomes),
        balanced_accuracy=float((confusion.diagonal()[present] / confusion.sum(axis=1)[present]).mean()),
        kappa=float(np.nan_to_num(cohen_kappa_score(truth, predicted, labels=labels))) if present.sum() > 1 else 0.0,
        abstention=float(1 - decided.mean()),
        chance_bound=float(binom.ppf(0.95, len(outcomes), guessing) / len(outcomes)),
        calibration_error=_calibration_error(probabilities[decided], truth[decided]) if calibrated else None,
        trials=len(outcomes),
        windows=len(truth),
        classes=classes,
        confusion=confusion.tolist(),
        commands=command_scores(tables),
        rest_seconds=sum(table.rest_seconds for table in tables),
        by_file=_by_file(tables),
        by_trial=[_row(table, each) for table in tables for each in table.outcomes],
    )


def classified(tables: Sequence[Table]) -> tuple[Array, Array]:
    """The true class and the probabilities, NaN for an abstention, of each decision that has a class.

    Where none has, each selection stands in: it is of the first class, and decoded as that if it chose the cued item.
    """
    pairs = [(each.truth, each.probabilities) for table in tables for each in table.decisions if each.truth is not None]
    count = len(tables[0].classes)
    if not pairs:
        outcomes = [each for table in tables for each in table.outcomes]
        pairs = [(0, np.eye(count)[1 - each.right].tolist() if each.decoded else None) for each in outcomes]
    rows = [row or [np.nan] * count for _, row in pairs]
    return np.array([truth for truth, _ in pairs], dtype=int), shares_of(rows).reshape(-1, count)


def area_under_curve(tables: Sequence[Table]) -> tuple[float, float]:
    """The AUC of two classes, and the one that guessing stays within, 19 times in 20."""
    truth, probabilities = classified(tables)
    first, second = np.bincount(truth, minlength=2).tolist()
    if not (first and second):
        raise UserError("The held-out events do not hold both classes, so there is nothing to score.")
    # An unusable event stays in the count, as saying nothing either way.
    auc = roc_auc_score(truth, np.nan_to_num(probabilities[:, 1], nan=0.5))
    return float(auc), 0.5 + _ONE_SIDED_95 * math.sqrt((first + second + 1) / (12 * first * second))


def command_scores(tables: Sequence[Table]) -> CommandScores:
    asked = [each for table in tables for each in table.outcomes if each.cue.items or not is_rest(each.cue.label)]
    answers = [(each.command, each.cue) for each in asked if each.command]
    delays = [command.time - cue.onset for command, cue in answers if command.label == cue.label]
    early = sum(
        len({each.cue for each in table.commands if each.early and not is_rest(table.cues[each.cue or 0].label)})
        for table in tables
    )
    items = max((each.cue.items for each in asked), default=0)
    choices = items or sum(not is_rest(name) for name in tables[0].classes)
    bits = wolpaw_bits(choices, len(delays) / len(answers)) * len(answers) if answers else 0.0
    seconds = selecting_seconds(tables) if items else sum(table.seconds for table in tables)
    rest_minutes = sum(table.rest_seconds for table in tables) / 60
    false = sum(each.false for table in tables for each in table.commands)
    return CommandScores(
        hit_rate=len(delays) / max(1, len(asked)),
        wrong_rate=(len(answers) - len(delays)) / max(1, len(asked)),
        median_delay=float(np.median(delays)) if delays else None,
        false_per_minute=false / rest_minutes if rest_minutes else None,
        bits_per_minute=60 * bits / max(seconds, 1.0),
        early_rate=early / max(1, len(asked)),
    )


def length_of(selection: Outcome) -> float:
    """Until its command, or else until its last stimulus."""
    return float((selection.command.time if selection.command else selection.cue.end) - selection.cue.onset)


def selecting_seconds(tables: Sequence[Table]) -> float:
    """How long the selections would take if each stopped at its command, with the usual pause after it."""
    pauses = [later.onset - earlier.end for table in tables for earlier, later in pairwise(table.cues)]
    pause = min(float(np.median(pauses)), _LONGEST_PAUSE_SECONDS) if pauses else 0.0
    return max(1.0, sum(length_of(each) + pause for table in tables for each in table.outcomes))


def wolpaw_bits(choices: int, accuracy: float) -> float:
    if accuracy <= 1 / max(1, choices):
        return 0.0
    entropy = entr(accuracy) + (choices - 1) * entr((1 - accuracy) / (choices - 1))
    return float((np.log(choices) - entropy) / np.log(2))


def _trial_accuracy(outcomes: Sequence[Outcome]) -> float:
    return sum(each.decoded == each.cue.label for each in outcomes) / len(outcomes)


def _row(table: Table, outcome: Outcome) -> TrialRow:
    onset, command = float(outcome.cue.onset - table.origin), outcome.command.label if outcome.command else None
    accuracy, delay = outcome.right / outcome.windows, outcome.delay and float(outcome.delay)
    return TrialRow(table.file, onset, outcome.cue.label, outcome.decoded, accuracy, command, delay)


def _by_file(tables: Sequence[Table]) -> list[FileRow]:
    rows = []
    for file in dict.fromkeys(table.file for table in tables if table.outcomes):
        own = [table for table in tables if table.file == file]
        outcomes, (truth, probabilities) = [each for table in own for each in table.outcomes], classified(own)
        right = ~np.isnan(probabilities[:, 0]) & (probabilities.argmax(axis=1) == truth)
        rows.append(FileRow(file, len(outcomes), float(right.mean()), _trial_accuracy(outcomes)))
    return rows


def _calibration_error(probabilities: Array, truth: Array) -> float:
    confidence = probabilities.max(axis=1)
    bins = np.minimum((confidence * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - (probabilities.argmax(axis=1) == truth))).sum() / len(truth))
