"""Weighing another model's classes against a person's own trials."""

import numpy as np
from scipy.special import ndtr

from ..geometry import Array
from .decoder import Examples


def towards_prior(examples: Examples, chosen: Array) -> tuple[Array, float]:
    """The chosen logarithms, each class moved as a whole towards the prior's pattern, and the prior's worth in trials.

    Their spread stays the person's own, so any classifier can be fitted on them.
    """
    assert examples.prior is not None
    logarithms, labels, trials = examples.logarithms[chosen], examples.labels[chosen], examples.trials[chosen]
    known = [label for label in np.unique(labels) if not np.isnan(examples.prior.patterns[label]).all()]
    if len(known) < 2:
        return logarithms, 0.0
    # Only the differences between classes carry over: where their middle lies depends on the protocol.
    theirs = examples.prior.patterns[known] - examples.prior.patterns[known].mean(axis=0)
    by_trial = [
        np.array([logarithms[trials == each].mean(axis=0) for each in np.unique(trials[labels == k])]) for k in known
    ]
    own = np.array([each.mean(axis=0) for each in by_trial])
    worth = examples.prior.trials * _trust(by_trial, np.nan_to_num(theirs))
    # A strong responder has the usual pattern at a larger size, and size is what a few trials can tell.
    known_part = np.nan_to_num(theirs)
    theirs = theirs * max(1.0, np.vdot(own, known_part) / (np.vdot(known_part, known_part) + 1e-12))
    shifts = np.nan_to_num(theirs - (own - own.mean(axis=0)))
    # What differs by more than noise is the person's own, however much the others are worth (James and Stein).
    noise = sum(each.var(axis=0).sum() / max(1, len(each) - 1) for each in by_trial) * (1 - 1 / len(known))
    if (most := noise / (np.vdot(shifts, shifts) + 1e-12)) < 1 and min(map(len, by_trial)) > 1:
        worth = min(worth, len(np.unique(trials)) / len(known) * most / (1 - most))
    for label, shift, each in zip(known, shifts, by_trial, strict=True):
        logarithms[labels == label] += shift * worth / (worth + len(each))
    return logarithms, worth


def _trust(by_trial: list[Array], contrasts: Array) -> float:
    """Near one where the person's trials differ as the prior's classes do, and near zero where they do the opposite."""
    along = [np.tensordot(own, contrast, 3) for own, contrast in zip(by_trial, contrasts, strict=True)]
    freedom = max(1, sum(map(len, along)) - len(along))
    variance = sum(len(each) * each.var() for each in along) / freedom
    t_value = sum(each.mean() for each in along) / np.sqrt(variance * sum(1 / len(each) for each in along) + 1e-12)
    return float(ndtr(t_value + 1) ** 2)
