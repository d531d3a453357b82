"""The arithmetic and Riemannian means of a set of matrices."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from .matrix_functions import (
    EPSILON,
    Array,
    from_spectrum,
    positive_spectrum,
    roots,
    symmetrize,
)


class ConvergenceWarning(UserWarning):
    """The Riemannian mean stopped before it reached its tolerance."""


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
        logs = np.log(positive_spectrum(values))
        descent = arithmetic_mean(from_spectrum(logs, vectors), shares)
        size = np.linalg.norm(descent)
        spread = logs[:, -1] - logs[:, 0] + 1e-9
        improved = size < least
        if improved:
            best, least = symmetrize(frame @ frame.T), float(size)
        rounding = min(1e-3, 10 * EPSILON * max(start_condition, shares @ np.exp(np.minimum(spread, 50))))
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
