"""The objective and its Euclidean gradients.

Shapes: matrices X (N, m, m), projection U (m, d), atoms D (H, d, d) in class order, codes A (N, H).
"""

import numpy as np

from ...geometry import Array, from_spectrum, symmetrize
from ...interface.settings import RJDRDLSettings

# Added to every reconstruction, so that an all-zero code has a finite cost and gradient.
FLOOR = 1e-6


def inverse_factors(matrices: Array) -> Array:
    """F with F Y F' = I."""
    return np.linalg.inv(np.linalg.cholesky(matrices))


def mismatch(factors: Array, others: Array) -> tuple[Array, Array, Array]:
    """f = d^2(Y, S) / 2 for each pair, df/dS and df/dY, given the inverse factors of Y."""
    values, rotations = np.linalg.eigh(factors @ others @ factors.mT)
    if not (values > 0).all():
        raise np.linalg.LinAlgError("not positive definite")
    vectors = factors.mT @ rotations
    logs = np.log(values)
    return (logs**2).sum(axis=-1) / 2, from_spectrum(logs / values, vectors), from_spectrum(-logs, vectors)


def reconstruct(codes: Array, atoms: Array) -> Array:
    return np.tensordot(codes, atoms, axes=1) + FLOOR * np.eye(atoms.shape[-1])


class Objective:
    """J_d + graph terms + regularisers, as a function of the codes or of the projection and atoms."""

    def __init__(self, matrices: Array, labels: Array, graph: Array, weights: RJDRDLSettings) -> None:
        self.matrices = matrices
        self.weights = weights
        atom_classes = np.repeat(np.arange(labels.max() + 1), weights.atoms_per_class)
        self.own = labels[:, None] == atom_classes
        self._same_class = atom_classes[:, None] == atom_classes
        self._laplacian = np.diag(graph.sum(axis=1)) - graph
        self._edges = np.nonzero(np.triu(graph, 1))
        self._edge_weights = 2 * graph[self._edges]  # The sum runs over both orders of each pair.
        # Negative edges make the graph term on codes unbounded below unless the ridge outweighs them.
        self.ridge = max(weights.ridge_weight, -weights.code_graph_weight * np.linalg.eigvalsh(self._laplacian)[0])

    def reduce(self, projection: Array) -> Array:
        return symmetrize(projection.T @ self.matrices @ projection)

    def total(self, projection: Array, atoms: Array, codes: Array) -> float:
        return self.of_dictionary(projection, atoms, codes)[0] + self._code_penalties(codes)[0]

    def of_codes(self, factors: Array, atoms: Array, codes: Array) -> tuple[float, Array]:
        """The terms that depend on the codes, and their gradient. `factors` are those of the reduced matrices."""
        cost, by_codes, _, _ = self._reconstruction(factors, atoms, codes)
        penalty, by_penalty = self._code_penalties(codes)
        return cost + penalty, by_codes + by_penalty

    def of_dictionary(self, projection: Array, atoms: Array, codes: Array) -> tuple[float, Array, Array]:
        """The terms that depend on the projection or the atoms, and the gradient for each."""
        reduced = self.reduce(projection)
        factors = inverse_factors(reduced)
        cost, _, by_atoms, by_reduced = self._reconstruction(factors, atoms, codes)

        first, second = self._edges
        if self.weights.projection_graph_weight and len(first):
            edge_costs, by_second, by_first = mismatch(factors[first], reduced[second])
            weights = self.weights.projection_graph_weight * self._edge_weights
            cost += weights @ edge_costs
            np.add.at(by_reduced, first, weights[:, None, None] * by_first)
            np.add.at(by_reduced, second, weights[:, None, None] * by_second)

        # Distance to the identity fixes the atoms' scale and, unlike their trace, keeps them well conditioned.
        atom_costs, by_atom_costs, _ = mismatch(np.eye(atoms.shape[-1]), atoms)
        cost += self.weights.atom_weight * atom_costs.sum()
        by_projection = 2 * (self.matrices @ projection @ by_reduced).sum(axis=0)
        return float(cost), by_projection, by_atoms + self.weights.atom_weight * by_atom_costs

    def _reconstruction(self, factors: Array, atoms: Array, codes: Array) -> tuple[float, Array, Array, Array]:
        """J_d, and its gradients for the codes, the atoms and the reduced matrices."""
        flat_atoms = atoms.reshape(len(atoms), -1)
        own_codes, foreign_codes = codes * self.own, codes * ~self.own
        whole_costs, by_whole, whole_by_reduced = mismatch(factors, reconstruct(codes, atoms))
        own_costs, by_own, own_by_reduced = mismatch(factors, reconstruct(own_codes, atoms))
        by_whole, by_own = by_whole.reshape(len(codes), -1), by_own.reshape(len(codes), -1)
        # The cross term, the squared norm of each foreign class's part, is a quadratic form in the codes.
        cross = self.weights.cross_weight
        pull = foreign_codes @ (flat_atoms @ flat_atoms.T * self._same_class)
        cost = whole_costs.sum() + own_costs.sum() + cross * np.vdot(pull, foreign_codes)
        by_codes = by_whole @ flat_atoms.T + (by_own @ flat_atoms.T) * self.own + 2 * cross * pull
        by_atoms = codes.T @ by_whole + own_codes.T @ by_own
        by_atoms += 2 * cross * (foreign_codes.T @ foreign_codes * self._same_class) @ flat_atoms
        return float(cost), by_codes, by_atoms.reshape(atoms.shape), whole_by_reduced + own_by_reduced

    def _code_penalties(self, codes: Array) -> tuple[float, Array]:
        """J_a, R_s and R_r."""
        half_gradient = self.weights.code_graph_weight * (self._laplacian @ codes) + self.ridge * codes
        cost = np.vdot(half_gradient, codes) + self.weights.sparsity_weight * codes.sum()
        return float(cost), 2 * half_gradient + self.weights.sparsity_weight
