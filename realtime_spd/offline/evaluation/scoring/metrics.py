"""From outcomes to scores."""

from collections.abc import Sequence

import numpy as np
from scipy.special import entr
from scipy.stats import binom
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from ....errors import UserError
from ....geometry import Array
from ....interface.settings import is_rest
from .outcomes import SpanOutcome, TrialOutcome
from .scores import CommandScores, FileRow, Scores, TrialRow

_CALIBRATION_BINS = 10
_TIMELINE_SECONDS = 0.25


def summarise(outcomes: Sequence[SpanOutcome], classes: list[str], decoder: str, adapt: str) -> Scores:
    trials = [trial for outcome in outcomes for trial in outcome.trials]
    if not trials:
        raise UserError("No held-out trial holds a whole window, so there is nothing to score.")
    truth = np.concatenate([np.full(len(trial.probabilities), trial.label) for trial in trials])
    probabilities = np.concatenate([trial.probabilities for trial in trials])
    decided = ~np.isnan(probabilities[:, 0])
    predicted = np.where(decided, probabilities.argmax(axis=1), len(classes))
    labels = np.arange(len(classes) + 1)
    confusion = confusion_matrix(truth, predicted, labels=labels)[:-1]
    present = confusion.sum(axis=1) > 0
    largest_share = np.bincount([trial.label for trial in trials]).max() / len(trials)
    return Scores(
        decoder=decoder,
        adapt=adapt,
        accuracy=float((predicted == truth).mean()),
        trial_accuracy=float(np.mean([_decoded(trial) == trial.label for trial in trials])),
        balanced_accuracy=float((confusion.diagonal()[present] / confusion.sum(axis=1)[present]).mean()),
        kappa=float(np.nan_to_num(cohen_kappa_score(truth, predicted, labels=labels))) if present.sum() > 1 else 0.0,
        abstention=float(1 - decided.mean()),
        chance_bound=float(binom.ppf(0.95, len(trials), largest_share) / len(trials)),
        calibration_error=_calibration_error(probabilities[decided], truth[decided]) if decided.any() else None,
        trials=len(trials),
        windows=len(truth),
        classes=classes,
        confusion=confusion.tolist(),
        commands=command_scores(outcomes, classes),
        timeline=_timeline(trials),
        by_file=_by_file(outcomes),
        by_trial=[_row(trial, outcome.file, classes) for outcome in outcomes for trial in outcome.trials],
    )


def _decoded(trial: TrialOutcome) -> int | None:
    total = np.nansum(trial.probabilities, axis=0)
    return int(total.argmax()) if total.any() else None


def _right(trial: TrialOutcome) -> Array:
    return ~np.isnan(trial.probabilities[:, 0]) & (trial.probabilities.argmax(axis=1) == trial.label)


def _row(trial: TrialOutcome, file: str, classes: list[str]) -> TrialRow:
    decoded, command = (None if label is None else classes[label] for label in (_decoded(trial), trial.command))
    return TrialRow(file, trial.onset, classes[trial.label], decoded, float(_right(trial).mean()), command, trial.delay)


def _by_file(outcomes: Sequence[SpanOutcome]) -> list[FileRow]:
    files: dict[str, list[TrialOutcome]] = {}
    for outcome in outcomes:
        files.setdefault(outcome.file, []).extend(outcome.trials)
    return [
        FileRow(
            file,
            len(trials),
            float(np.concatenate([_right(trial) for trial in trials]).mean()),
            float(np.mean([_decoded(trial) == trial.label for trial in trials])),
        )
        for file, trials in files.items()
        if trials
    ]


def _calibration_error(probabilities: Array, truth: Array) -> float:
    confidence = probabilities.max(axis=1)
    bins = np.minimum((confidence * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - (probabilities.argmax(axis=1) == truth))).sum() / len(truth))


def _timeline(trials: list[TrialOutcome]) -> list[tuple[float, float]]:
    delays, right = np.concatenate([trial.timeline for trial in trials]).T
    bins = (delays / _TIMELINE_SECONDS).astype(int)
    return [
        ((index + 0.5) * _TIMELINE_SECONDS, float(right[bins == index].mean())) for index in np.unique(bins).tolist()
    ]


def command_scores(outcomes: Sequence[SpanOutcome], classes: list[str]) -> CommandScores:
    active = [trial for outcome in outcomes for trial in outcome.trials if not is_rest(classes[trial.label])]
    delays = [trial.delay for trial in active if trial.command == trial.label and trial.delay is not None]
    answered = sum(trial.command is not None for trial in active)
    rest_minutes = sum(outcome.rest_seconds for outcome in outcomes) / 60
    choices = sum(not is_rest(name) for name in classes)
    bits = wolpaw_bits(choices, len(delays) / answered) if answered else 0.0
    return CommandScores(
        hit_rate=len(delays) / max(1, len(active)),
        wrong_rate=(answered - len(delays)) / max(1, len(active)),
        median_delay=float(np.median(delays)) if delays else None,
        false_per_minute=float(sum(each.false_commands for each in outcomes) / rest_minutes) if rest_minutes else None,
        bits_per_minute=float(bits * answered * 60 / sum(outcome.seconds for outcome in outcomes)),
    )


def wolpaw_bits(choices: int, accuracy: float) -> float:
    if accuracy <= 1 / max(1, choices):
        return 0.0
    entropy = entr(accuracy) + (choices - 1) * entr((1 - accuracy) / (choices - 1))
    return float((np.log(choices) - entropy) / np.log(2))
