"""The signed neighbourhood graph of the training matrices."""

import numpy as np
from sklearn.metrics import euclidean_distances

from ...geometry import Array, logm, upper


def signed_graph(matrices: Array, labels: Array, trials: Array, within: int, between: int) -> Array:
    """+1 between near neighbours of one class and -1 across classes, scaled to a mean degree of one.

    Nearness is measured in the tangent space at the identity, as the matrices are recentered. Windows
    of one trial overlap, so they are never each other's neighbours.
    """
    distances = euclidean_distances(upper(logm(matrices)))
    distances[trials[:, None] == trials] = np.inf
    same_class = labels[:, None] == labels
    graph = _neighbours(distances, same_class, within) - _neighbours(distances, ~same_class, between)
    return graph / max(np.abs(graph).sum(axis=1).mean(), 1e-12)


def _neighbours(distances: Array, allowed: Array, count: int) -> Array:
    candidates = np.where(allowed, distances, np.inf)
    linked = np.zeros(distances.shape, dtype=bool)
    np.put_along_axis(linked, np.argsort(candidates, axis=1, kind="stable")[:, :count], True, axis=1)
    linked &= np.isfinite(candidates)
    return (linked | linked.T).astype(float)
