"""How often each threshold fires at rest, estimated from the few commands that a short rest gives."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit
from scipy.stats import chi2

THRESHOLDS: list[float] = [
    round(float(each), 4) for each in expit(np.r_[np.arange(-0.4, 2, 0.1), np.arange(2, 8, 0.25)])
]
THRESHOLDS = sorted({*THRESHOLDS, 0.5, 0.75})
_SMOOTHING = 0.15  # In log odds.


def false_rates(thresholds: Sequence[float], counts: Sequence[int], minutes: float) -> list[float]:
    """Commands a minute, falling with the threshold.

    Each false command seen is one swing of the probability. Its height is blurred, as the next swing will
    not be just as high, so the rate does not drop to nothing right above the highest one.
    """
    odds = logit(np.asarray(thresholds))
    at_least = np.maximum.accumulate(np.asarray(counts, dtype=float)[::-1])[::-1]
    swings = at_least - np.r_[at_least[1:], 0]
    heights = (odds + np.r_[odds[1:], odds[-1] + 1]) / 2
    return (expit((heights - odds[:, None]) / _SMOOTHING) @ swings / minutes).tolist()


def likely_range(rate: float, minutes: float) -> tuple[float, float]:
    """The 90% interval of a rate that was measured over so many minutes."""
    count = rate * minutes
    return float(np.nan_to_num(chi2.ppf(0.05, 2 * count)) / 2 / minutes), float(
        chi2.ppf(0.95, 2 * count + 2) / 2 / minutes
    )
