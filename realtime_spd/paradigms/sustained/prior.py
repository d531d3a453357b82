"""Weighing another model's classes against a person's own trials."""

import numpy as np

from ...engine.decoder import Examples
from ...geometry import Array, expm, symmetrize


def blended(examples: Examples, band: int, chosen: Array) -> Array:
    """The chosen matrices of a band, each class moved as a whole towards the prior's pattern.

    Their spread stays the person's own, and any classifier can be fitted on them.
    """
    assert examples.prior is not None
    logarithms, labels, trials = examples.logarithms[chosen, band], examples.labels[chosen], examples.trials[chosen]
    patterns = examples.prior.patterns[:, band]
    known = [label for label in np.unique(labels) if not np.isnan(patterns[label]).all()]
    if len(known) < 2:
        return examples.whitened[chosen, band]
    own = np.array([logarithms[labels == label].mean(axis=0) for label in known])
    # Only the differences between classes carry over: where their middle lies depends on the protocol.
    shifts = np.nan_to_num(patterns[known] - patterns[known].mean(axis=0) - (own - own.mean(axis=0)))
    for label, shift in zip(known, shifts, strict=True):
        count = len(np.unique(trials[labels == label]))
        logarithms[labels == label] += shift * examples.prior.trials / (examples.prior.trials + count)
    return symmetrize(expm(logarithms))
