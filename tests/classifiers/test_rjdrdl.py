import msgspec
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles
from scipy.optimize import minimize
from scipy.stats import ortho_group
from signals import labelled_matrices, random_spd
from sklearn.pipeline import make_pipeline

from realtime_spd import MDRM, RJDRDL
from realtime_spd.classifiers.rjdrdl.coding import code_window
from realtime_spd.classifiers.rjdrdl.graph import signed_graph
from realtime_spd.classifiers.rjdrdl.objective import Objective, inverse_factors, reconstruct
from realtime_spd.geometry import distance, expm, symmetrize
from realtime_spd.interface.settings import RJDRDLSettings

WEIGHTS = ["cross", "code_graph", "projection_graph", "sparsity", "ridge", "atom"]


def problem(**weights):
    rng = np.random.default_rng(0)
    matrices, labels = labelled_matrices(rng, count=6, size=7)
    graph = signed_graph(matrices, labels, np.arange(18), 3, 2)
    settings = RJDRDLSettings(**{f"{name}_weight": weights.get(name, 0.0) for name in WEIGHTS})
    point = ortho_group.rvs(7, random_state=0)[:, :3], random_spd(rng, 6, 3), rng.uniform(0.1, 1, (18, 6))
    return Objective(matrices, labels, graph, settings), point, labels, graph


@pytest.mark.parametrize("term", [None, *WEIGHTS])
def test_every_gradient_matches_finite_differences(term):
    objective, point, *_ = problem(**({term: 0.7} if term else {}))
    by_codes = objective.of_codes(inverse_factors(objective.reduce(point[0])), *point[1:])[1]
    for block, gradient in enumerate([*objective.of_dictionary(*point)[1:], by_codes]):
        direction = np.random.default_rng(block).normal(size=gradient.shape)
        direction = symmetrize(direction) if block == 1 else direction
        up, down = (
            objective.total(*(part + step * direction if index == block else part for index, part in enumerate(point)))
            for step in (1e-6, -1e-6)
        )
        assert (up - down) / 2e-6 == pytest.approx(np.vdot(gradient, direction), rel=1e-6)


def test_objective_equals_its_definition_written_as_loops():
    weights = dict(zip(WEIGHTS, [0.2, 0.3, 0.5, 0.7, 1.1, 1.3], strict=True))
    objective, (projection, atoms, codes), labels, graph = problem(**weights)
    reduced, classes = objective.reduce(projection), np.repeat([0, 1, 2], 2)
    total = 0.7 * codes.sum() + 1.1 * (codes**2).sum() + 1.3 * (distance(atoms, np.eye(3)) ** 2).sum() / 2
    for n, (matrix, code, label) in enumerate(zip(reduced, codes, labels, strict=True)):
        total += sum(distance(matrix, reconstruct(part, atoms)) ** 2 / 2 for part in (code, code * (classes == label)))
        total += 0.2 * sum((np.tensordot(code * (classes == k), atoms, 1) ** 2).sum() for k in {0, 1, 2} - {label})
        total += graph[n] @ (0.3 * ((codes - code) ** 2).sum(axis=1) + 0.5 * distance(reduced, matrix) ** 2) / 2
    assert objective.total(projection, atoms, codes) == pytest.approx(total)


def test_objective_is_bounded_below_along_the_ray_that_the_signed_graph_rewards():
    objective, (projection, atoms, codes), labels, _ = problem(code_graph=1.0)
    for scale in (10, 1e2, 1e4):
        codes[labels == 0] = [scale, 0, 0, 0, 0, 0]
        assert objective.total(projection, atoms, codes) > 0


def test_windows_of_one_trial_are_not_neighbours():
    matrices, labels = labelled_matrices(np.random.default_rng(0), classes=2, count=8)
    trials = np.arange(16) // 4 * 2 + labels
    assert not signed_graph(matrices, labels, trials, 15, 10)[trials[:, None] == trials].any()


def test_coding_reaches_what_a_general_solver_does():
    window, *atoms = random_spd(np.random.default_rng(3), 7, 4)
    atoms = np.array(atoms)

    def cost(code):
        return distance(window, reconstruct(code, atoms)) ** 2 / 2 + 0.1 * code.sum()

    code, squared_distance = code_window(inverse_factors(window), atoms, 0.1, 15)
    assert (code >= 0).all()
    assert squared_distance / 2 + 0.1 * code.sum() == pytest.approx(cost(code))
    assert cost(code) < minimize(cost, np.full(6, 0.2), bounds=[(0, None)] * 6).fun + 1e-3


def planted(seed):
    """Two modes a class in 3 of 10 dimensions. Opposite modes put both class means at the identity."""
    rng = np.random.default_rng(seed)
    basis = ortho_group.rvs(10, random_state=7)
    modes = np.array([np.diag([1.0, -1, 0]), [[0, 0, 1.0], [0, 0, 0], [1.0, 0, 0]]])
    labels = np.tile([0, 1], 50)
    logs = symmetrize(rng.normal(0, 0.1, (100, 10, 10)))
    logs[:, :3, :3] += np.tile([1, 1, -1, -1], 25)[:, None, None] * modes[labels]
    return symmetrize(basis @ expm(logs) @ basis.T), labels, basis[:, :3]


@pytest.fixture(scope="module")
def fitted():
    return RJDRDL(dimension=3, alternations=8).fit(*planted(0)[:2])


def test_objective_never_rises_and_constraints_hold(fitted):
    assert len(fitted.objective_history_) > 2
    assert (np.diff(fitted.objective_history_) <= 0).all()
    assert_allclose(fitted.projection_.T @ fitted.projection_, np.eye(3), atol=1e-10)
    assert np.linalg.eigvalsh(fitted.atoms_).min() > 1e-3


@pytest.mark.parametrize("rule", ["per_class", "joint"])
def test_recovers_a_planted_subspace_and_beats_mdrm(fitted, rule):
    matrices, labels, subspace = planted(1)
    assert np.degrees(subspace_angles(fitted.filters_, subspace)).max() < 15
    assert fitted.set_params(rule=rule).score(matrices, labels) > 0.95
    assert MDRM().fit(*planted(0)[:2]).score(matrices, labels) < 0.7


def test_empty_class_blocks_give_finite_probabilities(fitted):
    matrices, labels, _ = planted(1)
    factors = inverse_factors(fitted.transform(matrices))
    codes = np.array([code_window(factor, fitted.atoms_, 0.01, 15)[0] for factor in factors])
    empty = ~codes.reshape(-1, 2, 2).any(axis=2).all(axis=1)
    probabilities = fitted.set_params(rule="joint").predict_proba(matrices[empty])
    assert (probabilities > 1e-12).all()
    assert (probabilities.argmax(axis=1) == labels[empty]).all()


def test_is_seeded_and_feeds_other_decoders():
    matrices, labels = labelled_matrices(np.random.default_rng(0), count=12)
    first, second = (make_pipeline(RJDRDL(dimension=4, alternations=1), MDRM()).fit(matrices, labels) for _ in "12")
    assert first[0].transform(matrices).shape == (36, 4, 4)
    assert (first.predict_proba(matrices) == second.predict_proba(matrices)).all()
    assert first.score(matrices, labels) > 0.9


def test_arguments_are_the_documented_settings():
    assert RJDRDL().get_params() == msgspec.structs.asdict(RJDRDLSettings())
