"""Functions of symmetric matrices, computed from their eigenvalues."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

EPSILON = float(np.finfo(float).eps)


def symmetrize(matrices: Array) -> Array:
    """(A + A') / 2.

    >>> symmetrize(np.array([[1.0, 2.0], [0.0, 1.0]])).tolist()
    [[1.0, 1.0], [1.0, 1.0]]
    """
    return (matrices + matrices.mT) / 2


def from_spectrum(values: Array, vectors: Array) -> Array:
    """V diag(values) V'.

    >>> from_spectrum(np.array([4.0, 1.0]), np.eye(2)).diagonal().round(3).tolist()
    [4.0, 1.0]
    """
    return (vectors * values[..., None, :]) @ vectors.mT


def positive_spectrum(values: Array) -> Array:
    """Lift eigenvalues that rounding pushed to zero or below; refuse truly indefinite input."""
    if (values[..., 0] > 0).all():
        return values
    largest = values[..., -1:]
    if not ((largest > 0).all() and (values >= -1e-6 * largest).all()):
        raise ValueError("Matrices must be finite and positive definite.")
    return np.maximum(values, EPSILON * largest)


def _apply(function: Callable[[Array], Array], matrices: Array) -> Array:
    values, vectors = np.linalg.eigh(matrices)
    return from_spectrum(function(positive_spectrum(values)), vectors)


def expm(symmetric: Array) -> Array:
    """Matrix exponential of symmetric matrices.

    >>> expm(np.diag([1.0, 0.0])).diagonal().round(3).tolist()
    [2.718, 1.0]
    """
    values, vectors = np.linalg.eigh(symmetric)
    return from_spectrum(np.exp(values), vectors)


def logm(matrices: Array) -> Array:
    """Matrix logarithm.

    >>> logm(np.diag([4.0, 1.0])).diagonal().round(3).tolist()
    [1.386, 0.0]
    """
    return _apply(np.log, matrices)


def powm(matrices: Array, exponent: float) -> Array:
    """Matrix power.

    >>> powm(np.diag([4.0, 1.0]), 2).diagonal().round(3).tolist()
    [16.0, 1.0]
    """
    return _apply(lambda values: values**exponent, matrices)


def sqrtm(matrices: Array) -> Array:
    """The symmetric square root P^(1/2).

    >>> sqrtm(np.diag([4.0, 1.0])).diagonal().round(3).tolist()
    [2.0, 1.0]
    """
    return powm(matrices, 0.5)


def invsqrtm(matrices: Array) -> Array:
    """The symmetric whitener P^(-1/2).

    >>> invsqrtm(np.diag([4.0, 1.0])).diagonal().round(3).tolist()
    [0.5, 1.0]
    """
    return powm(matrices, -0.5)


def roots(matrices: Array) -> tuple[Array, Array]:
    """P^(1/2) and P^(-1/2) from one decomposition.

    >>> [each.diagonal().tolist() for each in roots(np.diag([4.0, 1.0]))]
    [[2.0, 1.0], [0.5, 1.0]]
    """
    values, vectors = np.linalg.eigh(matrices)
    root = np.sqrt(positive_spectrum(values))
    return from_spectrum(root, vectors), from_spectrum(1 / root, vectors)


def whiten(matrices: Array, base: Array) -> Array:
    """P^(-1/2) X P^(-1/2): the isometry that takes `base` to the identity.

    >>> whiten(np.eye(2), np.diag([4.0, 1.0])).diagonal().round(3).tolist()
    [0.25, 1.0]
    """
    whitener = invsqrtm(base)
    return whitener @ matrices @ whitener
