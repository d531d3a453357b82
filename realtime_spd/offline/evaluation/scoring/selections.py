"""The scores that only selections have."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from .metrics import length_of, selecting_seconds
from .scores import CommandScores, SelectionScores
from .table import Decided, Outcome, Table

_UNSTEADY_LAG_STEPS = 5


def selection_scores(tables: Sequence[Table], commands: CommandScores) -> SelectionScores:
    selections = [each for table in tables for each in table.outcomes]
    answered = sum(each.command is not None for each in selections)
    flashed = [(each, flashes) for each in selections if (flashes := _flashes(each))]
    curves = [_right_by_round(each.cue.label, flashes) or [False] for each, flashes in flashed]
    rounds = [
        sum(not each.command or flash.time <= each.command.time for flash in flashes) / _flashes_per_round(flashes)
        for each, flashes in flashed
    ]
    return SelectionScores(
        count=len(selections),
        accuracy=commands.hit_rate,
        unanswered=1 - answered / len(selections),
        rounds=float(np.mean(rounds)) if rounds else None,
        per_minute=60 * answered / selecting_seconds(tables),
        bits_per_minute=commands.bits_per_minute,
        by_round=[
            float(np.mean([own[: n + 1][-1] for own in curves])) for n in range(max(map(len, curves), default=0))
        ],
        seconds=float(np.mean(list(map(length_of, selections)))),
    )


def guesses(tables: Sequence[Table]) -> tuple[float, float]:
    """The share of selections whose best item was right, and by how many steps their lags varied, if by many.

    An unsteady lag leaves the model too unsure to choose, so its right guesses count too.
    """
    cues = [each.cue for table in tables for each in table.outcomes]
    lags = [cue.lag for cue in cues if cue.guess == cue.label]
    # The outermost lags of many may be flukes.
    wander = float(np.ptp(np.quantile(lags, (0.1, 0.9), method="nearest"))) if lags else 0.0
    return len(lags) / len(cues), wander if wander >= _UNSTEADY_LAG_STEPS else 0.0


def _flashes(selection: Outcome) -> list[Decided]:
    return [each for each in selection.decisions if each.truth is not None]


def _flashes_per_round(flashes: list[Decided]) -> int:
    """A round shows each group once. If groups never repeat, it lights each item twice, as rows and columns do."""
    groups = [frozenset(flash.lit) for flash in flashes]
    if len(set(groups)) <= len(groups) / 2:
        return len(set(groups))
    return max(1, round(2 * len(frozenset().union(*groups)) / np.mean([len(each) for each in groups])))


def _right_by_round(attended: str, flashes: list[Decided]) -> list[bool]:
    """Whether the item with the most evidence was the attended one after each round, had there been no stopping."""
    target = next((flash.truth for flash in flashes if attended in flash.lit), None)
    evidence: Counter[str] = Counter()
    right, per_round = [], _flashes_per_round(flashes)
    for count, flash in enumerate(flashes, 1):
        share = flash.probabilities[target] if flash.probabilities and target is not None else 0.5
        evidence.update(dict.fromkeys(flash.lit, logit(min(max(share, 1e-4), 1 - 1e-4))))
        if count % per_round == 0:
            right.append(evidence.most_common(1)[0][0] == attended)
    return right
