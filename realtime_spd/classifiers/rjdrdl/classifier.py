"""R-JDRDL as a classifier and transformer."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin

from ...geometry import Array, invsqrtm, riemannian_mean, squared_distance_to_identity, symmetrize
from ...interface.settings import RJDRDLSettings, override
from ..base import Classifier
from ..mdrm import class_means
from .coding import code_window
from .graph import signed_graph
from .objective import Objective, inverse_factors, reconstruct
from .solver import solve

_DEFAULT = RJDRDLSettings()
_WINDOWS_PER_TRIAL = 2
# An empty class block has an arbitrary, huge residual: count it as exp(2) off in every direction.
_WORST_SQUARED_LOG = 4.0


class RJDRDL(TransformerMixin, Classifier):
    """Learns a projection to `dimension` channels together with a dictionary of SPD atoms for each class.

    docs/settings.md explains the arguments and docs/methods.md the objective. After `fit`,
    `projection_` is orthonormal and applies to matrices whitened by `whitener_`, `atoms_` holds the
    dictionaries in class order, and `objective_history_` the objective after each alternation.

    >>> import numpy as np
    >>> X = np.array([np.diag([power, 1 / power, 1]) for power in (1.8, 2.0, 2.3, 0.4, 0.5, 0.6)])
    >>> RJDRDL(dimension=2).fit(X, ["left"] * 3 + ["right"] * 3).predict([np.diag([2.1, 0.5, 1])]).tolist()
    ['left']
    """

    stored = ("whitener_", "projection_", "atoms_", "mean_codes_", "centroids_", "objective_history_")
    banks = False
    folds = 3

    def __init__(
        self,
        dimension: int = _DEFAULT.dimension,
        atoms_per_class: int = _DEFAULT.atoms_per_class,
        cross_weight: float = _DEFAULT.cross_weight,
        code_graph_weight: float = _DEFAULT.code_graph_weight,
        projection_graph_weight: float = _DEFAULT.projection_graph_weight,
        sparsity_weight: float = _DEFAULT.sparsity_weight,
        ridge_weight: float = _DEFAULT.ridge_weight,
        atom_weight: float = _DEFAULT.atom_weight,
        mean_code_weight: float = _DEFAULT.mean_code_weight,
        within_neighbours: int = _DEFAULT.within_neighbours,
        between_neighbours: int = _DEFAULT.between_neighbours,
        rule: str = _DEFAULT.rule,
        alternations: int = _DEFAULT.alternations,
        coding_iterations: int = _DEFAULT.coding_iterations,
        seed: int = _DEFAULT.seed,
    ) -> None:
        self.dimension = dimension
        self.atoms_per_class = atoms_per_class
        self.cross_weight = cross_weight
        self.code_graph_weight = code_graph_weight
        self.projection_graph_weight = projection_graph_weight
        self.sparsity_weight = sparsity_weight
        self.ridge_weight = ridge_weight
        self.atom_weight = atom_weight
        self.mean_code_weight = mean_code_weight
        self.within_neighbours = within_neighbours
        self.between_neighbours = between_neighbours
        self.rule = rule
        self.alternations = alternations
        self.coding_iterations = coding_iterations
        self.seed = seed

    @property
    def adapts(self) -> bool:
        return False

    def _fit(self, matrices: Array, labels: Array, trials: Array | None, weights: Array | None) -> None:
        arguments = {name: np.asarray(value).item() for name, value in self.get_params().items()}
        settings = override(_DEFAULT, arguments)
        self.centroids_ = class_means(matrices, labels, weights)
        # Two terms are not affine-invariant, so their weights mean something only on recentered matrices.
        self.whitener_ = invsqrtm(riemannian_mean(matrices, weights, tolerance=1e-8))
        trials = np.arange(len(labels)) if trials is None else trials
        kept = _thinned(labels, trials)
        if weights is not None:
            kept = kept[_in_proportion(labels[kept], weights[kept])]
        matrices, labels = self.whitener_ @ matrices[kept] @ self.whitener_, labels[kept]
        graph = signed_graph(matrices, labels, trials[kept], self.within_neighbours, self.between_neighbours)
        solution = solve(Objective(matrices, labels, graph, settings), labels, min(self.dimension, len(self.whitener_)))
        self.projection_, self.atoms_ = np.ascontiguousarray(solution.projection), solution.atoms
        self.mean_codes_ = np.array([solution.codes[labels == k].mean(axis=0) for k in range(labels.max() + 1)])
        self.objective_history_ = solution.history

    def _prepare(self) -> None:
        self.filters_ = self.whitener_ @ self.projection_
        self._dictionaries = self.atoms_.reshape(len(self.mean_codes_), -1, *self.atoms_.shape[1:])

    def transform(self, X: ArrayLike) -> Array:
        """The reduced matrices, (count, dimension, dimension)."""
        return self._reduce(self.matching(X))

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        step: float | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        raise NotImplementedError("R-JDRDL cannot adapt its atoms; fit it again instead.")

    def _reduce(self, matrices: Array) -> Array:
        return symmetrize(self.filters_.T @ matrices @ self.filters_)

    def scores(self, matrices: Array) -> Array:
        residuals = self._joint_residuals if self.rule == "joint" else self._per_class_residuals
        return -np.array([residuals(factor) for factor in inverse_factors(self._reduce(matrices))])

    def _joint_residuals(self, factor: Array) -> Array:
        """The published rule: one code over all atoms, judged block by block."""
        code, _ = code_window(factor, self.atoms_, self.sparsity_weight, self.coding_iterations)
        blocks = zip(code.reshape(len(self._dictionaries), -1), self._dictionaries, strict=True)
        parts = np.array([reconstruct(block, atoms) for block, atoms in blocks])
        residuals = squared_distance_to_identity(factor @ parts @ factor.T)
        residuals = np.minimum(residuals, residuals.min() + _WORST_SQUARED_LOG * len(factor))
        return residuals + self.mean_code_weight * ((code - self.mean_codes_) ** 2).sum(axis=1)

    def _per_class_residuals(self, factor: Array) -> Array:
        """Code with each class's atoms alone, so that a residual does not depend on the block's share."""
        residuals = np.empty(len(self._dictionaries))
        for label, atoms in enumerate(self._dictionaries):
            code, squared_distance = code_window(factor, atoms, self.sparsity_weight, self.coding_iterations)
            usual = self.mean_codes_[label].reshape(len(self._dictionaries), -1)[label]
            residuals[label] = squared_distance + self.mean_code_weight * ((code - usual) ** 2).sum()
        return residuals


def _thinned(labels: Array, trials: Array) -> Array:
    """The first and last windows of each trial: those between overlap them and only add cost."""
    kept = set()
    for trial, label in set(zip(trials.tolist(), labels.tolist(), strict=True)):
        members = np.flatnonzero((trials == trial) & (labels == label))
        kept.update(members[np.linspace(0, len(members) - 1, _WINDOWS_PER_TRIAL).astype(int)].tolist())
    return np.array(sorted(kept))


def _in_proportion(labels: Array, weights: Array) -> Array:
    """The objective has no weights, so each class's matrices are drawn again, evenly by their weight."""
    drawn = np.arange(len(labels))
    for label in np.unique(labels):
        own = np.flatnonzero(labels == label)
        drawn[own] = own[
            np.searchsorted(np.cumsum(weights[own]) / weights[own].sum(), (np.arange(len(own)) + 0.5) / len(own))
        ]
    return drawn
