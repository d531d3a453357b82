"""Which rise of the light belongs to which marker.

A code's flashes are closer together than the delay is long, and the delay may grow frame by frame, so the nearest rise
is often the wrong one. Instead, the Viterbi algorithm finds the pairing in which the delay changes least from each
marker to the next, and the fewest rises are left over or missing.
"""

from typing import NamedTuple

import numpy as np

from ...geometry import Array

EARLIEST_SECONDS, LATEST_SECONDS = -0.3, 1.5
_JUMP_SECONDS = 0.04  # A change of the delay by this much or more costs as much as a missing rise.
_COST_OF_A_SECOND = 1e-3  # Among regular flashes several pairings fit alike, and the shortest delay is the likeliest.
_MOST_CHOICES = 128


class Pairing(NamedTuple):
    """Each marker's delay, or NaN if no light followed. `misfit` is about 0 for a perfect screen, and 1 for noise."""

    delays: Array
    misfit: float


def pair(marked: Array, seen: Array) -> Pairing:
    firsts, lasts = (np.searchsorted(seen, marked + limit) for limit in (EARLIEST_SECONDS, LATEST_SECONDS))
    within_reach = np.flatnonzero(lasts > firsts)
    delays = np.full(len(marked), np.nan)
    if not len(within_reach):
        return Pairing(delays, np.inf)
    choices = [np.arange(firsts[at], min(lasts[at], firsts[at] + _MOST_CHOICES)) for at in within_reach]
    lags = [seen[rises] - marked[at] for rises, at in zip(choices, within_reach, strict=True)]

    costs, best_before = np.zeros(len(choices[0])), []
    for at in range(1, len(choices)):
        jumps = np.minimum(np.abs(lags[at][:, None] - lags[at - 1]) / _JUMP_SECONDS, 1)
        steps = choices[at][:, None] - choices[at - 1]
        totals = costs + jumps + np.where(steps < 0, 3, steps != 1)
        best_before.append(totals.argmin(axis=1))
        costs = totals.min(axis=1) + _COST_OF_A_SECOND * np.abs(lags[at])
    path = [int(costs.argmin())]
    for pointers in reversed(best_before):
        path.append(pointers[path[-1]])
    rises = np.array([each[step] for each, step in zip(choices, reversed(path), strict=True)])

    delays[within_reach] = _without_shared_rises(seen[rises] - marked[within_reach], rises)
    return Pairing(delays, float(costs.min() + len(marked) - len(within_reach)) / len(marked))


def _without_shared_rises(delays: Array, rises: Array) -> Array:
    """Where a flash never showed, its marker has taken a neighbour's rise. The one that fits worse gives it up."""
    values, counts = np.unique(rises, return_counts=True)
    kept = delays.copy()
    for rise in values[counts > 1]:
        sharing = np.flatnonzero(rises == rise)
        usual = np.median(delays[: sharing[0]][-5:] if sharing[0] else delays)
        kept[np.delete(sharing, np.abs(delays[sharing] - usual).argmin())] = np.nan
    return kept
