"""A benchmark's table summed up, with people as the units."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ...geometry import Array

MEASURES = {
    "accuracy": "Accuracy",
    "auc": "AUC",
    "hit_rate": "Hit rate",
    "wrong_rate": "Wrong commands per cue",
    "false_per_minute": "False commands a minute",
    "delay": "Delay (s)",
    "bits_per_minute": "Bits a minute",
    "cpu_seconds": "CPU time (s)",
}
_PERMUTATIONS = 2**14  # Up to 14 people, these are all that there are.


class Estimate(NamedTuple):
    """A mean over people, with its 95% t interval."""

    mean: float
    low: float
    high: float
    people: int

    @classmethod
    def of(cls, values: "Array | pd.Series", measure: str | None = None) -> "Estimate":
        """The interval of a `measure` is cut to the values that it can take."""
        known = pd.Series(values).dropna()
        mean, half = known.mean(), stats.t.ppf(0.975, len(known) - 1) * known.sem() if len(known) > 1 else np.nan
        is_share = measure is not None and measure.endswith(("accuracy", "auc", "_rate"))
        low, high = np.clip([mean - half, mean + half], 0 if measure else -np.inf, 1 if is_share else np.inf)
        return cls(float(mean), float(low), float(high), len(known))

    def in_words(self, sign: str = "") -> str:
        style = f"{sign}z.{3 if abs(self.mean) < 1 else 2 if abs(self.mean) < 10 else 0}f"
        interval = f" ({self.low:{style}} to {self.high:{style}})" if self.people > 1 else ""
        return f"{self.mean:{style}}{interval}" if self.people else "-"


class Difference(NamedTuple):
    """How much higher `later` is than `first`, person by person. `p` is that of a two-sided permutation test."""

    later: str
    first: str
    values: "pd.Series"
    estimate: Estimate
    p: float


def variants_of(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The rows of each method and mode that has any score, by person."""
    groups = table[table.error.isna()].groupby(["method", "adapt"], sort=False)
    return {f"{method}, {adapt}": rows.set_index("person") for (method, adapt), rows in groups}


def measures_in(table: pd.DataFrame) -> dict[str, str]:
    return {name: title for name, title in MEASURES.items() if table[name].notna().any()}


def summary(table: pd.DataFrame) -> tuple[list[str], list[list[str]]]:
    """A header, and a row for each measure with a column for each method and mode."""
    variants = variants_of(table)
    rows = [
        [title, *(Estimate.of(own[name], name).in_words() for own in variants.values())]
        for name, title in measures_in(table).items()
    ]
    return ["Mean (95% interval)", *variants], [["People", *(str(len(own)) for own in variants.values())], *rows]


def differences(table: pd.DataFrame, measure: str) -> Iterator[Difference]:
    """For each pair that differs only in the method or only in the mode, or that includes the first of all."""
    variants = variants_of(table)
    for (first, one), (later, other) in combinations(variants.items(), 2):
        alike = any(one[column].iloc[0] == other[column].iloc[0] for column in ("method", "adapt"))
        if (alike or first == next(iter(variants))) and len(values := (other[measure] - one[measure]).dropna()) > 1:
            test = stats.permutation_test(
                (values.to_numpy(),), np.mean, permutation_type="samples", n_resamples=_PERMUTATIONS, rng=0
            )
            yield Difference(later, first, values, Estimate.of(values), float(test.pvalue))
