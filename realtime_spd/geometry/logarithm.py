"""The logarithm of one whitened window, by matrix products where they beat a decomposition.

With Z = (A - cI)(A + cI)^-1, log A = log(c) I + 2 atanh(Z). A whitened window's eigenvalues lie near
one, so a fixed polynomial in Z^2 does for atanh. Any other matrix takes the plain formula.
"""

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy.linalg import lapack

from . import Array, logm

SMALLEST_FAST_SIZE = 32
_SPREAD = 32.0  # Eigenvalues within this factor of c, either way, are covered.
_RADIUS_SQUARED = ((_SPREAD - 1) / (_SPREAD + 1)) ** 2


def _coefficients() -> Array:
    """2 atanh(z) / z as a polynomial in t = 2 z^2 / radius^2 - 1, in rows of four terms."""

    def ratio(t: Array) -> Array:
        z = np.sqrt((t + 1) / 2 * _RADIUS_SQUARED)
        return 2 * np.arctanh(z) / z

    series = Chebyshev.interpolate(ratio, 15).convert(kind=Polynomial)
    return series.coef.reshape(4, 4).astype(np.float32)


_COEFFICIENTS = _coefficients()


def window_logarithms(stack: Array) -> Array:
    """`window_logarithm` of each of (bands, n, n)."""
    if len(stack) == 1:
        return window_logarithm(stack[0])[None]
    return logm(stack) if stack.shape[-1] < SMALLEST_FAST_SIZE else np.array([*map(window_logarithm, stack)])


def window_logarithm(whitened: Array) -> Array:
    """log(whitened) for one (n, n) matrix, within 1e-4 of `geometry.logm` in the spectral norm."""
    fast = _by_products(whitened) if len(whitened) >= SMALLEST_FAST_SIZE else None
    return _by_decomposition(whitened) if fast is None else fast


def _by_decomposition(matrix: Array) -> Array:
    values, vectors, failed = lapack.dsyevd(matrix)
    if failed or not values[0] > 0:
        return logm(matrix)
    return (vectors * np.log(values)) @ vectors.T


def _by_products(matrix: Array) -> Array | None:
    size = len(matrix)
    diagonal = slice(None, None, size + 1)
    centre = 0.6 * matrix.trace() / size  # Eigenvalues trail further below their mean than above it.
    shifted = np.multiply(matrix, 1 / centre, dtype=np.float64).astype(np.float32, order="C")
    shifted.ravel()[diagonal] += 1
    factor, failed = lapack.spotrf(shifted.T, lower=1, overwrite_a=1)
    if failed:
        return None
    inverse_factor, _ = lapack.strtri(factor, lower=1, overwrite_c=1)
    z = np.ascontiguousarray((inverse_factor.T * np.float32(-2)) @ inverse_factor)
    z.ravel()[diagonal] += 1

    powers = np.empty((3, size, size), dtype=np.float32)
    t = np.matmul(z, z * np.float32(2 / _RADIUS_SQUARED), out=powers[0])
    # The polynomial holds only if every eigenvalue of t + I is under 2, which Cholesky can tell.
    margin = -t
    margin.ravel()[diagonal] += 2
    if lapack.spotrf(margin.T, lower=1, overwrite_a=1, clean=0)[1]:
        return None
    t.ravel()[diagonal] -= 1
    np.matmul(t, t, out=powers[1])
    np.matmul(powers[1], t, out=powers[2])
    fourth = powers[1] @ powers[1]

    # Paterson-Stockmeyer: four cubics in t, joined by Horner's rule in t^4.
    flat_cubics = _COEFFICIENTS[:, 1:] @ powers.reshape(3, -1)
    flat_cubics[:, diagonal] += _COEFFICIENTS[:, :1]
    *lower_cubics, total = flat_cubics.reshape(4, size, size)
    for cubic in reversed(lower_cubics):
        total = total @ fourth
        total += cubic
    logarithm = (z @ total).astype(np.float64)
    logarithm.ravel()[diagonal] += np.log(centre)
    return logarithm
