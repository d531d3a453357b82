"""The contract that every decoder keeps."""

from copy import deepcopy

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from signals import labelled_matrices
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from realtime_spd import MDRM, RJDRDL, TSLDA, Adaptive, FgMDRM
from realtime_spd.classifiers import BUILT_IN
from realtime_spd.geometry import distance, geodesic, logm, riemannian_mean, tangent_vectors

SMALL = {"rjdrdl": {"dimension": 4, "alternations": 2, "within_neighbours": 4, "between_neighbours": 3}}
TRAIN, TEST = (labelled_matrices(np.random.default_rng(seed)) for seed in (1, 2))


@pytest.fixture(params=BUILT_IN)
def decoder(request):
    return BUILT_IN[request.param](**SMALL.get(request.param, {}))


def test_learns_named_classes_and_leaves_its_input_alone(decoder):
    names, before = np.array(["left", "feet", "right"]), TRAIN[0].copy()
    decoder.fit(TRAIN[0], names[TRAIN[1]])
    probabilities = decoder.predict_proba(TEST[0])
    assert decoder.score(TEST[0], names[TEST[1]]) > 0.9
    assert_allclose(probabilities.sum(axis=1), 1)
    assert (decoder.classes_[probabilities.argmax(axis=1)] == decoder.predict(TEST[0])).all()
    assert (TRAIN[0] == before).all()


def test_single_window_path_equals_the_batch_one(decoder):
    if "centered" in decoder.get_params():
        decoder.set_params(centered=True)
    decoder.fit(*TRAIN, groups=np.arange(len(TRAIN[1])))
    single = np.array([decoder.window_scores(matrix, logm(matrix)) for matrix in TEST[0][:10]])
    assert_allclose(softmax(single / decoder.temperature_, axis=1), decoder.predict_proba(TEST[0][:10]), atol=1e-9)


def test_survives_being_stored_as_arrays(decoder):
    decoder.fit(*TRAIN)
    restored = clone(decoder).restore(decoder.to_arrays())
    assert (restored.predict_proba(TEST[0]) == decoder.predict_proba(TEST[0])).all()


def test_units_do_not_matter(decoder):
    in_volts = clone(decoder).fit(TRAIN[0] * 1e-12, TRAIN[1]).predict(TEST[0] * 1e-12)
    assert (in_volts == decoder.fit(*TRAIN).predict(TEST[0])).all()


def test_works_in_scikit_learn(decoder):
    assert cross_val_score(decoder, *TRAIN, cv=2).min() > 0.8


def test_bad_input_is_refused(decoder):
    with pytest.raises(NotFittedError):
        decoder.predict(TEST[0])
    for matrices, labels, message in [
        (TRAIN[0][0], TRAIN[1], "shape"),
        (TRAIN[0] * np.nan, TRAIN[1], "NaN"),
        (-TRAIN[0], TRAIN[1], "positive definite"),
        (TRAIN[0], TRAIN[1] * 0, "two or more"),
    ]:
        with pytest.raises(ValueError, match=message):
            decoder.fit(matrices, labels)


def test_partial_fit_follows_swapped_classes_or_says_that_it_cannot(decoder):
    decoder.fit(*TRAIN)
    swapped = np.array([1, 0, 2])[TEST[1]]
    if not decoder.adapts:
        with pytest.raises(NotImplementedError, match="cannot adapt"):
            decoder.partial_fit(TEST[0], swapped)
        return
    assert decoder.partial_fit(TEST[0], swapped, step=0.2).score(TEST[0], swapped) > 0.9


def test_mdrm_moves_only_the_cued_centroid_along_the_geodesic():
    decoder = MDRM(step=0.1).fit(*TRAIN)
    before = decoder.centroids_.copy()
    decoder.partial_fit(TEST[0][:1], [2])
    assert distance(decoder.centroids_, [*before[:2], geodesic(before[2], TEST[0][0], 0.1)]).max() < 1e-10


@pytest.mark.parametrize("count", [30, 4])
def test_tslda_is_lda_in_the_tangent_space_at_the_mean(count):
    matrices, labels = labelled_matrices(np.random.default_rng(1), count=count, noise=0.6)
    centre = riemannian_mean(matrices)
    lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.3).fit(tangent_vectors(matrices, centre), labels)
    ours = TSLDA(shrinkage=0.3, sharpen=False).fit_only(matrices, labels, trials=labels)
    assert_allclose(ours.predict_proba(TEST[0]), lda.predict_proba(tangent_vectors(TEST[0], centre)), atol=1e-6)


@pytest.mark.parametrize("other_trials", [1, 10])
def test_a_class_of_one_trial_gives_no_certainty(decoder, other_trials):
    groups = np.where(TRAIN[1] == 0, -1, TRAIN[1] * 100 + np.arange(len(TRAIN[1])) // 3 % other_trials)
    assert decoder.fit(*TRAIN, groups=groups).predict_proba(TEST[0]).max() < 0.95


def test_temperature_makes_confidence_match_accuracy():
    (matrices, labels), (others, truth) = (
        labelled_matrices(np.random.default_rng(seed), classes=2, count=400, noise=1.0) for seed in (1, 2)
    )
    decoder = MDRM().fit(matrices, labels, groups=np.arange(len(labels)))
    assert decoder.predict_proba(others).max(axis=1).mean() == pytest.approx(decoder.score(others, truth), abs=0.04)


@pytest.fixture(scope="module")
def a09(data):
    from scipy.io import loadmat

    content = loadmat(data / "bciiv2a" / "A09_covariances.mat", simplify_cells=True)["data"]
    matrices, labels = content["data"].transpose(2, 0, 1), content["labels"]
    return (matrices[:288], labels[:288]), (matrices[288:], labels[288:])


@pytest.mark.parametrize(
    ("decoder", "least"), [(MDRM(), 0.743), (TSLDA(), 0.83), (FgMDRM(), 0.83), (RJDRDL(alternations=2), 0.70)], ids=str
)
def test_a09_from_day_one_to_day_two(a09, decoder, least):
    assert decoder.fit(*a09[0]).score(*a09[1]) >= least


def test_supervised_mdrm_improves_on_a09(a09):
    decoder, right = MDRM().fit(*a09[0]), []
    for matrix, label in zip(*a09[1], strict=True):
        right.append(decoder.predict(matrix[None])[0] == label)
        decoder.partial_fit(matrix[None], [label])
    assert np.mean(right) >= 0.78


@pytest.mark.parametrize("classifier", [MDRM(), TSLDA(shrinkage=0.5), FgMDRM(shrinkage=0.5)])
def test_a_weight_counts_as_copies_of_its_matrix(classifier):
    matrices, labels = labelled_matrices(np.random.default_rng(0), count=6, noise=0.4)
    weights = np.random.default_rng(1).integers(0, 4, len(labels))
    weighted = clone(classifier).fit(matrices, labels, sample_weight=weights)
    repeated = clone(classifier).fit(matrices.repeat(weights, axis=0), labels.repeat(weights))
    assert weighted.predict_proba(matrices) == pytest.approx(repeated.predict_proba(matrices), abs=0.02)
    weighted.partial_fit(matrices[:2], labels[:2], sample_weight=[2, 0])
    assert weighted.centroids_ == pytest.approx(
        repeated.partial_fit(matrices[[0, 0]], labels[[0, 0]]).centroids_, abs=0.01
    )
    with pytest.raises(ValueError, match="not negative"):
        clone(classifier).fit(matrices, labels, sample_weight=-weights)


@pytest.mark.parametrize(
    "classifier", [MDRM(), TSLDA(), FgMDRM(), RJDRDL(dimension=3, alternations=1), Adaptive(MDRM())]
)
def test_the_decision_function_is_the_log_odds_and_a_wrong_label_can_be_weighed_out(classifier):
    matrices, labels = labelled_matrices(np.random.default_rng(0), classes=2, count=8, noise=0.3)
    doubled, lies = np.concatenate([matrices, matrices]), np.concatenate([labels, 1 - labels])
    fitted = clone(classifier).fit(doubled, lies, sample_weight=np.repeat([1, 0.01], len(labels)))
    assert expit(fitted.decision_function(matrices)) == pytest.approx(fitted.predict_proba(matrices)[:, 1])
    assert fitted.score(matrices, labels) > 0.85


def test_a_copy_of_tslda_shares_its_large_axes_and_learns_without_changing_the_original():
    original = TSLDA(centered=True).fit(*TRAIN)
    before, twin = deepcopy(original.to_arrays()), deepcopy(original)
    assert twin.axes_ is original.axes_
    twin.learn_scatter(logm(TEST[0][:5]), 0, 0.5)
    twin.move_centroids(logm(TEST[0][:3]), np.full(3, 0.5))
    assert not np.allclose(twin.predict_proba(TEST[0]), original.predict_proba(TEST[0]))
    assert all((array == before[name]).all() for name, array in original.to_arrays().items())
