"""The manifold of symmetric positive definite (SPD) matrices under the affine-invariant metric.

Pure functions over arrays of shape (..., n, n); leading axes broadcast.
Notation follows Barachant, Bonnet, Congedo and Jutten, IEEE TBME 59(4), 2012.
"""

from .matrix_functions import Array, expm, from_spectrum, invsqrtm, logm, powm, roots, sqrtm, symmetrize, whiten
from .means import ConvergenceWarning, arithmetic_mean, riemannian_mean
from .metric import distance, exp_map, geodesic, inner, log_map, norm, squared_distance_to_identity
from .tangent_space import from_tangent_vectors, from_upper, tangent_vectors, upper

__all__ = [
    "Array",
    "ConvergenceWarning",
    "arithmetic_mean",
    "distance",
    "exp_map",
    "expm",
    "from_spectrum",
    "from_tangent_vectors",
    "from_upper",
    "geodesic",
    "inner",
    "invsqrtm",
    "log_map",
    "logm",
    "norm",
    "powm",
    "riemannian_mean",
    "roots",
    "sqrtm",
    "squared_distance_to_identity",
    "symmetrize",
    "tangent_vectors",
    "upper",
    "whiten",
]
