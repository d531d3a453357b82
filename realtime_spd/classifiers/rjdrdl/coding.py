"""Coding one new window against fixed atoms."""

import numpy as np
from scipy.optimize import nnls

from ...geometry import Array
from .objective import FLOOR

_HALVINGS = 6
_TOLERANCE = 1e-4


def code_window(factor: Array, atoms: Array, sparsity: float, iterations: int) -> tuple[Array, float]:
    """The code a >= 0 that minimises d^2(Y, sum a_h D_h) / 2 + sparsity * sum(a), and its squared distance.

    `factor` is Y's inverse factor. Each Gauss-Newton step is a small non-negative least-squares problem.
    The work is capped by `iterations`, never by time, so a replay gives the same code.
    """
    size = len(factor)
    whitened = factor @ atoms @ factor.T
    flat = whitened.reshape(len(atoms), -1)
    floor = FLOOR * factor @ factor.T

    def evaluate(code: Array) -> tuple[float, Array, Array]:
        values, vectors = np.linalg.eigh((code @ flat).reshape(size, size) + floor)
        values = np.maximum(values, 1e-300)
        logs = np.log(values)
        return logs @ logs / 2 + sparsity * code.sum(), values, vectors

    # A uniform code at the window's own scale starts inside the region where the problem is convex.
    code = np.full(len(atoms), np.exp(-np.linalg.slogdet(whitened.sum(axis=0))[1] / size))
    cost, values, vectors = evaluate(code)
    for _ in range(iterations):
        scaled = vectors / np.sqrt(values)
        jacobian = scaled.T @ whitened @ scaled
        gradient = jacobian.diagonal(axis1=1, axis2=2) @ np.log(values) + sparsity
        rows = jacobian.reshape(len(atoms), -1)
        curvature = rows @ rows.T
        root = np.linalg.cholesky(curvature + 1e-8 * curvature.trace() * np.eye(len(atoms)))
        step = nnls(root.T, root.T @ code - np.linalg.solve(root, gradient), maxiter=30 * len(atoms))[0] - code
        if -gradient @ step < _TOLERANCE:
            break
        for _ in range(_HALVINGS):
            if (attempt := evaluate(code + step))[0] < cost:
                break
            step /= 2
        else:
            break
        code, (cost, values, vectors) = code + step, attempt
    return code, float(2 * (cost - sparsity * code.sum()))
