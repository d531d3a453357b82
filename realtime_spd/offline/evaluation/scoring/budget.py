"""How often each threshold fires at rest, estimated from the few commands that a short rest gives."""

from collections.abc import Sequence

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, logit
from scipy.stats import chi2

from ....geometry import Array
from ....interface.operating_point import OperatingPoint

_ODDS = np.r_[np.arange(-0.9, 2, 0.1), np.arange(2, 8, 0.25)]
THRESHOLDS: list[float] = sorted({0.5, *expit(_ODDS).round(3).tolist()} - {1.0})
_BLUR = 0.25  # In log odds.
_ENOUGH_HITS = 0.92
_HIGHEST_MARGIN = 0.81  # A higher threshold delays commands too much to be chosen without need.


def smoothed_odds(probabilities: Array, gain: float) -> Array:
    """The log odds of (hops, classes) probabilities, averaged as the command policy averages them."""
    return logit(np.clip(lfilter([gain], [1, gain - 1], probabilities, axis=0), 1e-4, 1 - 1e-4))


def false_rates(thresholds: Sequence[float], counts: Sequence[int], minutes: float, rest_odds: Array) -> list[float]:
    """Commands a minute, falling with the threshold: the mean of two estimates.

    One blurs the heights of the swings that did fire, as the next will not be just as high. The other takes the
    log odds at rest, (hops, classes), for a Gaussian process, whose crossings fall off with its density (Rice's
    formula). The first is noisy, and the second misses heavy tails.
    """
    odds = logit(np.asarray(thresholds))
    at_least = np.maximum.accumulate(np.asarray(counts, dtype=float)[::-1])[::-1]
    heights = (odds + np.r_[odds[1:], odds[-1] + 1]) / 2
    # Swings under the lowest threshold were not counted, so mirror images of those above stand in for them.
    passing = sum(expit((each - odds[:, None]) / _BLUR) for each in (heights, 2 * odds[0] - heights))
    blurred = passing @ (at_least - np.r_[at_least[1:], 0])
    above = np.maximum((odds[:, None] - rest_odds.mean(axis=0)) / (rest_odds.std(axis=0) + 1e-9), 0)
    shape = np.exp(-(above**2) / 2).sum(axis=1) + 1e-300
    return ((blurred + shape * sum(counts) / shape.sum()) / 2 / minutes).tolist()


def worth_choosing(curve: list[OperatingPoint]) -> list[OperatingPoint]:
    """The curve without the low thresholds that gain no hits, or only the last few.

    Rest on another day fires more often than the calibration's did. So a person who has hits to spare gets a margin
    against that, whatever their budget allows.
    """
    enough = min(_ENOUGH_HITS, max(point.hit_rate for point in curve))
    spare = [at for at, point in enumerate(curve) if point.hit_rate >= enough and point.threshold <= _HIGHEST_MARGIN]
    return curve[max(spare, default=0) :]


def likely_range(rate: float, minutes: float) -> tuple[float, float]:
    """The 90% interval of a rate that was measured over so many minutes."""
    count = rate * minutes
    low, high = np.nan_to_num(chi2.ppf([0.05, 0.95], [2 * count, 2 * count + 2])) / 2 / minutes
    return float(low), float(high)
