"""The incremental mean, by which class centroids follow the signal."""

import numpy as np

from ..geometry import Array


def incremental_steps(counts: Array, weights: Array, least_step: float) -> Array:
    """The share of the way that each class's mean moves towards a trial. Adds the trial to `counts`, in place.

    `weights` say how far the trial belongs to each class. A class's mean is that of all its trials until they number
    1 / `least_step`. From then on it forgets the oldest, so that it can follow a change.

    >>> incremental_steps(np.array([3.0, 99.0]), np.array([1.0, 0.5]), 0.03).tolist()
    [0.25, 0.015]
    """
    counts += weights
    return weights * np.maximum(1 / np.maximum(counts, 1e-9), least_step)
