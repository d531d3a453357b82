"""Imagery and SSVEP learn from their own decisions, and cannot run away."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.io import loadmat
from signals import labelled_matrices, said
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from timing_faults import later

from realtime_spd import MDRM, RJDRDL, TSLDA, Adaptive, FgMDRM, load_model, save_model
from realtime_spd.classifiers.bands import BandDecoder
from realtime_spd.classifiers.decoder import Episode
from realtime_spd.classifiers.discriminant import Scatter
from realtime_spd.classifiers.learner import Learner
from realtime_spd.engine.pipeline import LivePipeline
from realtime_spd.engine.portable import fitted_to, untrained_model
from realtime_spd.engine.registry import settings_from
from realtime_spd.geometry import expm, logm, symmetrize
from realtime_spd.interface.settings import AdaptationSettings
from realtime_spd.offline.evaluation.cross_validation import evaluate_model
from realtime_spd.offline.evaluation.workflow import train_and_score
from realtime_spd.offline.replay import stream_recording
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.signal.eeg.stream import Marker
from realtime_spd.signal.observation import View
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record, record_trials

HANDS = ("left", "right")
SWAPPED = {"left": "right", "right": "left"}
COARSE = {"signal": {"hop": 0.5}}
TARGETS = {"left": 13, "right": 17, "up": 21}
FLICKER = settings_from({"targets": TARGETS, "signal": {"hop": 0.25}})


def streamed(model, recording, mode=None):
    pipeline = LivePipeline(fitted_to(model, recording.source), mode)
    return pipeline, list(stream_recording(pipeline, recording))


def accuracy_of(model, recording):
    return evaluate_model(model, [recording], {}, ["recenter"])[0].accuracy


def relabelled(recording, names):
    return replace(
        recording, markers=[Marker(m.time, names.get(m.text, m.text), m.duration) for m in recording.markers]
    )


@pytest.fixture(scope="module")
def a09(data):
    content = loadmat(data / "bciiv2a" / "A09_covariances.mat", simplify_cells=True)["data"]
    matrices, labels = content["data"].transpose(2, 0, 1), content["labels"]
    return (matrices[:288], labels[:288]), (matrices[288:], labels[288:])


@pytest.mark.parametrize("first", [0, 1])
def test_adaptive_gains_on_the_other_day_after_40_trials(a09, first):
    adaptive = Adaptive(TSLDA()).fit(*(each[:40] for each in a09[first]))
    assert adaptive.score(*a09[1 - first]) > adaptive.set_params(mode="recenter").score(*a09[1 - first]) + 0.05


def test_adaptive_gains_more_from_true_labels(a09):
    adaptive = Adaptive(TSLDA(), "supervised").fit(*(each[:40] for each in a09[0]))
    assert adaptive.score(*a09[1]) > adaptive.set_params(mode="self").score(*a09[1]) + 0.02


def test_adaptive_after_a_whole_day(a09):
    assert Adaptive(TSLDA()).fit(*a09[0]).score(*a09[1]) >= 0.87


@pytest.mark.parametrize("classifier", [MDRM(), TSLDA(), FgMDRM()])
def test_adaptive_is_a_causal_estimator_that_use_leaves_unchanged(classifier):
    matrices, labels = labelled_matrices(np.random.default_rng(0), count=10, noise=0.4)
    adaptive = clone(Adaptive(classifier)).fit(matrices, np.array(list("abc"))[labels])
    whole = adaptive.predict_proba(matrices)
    assert np.array_equal(adaptive.predict_proba(matrices[:9]), whole[:9]) and set(adaptive.predict(matrices)) == {
        *"abc"
    }
    recentered, frozen = (adaptive.set_params(mode=mode).predict_proba(matrices) for mode in ("recenter", "off"))
    assert np.array_equal(whole[0], frozen[0]) and not np.array_equal(whole[1:], recentered[1:])
    assert np.allclose(frozen[::-1], adaptive.predict_proba(matrices[::-1]))
    assert cross_val_score(Adaptive(classifier), matrices, labels, cv=2).mean() > 0.5


def test_adaptive_names_what_it_cannot_take():
    given = labelled_matrices(np.random.default_rng(0))
    with pytest.raises(ValueError, match="choices are off, recenter, supervised, self"):
        Adaptive(MDRM(), "fast").fit(*given)
    with pytest.raises(ValueError, match="needs `y`"):
        Adaptive(MDRM(), "supervised").fit(*given).predict(given[0])
    with pytest.raises(ValueError, match="MDRM, TSLDA or FgMDRM"):
        Adaptive(RJDRDL()).fit(*given)


def test_the_moved_scatter_is_that_of_all_residuals():
    residuals = np.random.default_rng(0).normal(size=(30, 50)) * np.linspace(0.5, 3, 30)[:, None]
    residuals -= residuals.mean(axis=1, keepdims=True)
    moved, whole = Scatter.of(residuals[:20], False).moved(residuals[20:], 1 / 3), Scatter.of(residuals, False)
    assert np.allclose(moved.apply(np.eye(50), 0.5, -1), whole.apply(np.eye(50), 0.5, -1))


def imagining(day, **options):
    return SimulatedParticipant(channels=9, rate=100, session=day, **options)


@pytest.fixture(scope="module")
def hands():
    return train(build_dataset([record_trials(imagining(0), HANDS, 40)], settings_from(COARSE)))[0]


@pytest.fixture(scope="module")
def hands_and_rest():
    return train(build_dataset([record_trials(imagining(0), HANDS, 40, free_rest=30)], settings_from(COARSE)))[0]


@pytest.mark.parametrize("decoder", ["tslda", "mdrm"])
def test_a_new_imagery_model_turns_towards_a_pattern_that_has_moved(decoder):
    def trials(day, count):
        person = SimulatedParticipant(1, rate=100, session=day, pattern_drift=1)
        person.response.skill = 0.8
        return record_trials(person, HANDS, count, day)

    def agreement(first, second):
        contrasts = [np.diff(logm(each.decoder.centroids), axis=0).ravel() for each in (first, second)]
        return np.corrcoef(contrasts)[0, 1]

    settings, use = settings_from({"decoder": decoder, "signal": {"hop": 0.5, "bank": []}}), trials(1, 80)
    model, ideal = (train(build_dataset([each], settings, start_from="nothing"))[0] for each in (trials(0, 12), use))
    assert agreement(streamed(model, use)[0].adapted_model(), ideal) > agreement(model, ideal) + 0.10
    learning, frozen = evaluate_model(model, [use], {}, ["self", "recenter"])
    assert learning.accuracy > frozen.accuracy + 0.01


def test_self_reads_the_timing_of_cues_and_never_their_class(hands):
    run = record_trials(imagining(1), HANDS, 8)
    swapped, unnamed = (
        relabelled(run, {"left": "right", "right": "left"}),
        relabelled(run, dict.fromkeys(HANDS, "trying")),
    )
    first, *others = (streamed(hands, each)[0] for each in (run, swapped, unnamed))
    assert first.adaptation().trials_learned == 8 and min(first.adaptation().centroid_shifts.values()) > 0.01
    assert {each.adapted_model().id for each in others} == {first.adapted_model().id}


def test_cues_teach_the_covariance_too_and_the_counts_are_saved(hands, tmp_path):
    pipeline, _ = streamed(hands, record_trials(imagining(1), HANDS, 4), "supervised")
    save_model(pipeline.adapted_model(), tmp_path / "m.npz")
    before, after = hands.decoder.arrays(), load_model(tmp_path / "m.npz").decoder.arrays()
    assert after["counts"].sum() == before["counts"].sum() + 4
    assert not np.allclose(after["0.variances"], before["0.variances"])


@pytest.mark.parametrize("doing", ["rest", "left"])
@pytest.mark.parametrize("name", ["hands", "hands_and_rest"])
def test_cues_that_are_ignored_for_ten_minutes_do_no_harm(name, doing, request):
    model, person = request.getfixturevalue(name), imagining(1)
    person.look_at(doing)
    ignored, test = record_trials(person, HANDS, 92), record_trials(imagining(1), HANDS, 30, 5)
    learned, recentered = (streamed(model, ignored, mode)[0] for mode in ("self", "recenter"))
    assert learned.adaptation().centroid_shifts.get("rest", 0) == 0
    assert accuracy_of(learned.adapted_model(), test) > accuracy_of(recentered.adapted_model(), test) - 0.04


@pytest.mark.parametrize(("anchor", "holds"), [(0.5, True), (0, False)])
def test_two_days_with_an_hour_of_ignored_cues_each_leave_the_calibration_s_direction(anchor, holds):
    """At rest one rhythm waxes and wanes, which is not the one that tells the hands apart."""
    rng, labels = np.random.default_rng(0), np.tile([0, 1], 20)

    def trials(sides):
        noise = symmetrize(rng.normal(0, 0.15, (len(sides), 3, 3))) + np.multiply.outer(
            rng.normal(0, 0.5, len(sides)), np.diag([0.5, 0, 1])
        )
        return noise + np.multiply.outer(sides, np.diag([0.2, -0.2, 0]))

    def new_decoder():
        return BandDecoder(
            HANDS, {0: MDRM().fit(expm(trials(2 * labels - 1)), labels)}, AdaptationSettings(self_anchor=anchor)
        )

    decoder = calibrated = new_decoder().begin_with(np.array([20, 20]))
    for _ in range(2):
        (loaded := new_decoder()).restore(decoder.arrays())
        learner = Learner(loaded, None, 80, "self")
        for logarithm in trials(np.zeros(550))[:, None]:
            view = View(expm(logarithm), logarithm)
            learner.learn(
                Episode([view], dict(zip(HANDS, learner.decoder.probabilities(view), strict=True)), None, 3.5)
            )
        decoder = learner.decoder
    before, after = (np.diff(logm(each.centroids), axis=0).ravel() for each in (calibrated, decoder))
    assert (np.corrcoef(before, after)[0, 1] > 0.7) == holds


def test_a_wrong_start_is_undone_with_a_notice(hands):
    swapped = relabelled(record_trials(imagining(1), HANDS, 30), {"left": "right", "right": "left"})
    pipeline, _ = streamed(hands, swapped, "supervised")
    list(stream_recording(pipeline, record_trials(imagining(1), HANDS, 8, 1)))
    assert pipeline.adaptation().fallbacks == 1 and "went back to that model" in said(pipeline)


def test_a_decoder_that_was_loaded_confidently_wrong_goes_back_to_its_calibration(hands, tmp_path):
    """Yesterday's lies are all that today's model knows, so only the calibration and the labels can show them."""
    wrong = train(build_dataset([relabelled(record_trials(imagining(0), HANDS, 40), SWAPPED)], settings_from(COARSE)))[
        0
    ]
    save_model(replace(wrong, calibration=hands.decoder), tmp_path / "m.npz")
    pipeline, _ = streamed(load_model(tmp_path / "m.npz"), record_trials(imagining(1), HANDS, 12), "self")
    blind = relabelled(record_trials(imagining(1), HANDS, 30, 2), dict.fromkeys(HANDS, "trying"))
    list(stream_recording(pipeline, later(blind, 100)))
    assert pipeline.adaptation().fallbacks == 1
    assert accuracy_of(pipeline.adapted_model(), record_trials(imagining(1), HANDS, 12, 1)) > 0.7


def turning(trials, day=1):
    """A strong person whose pattern has moved since the calibration."""
    person = SimulatedParticipant(1, 9, 100, session=day, pattern_drift=1)
    person.response.skill = 0.9
    return record_trials(person, HANDS, trials, day)


@pytest.fixture(scope="module")
def before_turning():
    return train(
        build_dataset([turning(16, 0)], settings_from(COARSE | {"commands": {"threshold": 0.5}}), start_from="nothing")
    )[0]


def closeness(model, ideal):
    return np.corrcoef([np.diff(logm(each.decoder.centroids), axis=0).ravel() for each in (model, ideal)])[0, 1]


def test_with_no_markers_the_centroids_follow_a_pattern_that_has_turned_and_with_meant_more_so(before_turning):
    use = turning(60)
    ideal = train(build_dataset([use], settings_from(COARSE), start_from="nothing"))[0]
    meant = [Marker(each.time + 4.2, f"meant:{each.text.upper()}") for each in use.markers if each.text in HANDS]
    blind, told = (streamed(before_turning, replace(use, markers=each))[0] for each in ([], meant))
    assert blind.adaptation().trials_learned > 15 and told.adaptation().trials_learned >= 55
    found = [closeness(each, ideal) for each in (before_turning, blind.adapted_model(), told.adapted_model())]
    assert found[0] + 0.01 < found[1] < found[2] - 0.05


def test_meant_takes_the_place_of_the_guess_and_teaches_as_a_cue_would(hands):
    run = record_trials(imagining(1), HANDS, 6)
    meant = [Marker(each.time + 5, f"meant:{each.text}") for each in run.markers if each.text in HANDS]
    unnamed = relabelled(run, dict.fromkeys(HANDS, "trying"))
    markers = sorted([*unnamed.markers, *meant, Marker(1.0, "meant:no such class")], key=lambda each: each.time)
    told, cued = streamed(hands, replace(run, markers=markers))[0], streamed(hands, run, "supervised")[0]
    assert told.adaptation().trials_learned == 6
    assert told.adaptation().centroid_shifts == pytest.approx(cued.adaptation().centroid_shifts, rel=0.05)


def test_another_person_in_the_cap_does_no_worse_than_without_learning(hands):
    other = record_trials(SimulatedParticipant(5, 9, 100), HANDS, 60)
    learning, frozen = evaluate_model(hands, [other], {}, ["self", "recenter"])
    assert learning.accuracy > frozen.accuracy - 0.01


def looking(seed=0, day=1, skill=0.25, **options):
    person = SimulatedParticipant(seed, settings=FLICKER, session=day, **options)
    person.response.skill = skill
    return person


@pytest.fixture(scope="module")
def grown():
    return streamed(untrained_model(FLICKER), record_trials(looking(), [*TARGETS, "rest"], 48))[0]


@pytest.mark.parametrize("rate", [250, 128])
def test_ssvep_with_no_calibration_learns_and_keeps_it_for_another_amplifier(grown, rate, tmp_path):
    save_model(grown.adapted_model(), tmp_path / "m.npz")
    test = record_trials(looking(rate=rate), [*TARGETS, "rest"], 32, 1)
    assert accuracy_of(load_model(tmp_path / "m.npz"), test) > accuracy_of(untrained_model(FLICKER), test) + 0.03
    shifts = grown.adaptation().centroid_shifts
    assert shifts.pop("rest") == 0 and min(shifts.values()) > 0.1


def test_what_ssvep_has_learned_stays_quiet_in_ten_minutes_of_rest(grown):
    pipeline, steps = streamed(grown.adapted_model(), record(looking(), [("", 600)]))
    assert sum(bool(step.command) for step in steps) <= 3 and pipeline.adaptation().trials_learned <= 4


def test_a_look_of_minutes_is_one_lesson():
    pipeline, _ = streamed(untrained_model(FLICKER), record(looking(skill=0.7), [("rest", 20), ("left", 120)]))
    assert pipeline.adaptation().trials_learned == 1


def test_ssvep_recovers_when_another_person_takes_the_cap():
    first, second = (record_trials(looking(seed, skill=skill), list(TARGETS), 24) for seed, skill in ((0, 1), (4, 0.5)))
    second = replace(second, samples=second.samples * np.where(np.arange(8) % 2, -1, 1))  # Another pattern altogether.
    model = untrained_model(FLICKER)
    learning, frozen = evaluate_model(model, [first, second, second], {}, ["self", "recenter"], in_order=True)
    late = [np.mean([row.command == row.label for row in each.by_trial[-24:]]) for each in (learning, frozen)]
    assert late[0] >= late[1] - 0.05 > 0.7


def test_a_pool_for_ssvep_serves_a_new_person_at_another_rate():
    people = [record_trials(looking(seed, skill=0.5), [*TARGETS, "rest"], 12, seed) for seed in (1, 2, 3)]
    dataset = replace(build_dataset(people, FLICKER), people=3)
    pool = train_and_score(dataset, None, jobs=1, people=[[run] for run in dataset.runs]).model
    (scores,) = evaluate_model(pool, [record_trials(looking(9, skill=0.5, rate=200), [*TARGETS, "rest"], 16)], {})
    assert (pool.info.people, scores.adapt) == (3, "self") and scores.commands.hit_rate > 0.8


def test_a_meant_that_answers_a_command_at_once_labels_that_attempt(model, run):
    pipeline, told, taught = LivePipeline(model), [], []
    pipeline.mark("meant:left", 1e6)  # One on another clock must not hold up the others.
    learner = pipeline._policy._learner
    learner.correct = lambda truth, own=learner.correct: taught.append((truth, learner._last[1])) or own(truth)
    for step in stream_recording(pipeline, replace(run, markers=[])):
        if step.command:
            told.append(step.command.label)
            pipeline.mark(f"meant:{step.command.label}", step.command.time + 0.03)
    assert [truth for truth, _ in taught] == told and len(told) > 4
    assert all(model.decoder.score(replace(episode, truth=truth)) > 0.5 for truth, episode in taught)
