import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pyriemann.geometry import base, distance, geodesic, mean, tangentspace
from scipy.stats import ortho_group
from signals import random_spd

from realtime_spd import geometry as g
from realtime_spd.geometry import logarithm

problems = given(seed=st.integers(0, 10_000), size=st.integers(2, 9))


def test_agrees_with_pyriemann():
    rng = np.random.default_rng(0)
    matrices, weights = random_spd(rng, 12, 8), rng.random(12)
    a, b = matrices[:2]
    tangent = g.log_map(a, b)
    pairs = [
        (g.logm(matrices), base.logm(matrices)),
        (g.expm(tangent), base.expm(tangent)),
        (g.sqrtm(matrices), base.sqrtm(matrices)),
        (g.invsqrtm(matrices), base.invsqrtm(matrices)),
        (g.distance(a, b), distance.distance_riemann(a, b)),
        (g.geodesic(a, b, 0.3), geodesic.geodesic_riemann(a, b, 0.3)),
        (tangent, tangentspace.log_map_riemann(a, b, C12=True)),
        (g.exp_map(tangent, b), tangentspace.exp_map_riemann(tangent, b, Cm12=True)),
        (g.tangent_vectors(matrices, b), tangentspace.tangent_space(matrices, b)),
        (g.arithmetic_mean(matrices, weights), mean.mean_euclid(matrices, sample_weight=weights)),
        (
            g.riemannian_mean(matrices, weights),
            mean.mean_riemann(matrices, tol=1e-12, maxiter=500, sample_weight=weights),
        ),
    ]
    for ours, theirs in pairs:
        assert_allclose(ours, theirs, rtol=0, atol=1e-8)


@problems
def test_distance_is_a_metric_invariant_under_congruence_and_inversion(seed, size):
    rng = np.random.default_rng(seed)
    a, b, c, mixing = random_spd(rng, 4, size)
    mixing = mixing @ ortho_group.rvs(size, random_state=seed)
    length = g.distance(a, b)
    assert g.distance(a, a) < 1e-10
    assert_allclose(g.distance(b, a), length)
    assert_allclose(g.distance(np.linalg.inv(a), np.linalg.inv(b)), length)
    assert_allclose(g.distance(mixing @ a @ mixing.T, mixing @ b @ mixing.T), length)
    assert length <= g.distance(a, c) + g.distance(c, b)


@problems
def test_maps_invert_each_other_and_keep_lengths(seed, size):
    a, b, c = random_spd(np.random.default_rng(seed), 3, size)
    tangent, vector = g.log_map(a, b), g.tangent_vectors(a, b)
    assert_allclose(g.exp_map(tangent, b), a, atol=1e-9)
    assert_allclose(g.from_tangent_vectors(vector, b), a, atol=1e-9)
    assert_allclose([g.norm(tangent, b), np.linalg.norm(vector)], g.distance(a, b))
    assert_allclose(g.inner(tangent, g.log_map(c, b), b), vector @ g.tangent_vectors(c, b), atol=1e-9)
    assert_allclose(g.distance(a, g.geodesic(a, b, 0.25)), g.distance(a, b) / 4)


@problems
def test_mean_follows_congruence_and_inversion(seed, size):
    *matrices, mixing = random_spd(np.random.default_rng(seed), 6, size)
    matrices = np.array(matrices)
    centre = g.riemannian_mean(matrices)
    assert g.distance(g.riemannian_mean(mixing @ matrices @ mixing), mixing @ centre @ mixing) < 1e-7
    assert g.distance(g.riemannian_mean(np.linalg.inv(matrices)), np.linalg.inv(centre)) < 1e-7
    assert g.distance(g.riemannian_mean(matrices[:2], [3, 1]), g.geodesic(*matrices[:2], 0.25)) < 1e-7


@pytest.mark.parametrize("decades", [4, 8, 11])
def test_mean_converges_on_badly_conditioned_sets(decades):
    matrices = g.from_spectrum(np.logspace(0, decades, 8)[None], ortho_group.rvs(8, size=10, random_state=1))
    with warnings.catch_warnings(action="error"):
        centre = g.riemannian_mean(matrices)
    assert np.linalg.norm(g.tangent_vectors(matrices, centre).mean(axis=0)) < 1e-9 + 10.0 ** (decades - 14)


def test_mean_says_when_it_has_not_converged():
    with pytest.warns(g.ConvergenceWarning):
        g.riemannian_mean(random_spd(np.random.default_rng(0), 5, 6, spread=2), max_iterations=2)


def test_indefinite_matrices_are_refused():
    with pytest.raises(ValueError, match="positive definite"):
        g.logm(np.diag([1.0, -1.0]))


@given(
    seed=st.integers(0, 999), size=st.sampled_from([8, 32, 64, 128]), reach=st.floats(0.1, 6), level=st.floats(-9, 9)
)
def test_window_logarithm_matches_the_plain_formula(seed, size, reach, level):
    values = np.exp(level + np.random.default_rng(seed).uniform(-reach, reach, size))
    matrix = g.from_spectrum(values, ortho_group.rvs(size, random_state=seed))
    for order, tolerance in ((4, 1e-4), (3, 2e-3)):
        assert (
            np.linalg.norm(logarithm.WindowLogarithm(size, order, 20)(matrix[None])[0] - g.logm(matrix), 2) < tolerance
        )


def test_a_usual_window_needs_no_decomposition(monkeypatch):
    samples = np.random.default_rng(0).normal(size=(200, 64))
    monkeypatch.setattr(logarithm, "exact_logarithm", None)
    assert_allclose(
        logarithm.WindowLogarithm(64, 4, 20)(np.cov(samples.T)[None])[0], g.logm(np.cov(samples.T)), atol=1e-4
    )
