"""What other thresholds would have given, where a state is held. Commands change nothing, so no EEG is needed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ....geometry import Array
from ....interface.operating_point import OperatingPoint, point_within
from ....interface.settings import is_rest
from ....paradigms.sustained.dwell import Dwell, smoothing_gain
from .budget import THRESHOLDS, false_rates, smoothed_odds, worth_choosing
from .held import placed_commands
from .metrics import command_scores
from .table import Table

_LEAST_REST_SECONDS = 15.0

Sweep = dict[float, Table]
"""One table as it would be at each threshold."""


def within_budget(
    folds: Sequence[Sequence[Table]], least_threshold: float
) -> tuple[list[Table], float, list[OperatingPoint]]:
    """The tables to score, the threshold that all of their rest calls for, and what each threshold gives.

    A model that has its threshold keeps its commands. Otherwise each fold gets the one that the others call for.
    """
    first, info = folds[0][0], folds[0][0].info
    can_rest = info.idles or any(map(is_rest, first.classes))
    thresholds = [each for each in THRESHOLDS if each >= least_threshold and can_rest]
    sweeps = [[{each: at_threshold(table, each) for each in thresholds} for table in fold] for fold in folds]
    has_rest = info.idles or any(markers and is_rest(name) for name, markers in info.class_markers.items())
    is_open = info.settings.commands.threshold is None and not info.curve and has_rest and info.people

    def threshold_on(curve: list[OperatingPoint]) -> float:
        budget = info.settings.commands.false_per_minute
        return point_within(curve, budget).threshold if curve and is_open else first.threshold

    tables = []
    for held, fold in enumerate(folds):
        others = [sweep for index, own in enumerate(sweeps) if index != held and is_open for sweep in own]
        chosen = threshold_on(_curve(others))
        tables += [table if chosen == table.threshold else at_threshold(table, chosen) for table in fold]
    curve = _curve([sweep for own in sweeps for sweep in own])
    return tables, threshold_on(curve), curve


def at_threshold(table: Table, threshold: float) -> Table:
    pace, classes = table.info.setup().framing.hop_seconds, table.classes
    step = Dwell(table.info.settings.commands, threshold, pace, classes).step
    commands = [(each.time, classes[fired[0]]) for each in table.decisions if (fired := step(each.probabilities))]
    return replace(table, commands=placed_commands(table, commands), threshold=threshold)


def _curve(sweeps: list[Sweep]) -> list[OperatingPoint]:
    if not sweeps or not (thresholds := list(sweeps[0])):
        return []
    tables = [sweep[thresholds[0]] for sweep in sweeps]
    rest_odds = np.concatenate([_rest_odds(table) for table in tables])
    if len(rest_odds) * tables[0].info.setup().framing.hop_seconds < _LEAST_REST_SECONDS:
        return []
    counts = [sum(each.false for sweep in sweeps for each in sweep[at].commands) for at in thresholds]
    rates = false_rates(thresholds, counts, sum(table.rest_seconds for table in tables) / 60, rest_odds)
    points = []
    for threshold, rate, count in zip(thresholds, rates, counts, strict=True):
        own = command_scores([sweep[threshold] for sweep in sweeps])
        points.append(OperatingPoint(threshold, round(rate, 3), count, round(own.hit_rate, 3), own.median_delay))
    return worth_choosing(points)


def _rest_odds(table: Table) -> Array:
    """(hops of rest, commands)."""
    undecided = [1 / len(table.classes)] * len(table.classes)
    gain = smoothing_gain(table.info.settings.commands, table.info.setup().framing.hop_seconds)
    rows = np.reshape([each.probabilities or undecided for each in table.decisions], (-1, len(undecided)))
    counted = np.array([each.resting and each.probabilities is not None for each in table.decisions], dtype=bool)
    return smoothed_odds(rows, gain)[counted][:, [not is_rest(name) for name in table.classes]]
