"""The manifold of symmetric positive definite (SPD) matrices under the affine-invariant metric.

Pure functions over arrays of shape (..., n, n); leading axes broadcast.
Notation follows Barachant, Bonnet, Congedo and Jutten, IEEE TBME 59(4), 2012.
"""

import warnings
from collections.abc import Callable
from functools import cache
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

_EPSILON = float(np.finfo(float).eps)


class ConvergenceWarning(UserWarning):
    """The Riemannian mean stopped before it reached its tolerance."""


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


def _positive(values: Array) -> Array:
    """Lift eigenvalues that rounding pushed to zero or below; refuse truly indefinite input."""
    if (values[..., 0] > 0).all():
        return values
    largest = values[..., -1:]
    if not ((largest > 0).all() and (values >= -1e-6 * largest).all()):
        raise ValueError("Matrices must be finite and positive definite.")
    return np.maximum(values, _EPSILON * largest)


def _apply(function: Callable[[Array], Array], matrices: Array) -> Array:
    values, vectors = np.linalg.eigh(matrices)
    return from_spectrum(function(_positive(values)), vectors)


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
    root = np.sqrt(_positive(values))
    return from_spectrum(root, vectors), from_spectrum(1 / root, vectors)


def whiten(matrices: Array, base: Array) -> Array:
    """P^(-1/2) X P^(-1/2): the isometry that takes `base` to the identity.

    >>> whiten(np.eye(2), np.diag([4.0, 1.0])).diagonal().round(3).tolist()
    [0.25, 1.0]
    """
    whitener = invsqrtm(base)
    return whitener @ matrices @ whitener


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
    return (np.log(_positive(np.linalg.eigvalsh(matrices))) ** 2).sum(axis=-1)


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


def _normalized(weights: ArrayLike | None, count: int) -> Array:
    values = np.ones(count) if weights is None else np.asarray(weights, dtype=float)
    if values.shape != (count,) or (values < 0).any() or not 0 < values.sum() < np.inf:
        raise ValueError("A mean needs at least one matrix, and one non-negative weight for each.")
    return values / values.sum()


def arithmetic_mean(matrices: Array, weights: ArrayLike | None = None) -> Array:
    """The Euclidean mean of (count, n, n) matrices.

    >>> arithmetic_mean(np.array([np.diag([4.0, 1.0]), np.eye(2)])).diagonal().round(3).tolist()
    [2.5, 1.0]
    """
    return np.tensordot(_normalized(weights, len(matrices)), matrices, axes=1)


def riemannian_mean(
    matrices: Array, weights: ArrayLike | None = None, *, tolerance: float = 1e-10, max_iterations: int = 200
) -> Array:
    """The matrix with the least weighted sum of squared distances to (count, n, n) matrices.

    Gradient descent with Barzilai-Borwein steps. The textbook unit step diverges on widely spread
    sets, so whenever the gradient grows the step falls back to the inverse of a curvature bound.
    Warns with `ConvergenceWarning` if the gradient's norm never gets down to `tolerance`, or to the
    rounding error of the input where that is larger.

    >>> riemannian_mean(np.array([np.diag([4.0, 1.0]), np.eye(2)])).diagonal().round(3).tolist()
    [2.0, 1.0]
    """
    shares = _normalized(weights, len(matrices))
    start = arithmetic_mean(matrices, shares)
    # Carrying the frame along transports tangent vectors, so successive gradients are comparable.
    frame, whitener = roots(start)
    start_condition = np.linalg.cond(start)
    best, least = start, np.inf
    previous: Array | None = None
    step = 1.0
    for _ in range(max_iterations):
        values, vectors = np.linalg.eigh(whitener @ matrices @ whitener.T)
        logs = np.log(_positive(values))
        descent = arithmetic_mean(from_spectrum(logs, vectors), shares)
        size = np.linalg.norm(descent)
        spread = logs[:, -1] - logs[:, 0] + 1e-9
        improved = size < least
        if improved:
            best, least = symmetrize(frame @ frame.T), float(size)
        rounding = min(1e-3, 10 * _EPSILON * max(start_condition, shares @ np.exp(np.minimum(spread, 50))))
        if size <= tolerance or (not improved and least <= rounding):
            return best
        safe_step = 1 / (shares @ (spread / 2 / np.tanh(spread / 2)))
        if previous is None or not improved:
            step = safe_step
        else:
            curvature = np.vdot(previous, previous - descent) / (step * np.vdot(previous, previous))
            step = max(safe_step, 1 / max(1.0, curvature))
        values, vectors = np.linalg.eigh(descent * (step / 2))
        frame = frame @ from_spectrum(np.exp(values), vectors)
        whitener = from_spectrum(np.exp(-values), vectors) @ whitener
        previous = descent
    message = f"The Riemannian mean did not converge in {max_iterations} steps (gradient {least:.1e})."
    warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return best
