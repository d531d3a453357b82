"""The affine-invariant metric: distances, geodesics, and the maps to and from a tangent space."""

from collections.abc import Callable

import numpy as np

from .matrix_functions import Array, expm, logm, positive_spectrum, powm, roots, symmetrize, whiten


def inner(first: Array, second: Array, base: Array) -> Array:
    """The inner product tr(S1 P^-1 S2 P^-1) of two tangent vectors at `base`. Shape (...).

    >>> round(float(inner(np.eye(2), np.diag([4.0, 1.0]), np.diag([4.0, 1.0]))), 3)
    1.25
    """
    return (whiten(first, base) * whiten(second, base)).sum(axis=(-2, -1))


def norm(tangent: Array, base: Array) -> Array:
    """The length of a tangent vector at `base`. Shape (...).

    >>> round(float(norm(np.diag([4.0, 1.0]), np.diag([4.0, 1.0]))), 3)
    1.414
    """
    return np.sqrt(inner(tangent, tangent, base))


def squared_distance_to_identity(matrices: Array) -> Array:
    """The sum of the squared logarithms of the eigenvalues. Shape (...).

    >>> round(float(squared_distance_to_identity(np.diag([4.0, 1.0]))), 3)
    1.922
    """
    return (np.log(positive_spectrum(np.linalg.eigvalsh(matrices))) ** 2).sum(axis=-1)


def distance(first: Array, second: Array) -> Array:
    """The geodesic distance ||log(P2^(-1/2) P1 P2^(-1/2))||_F. Shape (...).

    >>> round(float(distance(np.diag([4.0, 1.0]), np.eye(2))), 3)
    1.386
    """
    return np.sqrt(squared_distance_to_identity(whiten(first, second)))


def _at(base: Array, function: Callable[[Array], Array], matrices: Array) -> Array:
    root, whitener = roots(base)
    return symmetrize(root @ function(whitener @ matrices @ whitener) @ root)


def geodesic(start: Array, end: Array, fraction: float) -> Array:
    """The point `fraction` of the way from `start` to `end`.

    >>> geodesic(np.eye(2), np.diag([4.0, 1.0]), 0.5).diagonal().round(3).tolist()
    [2.0, 1.0]
    """
    return _at(start, lambda whitened: powm(whitened, fraction), end)


def exp_map(tangent: Array, base: Array) -> Array:
    """Exp_P(S) = P^(1/2) exp(P^(-1/2) S P^(-1/2)) P^(1/2).

    >>> exp_map(np.eye(2), np.diag([4.0, 1.0])).diagonal().round(3).tolist()
    [5.136, 2.718]
    """
    return _at(base, expm, tangent)


def log_map(matrices: Array, base: Array) -> Array:
    """Log_P(X) = P^(1/2) log(P^(-1/2) X P^(-1/2)) P^(1/2).

    >>> log_map(np.diag([4.0, 1.0]), np.eye(2)).diagonal().round(3).tolist()
    [1.386, 0.0]
    """
    return _at(base, logm, matrices)
