"""Tangent matrices as plain vectors, for classifiers."""

from functools import cache
from math import isqrt

import numpy as np

from .matrix_functions import Array, expm, logm, sqrtm, symmetrize, whiten


@cache
def _triangle(size: int) -> tuple[Array, Array, Array]:
    rows, columns = np.triu_indices(size)
    return rows, columns, np.where(rows == columns, 1.0, np.sqrt(2))


def upper(symmetric: Array) -> Array:
    """The upper triangle as a vector (..., n(n+1)/2), off-diagonals times sqrt(2) to keep the norm.

    >>> upper(np.ones((2, 2))).round(3).tolist()
    [1.0, 1.414, 1.0]
    """
    rows, columns, weights = _triangle(symmetric.shape[-1])
    return symmetric[..., rows, columns] * weights


def from_upper(vectors: Array) -> Array:
    """The inverse of `upper`.

    >>> from_upper(np.array([4.0, 0.0, 1.0])).diagonal().round(3).tolist()
    [4.0, 1.0]
    """
    size = (isqrt(8 * vectors.shape[-1] + 1) - 1) // 2
    rows, columns, weights = _triangle(size)
    if len(weights) != vectors.shape[-1]:
        raise ValueError(f"No symmetric matrix has {vectors.shape[-1]} upper-triangle entries.")
    symmetric = np.empty((*vectors.shape[:-1], size, size))
    symmetric[..., rows, columns] = symmetric[..., columns, rows] = vectors / weights
    return symmetric


def tangent_vectors(matrices: Array, base: Array) -> Array:
    """Coordinates (..., n(n+1)/2) in the tangent space at `base`; their length is the distance to it.

    >>> tangent_vectors(np.diag([4.0, 1.0]), np.eye(2)).round(3).tolist()
    [1.386, 0.0, 0.0]
    """
    return upper(logm(whiten(matrices, base)))


def from_tangent_vectors(vectors: Array, base: Array) -> Array:
    """The inverse of `tangent_vectors`.

    >>> from_tangent_vectors(np.zeros(3), np.diag([4.0, 1.0])).diagonal().round(3).tolist()
    [4.0, 1.0]
    """
    root = sqrtm(base)
    return symmetrize(root @ expm(from_upper(vectors)) @ root)
