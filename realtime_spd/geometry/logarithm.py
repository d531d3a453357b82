"""The logarithm of whitened windows, by matrix products where they beat a decomposition.

With Z = (A - cI)(A + cI)^-1, log A = log(c) I + 2 atanh(Z). A whitened window's eigenvalues lie near
one, so a fixed polynomial in Z^2 does for atanh. Any other matrix takes the plain formula.
"""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy.linalg import lapack

from .matrix_functions import Array, logm

_SPREAD = 32.0  # Eigenvalues within this factor of c, either way, are covered.
_RADIUS_SQUARED = ((_SPREAD - 1) / (_SPREAD + 1)) ** 2
_CENTRE_SHARE = 0.6  # Eigenvalues trail further below their mean than above it.
_LARGEST_CENTRE = 1e15  # Single precision holds no matrix that is much larger, or smaller.


def _ratio(t: Array) -> Array:
    """2 atanh(z) / z, with t = 2 z^2 / radius^2 - 1."""
    z = np.sqrt((t + 1) / 2 * _RADIUS_SQUARED)
    return 2 * np.arctanh(z) / z


class WindowLogarithm:
    """For matrices of one size, by products from the size `products_from` up.

    The polynomial has `order` squared terms. In the spectral norm, order 4 is within 1e-4 of `geometry.logm`,
    and order 3 within 2e-3, far under a window's own noise.
    """

    def __init__(self, size: int, order: int, products_from: int) -> None:
        self._by_products_first = size >= products_from
        series = Chebyshev.interpolate(_ratio, order**2 - 1).convert(kind=Polynomial)
        coefficients = series.coef.astype(np.float32)
        coefficients[1::2] *= -1  # The matrix that is at hand is -t.
        self._coefficients = coefficients.reshape(order, order)
        self._shifted, self._z, self._margin = np.empty((3, size, size), np.float32)
        powers, parts = np.empty((2, order, size, size), np.float32)
        powers[0] = np.eye(size)
        self._powers, self._parts = list(powers), list(parts)
        self._flat_powers, self._flat_parts = powers.reshape(order, -1), parts.reshape(order, -1)
        matrices = (self._shifted, self._z, powers[1], self._margin)
        self._diagonals = [each.reshape(-1)[:: size + 1] for each in matrices]

    def __call__(self, stack: Array) -> Array:
        """The logarithm of each of (bands, n, n)."""
        logarithms = np.empty(stack.shape)
        for band in range(len(stack)):
            if not (self._by_products_first and self._by_products(stack[band], logarithms[band])):
                exact_logarithm(stack[band], logarithms[band])
        return logarithms

    def _by_products(self, matrix: Array, logarithm: Array) -> bool:
        shifted, z, margin, powers, parts = self._shifted, self._z, self._margin, self._powers, self._parts
        of_shifted, of_z, of_minus_t, of_margin = self._diagonals
        centre = _CENTRE_SHARE * math.fsum(matrix.diagonal().tolist()) / len(matrix)
        if not 1 / _LARGEST_CENTRE < centre < _LARGEST_CENTRE:
            return False
        shifted[:] = matrix
        of_shifted += centre
        factor, failed = lapack.spotrf(shifted.T, 1, 1, 1)  # Lower, with the rest zeroed, and in place.
        if failed:
            return False
        inverse_factor, _ = lapack.strtri(factor, lower=1, overwrite_c=1)
        (inverse_factor.T * (-2 * centre)).dot(inverse_factor, z)
        of_z += 1.0
        minus_t = z.dot(z * (-2 / _RADIUS_SQUARED), powers[1])
        of_minus_t += 1.0
        # The polynomial holds only if every eigenvalue of t is under 1, which Cholesky can tell.
        margin[:] = minus_t
        of_margin += 1.0
        if lapack.spotrf(margin.T, 1, 0, 1)[1]:
            return False
        for index in range(2, len(powers)):
            powers[index - 1].dot(minus_t, powers[index])
        highest = powers[-1].dot(minus_t)

        # Paterson-Stockmeyer: short polynomials, joined by Horner's rule in the highest power.
        self._coefficients.dot(self._flat_powers, self._flat_parts)
        total = parts[-1]
        for part in parts[-2::-1]:
            total = total.dot(highest)
            total += part
        z.dot(total, shifted)
        of_shifted += math.log(centre)
        logarithm[:] = shifted
        return True


def exact_logarithm(matrix: Array, out: Array | None = None) -> Array:
    """`logm` for one matrix, without the overhead of NumPy's stacks."""
    values, vectors, failed = lapack.dsyevd(matrix)
    if failed or not values[0] > 0:
        return np.positive(logm(matrix), out=out)
    return (vectors * np.log(values)).dot(vectors.T, out=out)
