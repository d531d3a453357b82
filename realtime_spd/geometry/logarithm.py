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
_MINUS_TWO, _TO_INTERVAL = np.float32(-2), np.float32(2 / _RADIUS_SQUARED)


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
        rows = series.coef.reshape(order, order).astype(np.float32)
        self._constants, self._coefficients = rows[:, :1], np.ascontiguousarray(rows[:, 1:])
        self._shifted, self._z, self._margin = np.empty((3, size, size), np.float32)
        self._powers, self._parts = (np.empty((count, size, size), np.float32) for count in (order - 1, order))
        self._each_power, self._each_part = list(self._powers), list(self._parts)
        self._flat_powers, self._flat_parts = (each.reshape(len(each), -1) for each in (self._powers, self._parts))
        self._diagonal = diagonal = slice(None, None, size + 1)
        matrices = (self._shifted, self._z, self._margin, self._powers[0])
        self._diagonals = [*(each.reshape(-1)[diagonal] for each in matrices), self._flat_parts[:, diagonal]]

    def __call__(self, stack: Array) -> Array:
        """The logarithm of each of (bands, n, n)."""
        logarithms = np.empty(stack.shape)
        for band in range(len(stack)):
            if not (self._by_products_first and self._by_products(stack[band], logarithms[band])):
                exact_logarithm(stack[band], logarithms[band])
        return logarithms

    def _by_products(self, matrix: Array, logarithm: Array) -> bool:
        z, powers, parts = self._z, self._each_power, self._each_part
        of_shifted, of_z, of_margin, of_t, of_parts = self._diagonals
        centre = _CENTRE_SHARE * math.fsum(matrix.diagonal().tolist()) / len(matrix)
        np.multiply(matrix, 1 / centre, out=self._shifted, casting="same_kind")
        of_shifted += 1
        factor, failed = lapack.spotrf(self._shifted.T, lower=1, overwrite_a=1)
        if failed:
            return False
        inverse_factor, _ = lapack.strtri(factor, lower=1, overwrite_c=1)
        (inverse_factor.T * _MINUS_TWO).dot(inverse_factor, out=z)
        of_z += 1
        t = z.dot(z * _TO_INTERVAL, out=powers[0])
        # The polynomial holds only if every eigenvalue of t + I is under 2, which Cholesky can tell.
        np.negative(t, out=self._margin)
        of_margin += 2
        if lapack.spotrf(self._margin.T, lower=1, overwrite_a=1, clean=0)[1]:
            return False
        of_t -= 1
        for index in range(1, len(powers)):
            powers[index - 1].dot(t, out=powers[index])
        highest = powers[1].dot(powers[len(powers) - 2])

        # Paterson-Stockmeyer: short polynomials in t, joined by Horner's rule in its highest power.
        self._coefficients.dot(self._flat_powers, out=self._flat_parts)
        of_parts += self._constants
        total = parts[-1]
        for part in parts[-2::-1]:
            total = total.dot(highest)
            total += part
        logarithm[:] = z.dot(total)
        logarithm.reshape(-1)[self._diagonal] += math.log(centre)
        return True


def exact_logarithm(matrix: Array, out: Array | None = None) -> Array:
    """`logm` for one matrix, without the overhead of NumPy's stacks."""
    values, vectors, failed = lapack.dsyevd(matrix)
    if failed or not values[0] > 0:
        return np.positive(logm(matrix), out=out)
    return (vectors * np.log(values)).dot(vectors.T, out=out)
