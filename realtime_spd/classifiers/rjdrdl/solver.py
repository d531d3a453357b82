"""Alternating minimisation: conjugate gradient for the projection and atoms, L-BFGS-B for the codes."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, minimize
from sklearn.cluster import KMeans

from ...geometry import Array, expm, logm, symmetrize, upper
from .objective import Objective, inverse_factors

log = logging.getLogger(__name__)

_DICTIONARY_ITERATIONS = 8
_CODE_ITERATIONS = 30
_RELATIVE_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Solution:
    """`history` holds the objective at the start and after each alternation."""

    projection: Array
    atoms: Array
    codes: Array
    history: Array


def solve(objective: Objective, labels: Array, dimension: int) -> Solution:
    settings = objective.weights
    projection = _initial_projection(objective.matrices, labels, dimension)
    atoms = _initial_atoms(objective.reduce(projection), labels, settings.atoms_per_class, settings.seed)
    codes = objective.own / settings.atoms_per_class
    history = [objective.total(projection, atoms, codes)]
    for alternation in range(settings.alternations):
        codes = _improve_codes(objective, projection, atoms, codes)
        projection, atoms = _improve_dictionary(objective, projection, atoms, codes)
        history.append(objective.total(projection, atoms, codes))
        log.info("R-JDRDL alternation %d of %d: objective %.6g", alternation + 1, settings.alternations, history[-1])
        if history[-2] - history[-1] < _RELATIVE_TOLERANCE * abs(history[-1]):
            break
    return Solution(projection, atoms, codes, np.array(history))


def _initial_projection(matrices: Array, labels: Array, dimension: int) -> Array:
    """The directions in which the classes' mean logarithms differ most."""
    logs = logm(matrices)
    means = np.array([logs[labels == k].mean(axis=0) for k in range(labels.max() + 1)])
    contrasts = means - means.mean(axis=0)
    return np.linalg.eigh((contrasts @ contrasts).sum(axis=0))[1][:, ::-1][:, :dimension].copy()


def _initial_atoms(reduced: Array, labels: Array, per_class: int, seed: int) -> Array:
    """The means of clusters within each class."""
    atoms = []
    for label in range(labels.max() + 1):
        logs = logm(reduced[labels == label])
        count = min(per_class, len(np.unique(logs, axis=0)))
        clusters = KMeans(count, n_init=3, random_state=seed).fit_predict(upper(logs))
        atoms += [expm(logs[clusters == atom % count].mean(axis=0)) for atom in range(per_class)]
    return symmetrize(np.array(atoms))


def minimize_non_negative(cost: Callable[[Array], tuple[float, Array]], start: Array, iterations: int) -> Array:
    """Bounded by iterations and never by time, so the result is reproducible."""

    def flat_cost(flat: Array) -> tuple[float, Array]:
        value, gradient = cost(flat.reshape(start.shape))
        return value, gradient.ravel()

    options = {"maxiter": iterations, "maxfun": 2 * iterations, "ftol": 1e-6}
    result = minimize(flat_cost, start.ravel(), jac=True, method="L-BFGS-B", bounds=Bounds(0, np.inf), options=options)
    return result.x.reshape(start.shape)


def _improve_codes(objective: Objective, projection: Array, atoms: Array, codes: Array) -> Array:
    factors = inverse_factors(objective.reduce(projection))
    return minimize_non_negative(lambda trial: objective.of_codes(factors, atoms, trial), codes, _CODE_ITERATIONS)


def _improve_dictionary(objective: Objective, projection: Array, atoms: Array, codes: Array) -> tuple[Array, Array]:
    import pymanopt  # Only fitting needs it.
    from pymanopt.manifolds import Product, Stiefel, SymmetricPositiveDefinite

    manifold = Product([Stiefel(*projection.shape), SymmetricPositiveDefinite(atoms.shape[-1], k=len(atoms))])
    latest: dict[bytes, tuple[float, Array, Array]] = {}

    def evaluate(u: Array, d: Array) -> tuple[float, Array, Array]:
        key = u.tobytes() + d.tobytes()
        if key not in latest:
            latest.clear()
            try:
                latest[key] = objective.of_dictionary(u, d, codes)
            except np.linalg.LinAlgError:
                # The line search backs off from infinity, but would accept NaN.
                latest[key] = (np.inf, np.zeros_like(u), np.zeros_like(d))
        return latest[key]

    @pymanopt.function.numpy(manifold)
    def cost(u: Array, d: Array) -> float:
        return evaluate(u, d)[0]

    @pymanopt.function.numpy(manifold)
    def gradient(u: Array, d: Array) -> tuple[Array, Array]:
        return evaluate(u, d)[1:]

    optimizer = pymanopt.optimizers.ConjugateGradient(
        beta_rule="PolakRibiere", max_iterations=_DICTIONARY_ITERATIONS, max_time=np.inf, verbosity=0
    )
    problem = pymanopt.Problem(manifold, cost, euclidean_gradient=gradient)
    new_projection, new_atoms = optimizer.run(problem, initial_point=[projection, atoms]).point
    return new_projection, symmetrize(new_atoms)
