"""Differences between decoders or adaptation modes on the same trials, with 95% confidence intervals."""

from collections.abc import Callable, Sequence

import msgspec
import numpy as np
from msgspec import Struct
from scipy import stats

from ...geometry import Array
from .scoring.scores import Scores, TrialRow
from .summary import variant_name

_MEASURES: dict[str, Callable[[TrialRow], float | None]] = {
    "accuracy": lambda row: row.accuracy,
    "delay": lambda row: row.delay if row.command == row.label else None,
}


class Comparison(Struct):
    """How much higher the `measure` is with one `decoder` and `adapt` mode than in the first result.

    `accuracy` is the share of a trial's decisions that are right. `delay` is the seconds to a right command, over the
    trials in which both gave one.
    """

    decoder: str
    adapt: str
    measure: str
    difference: float
    low: float
    high: float
    trials: int


def compare(results: Sequence[Scores]) -> list[Comparison]:
    """Each later result against the first, paired by trial."""
    comparisons = []
    for later in results[1:]:
        first = {(row.file, row.onset): row for row in results[0].by_trial}
        rows = [(first[row.file, row.onset], row) for row in later.by_trial if (row.file, row.onset) in first]
        for measure, pick in _MEASURES.items():
            pairs = np.array([(pick(one), pick(other)) for one, other in rows], dtype=float).reshape(-1, 2)
            if len(differences := np.diff(pairs[~np.isnan(pairs).any(axis=1)]).ravel()) > 1:
                interval = paired_interval(differences)
                comparisons.append(Comparison(later.decoder, later.adapt, measure, *interval, len(differences)))
    return comparisons


def paired_interval(differences: Array) -> tuple[float, float, float]:
    """The mean and its t interval.

    One more difference of the largest size is counted in the spread, after Agresti and Min (2005). Otherwise a few
    trials that all agree would give an interval of no width.
    """
    count, mean, largest = len(differences), float(differences.mean()), float(np.abs(differences).max()) or 1.0
    variance = (((differences - mean) ** 2).sum() + largest**2) / count
    half = float(stats.t.ppf(0.975, count - 1) * np.sqrt(variance / count))
    return mean, mean - half, mean + half


def in_words(comparison: Comparison, first: Scores) -> str:
    later = variant_name(msgspec.structs.replace(first, decoder=comparison.decoder, adapt=comparison.adapt))
    numbers = comparison.difference, comparison.low, comparison.high
    what, style = ("accuracy", "{:+.3f}") if comparison.measure == "accuracy" else ("time to a command", "{:+.2f} s")
    difference, low, high = map(style.format, numbers)
    doubt = ", which may be chance" if comparison.low <= 0 <= comparison.high else ""
    return (
        f"{later} against {variant_name(first)}: {what} {difference} "
        f"(95% interval {low} to {high}, over {comparison.trials} trials){doubt}."
    )
