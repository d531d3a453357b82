import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal
from signals import random_spd, setup_of

from realtime_spd.engine.adaptation.part import Aligned, Step
from realtime_spd.geometry import distance, invsqrtm, logm
from realtime_spd.interface.settings import CommandSettings, Settings, SignalSettings
from realtime_spd.paradigms.sustained.attempts import Attempts
from realtime_spd.paradigms.sustained.dwell import Dwell
from realtime_spd.signal.bandpass import Band, BandPass, ringing_seconds
from realtime_spd.signal.covariance import SlidingProduct
from realtime_spd.signal.eeg.stream import Marker
from realtime_spd.signal.eeg.trials import find_trials, with_free_rest
from realtime_spd.signal.framing import Framing
from realtime_spd.signal.observation import Observation, View
from realtime_spd.signal.recentering import Recentering
from realtime_spd.signal.reference import Reference


@pytest.mark.parametrize("rate", [160, 256, 2000, 20_000])
def test_each_band_equals_sosfilt_seeded_from_the_first_sample(rate):
    framing, bands = Framing.of(SignalSettings(), rate), [Band(8, 30, 4), Band(12.5, 13.5, 2)]
    samples = np.random.default_rng(0).normal(5000, 10, (40 * framing.hop, 3))
    stage = BandPass(bands, framing, 3)
    expected = [signal.sosfilt(band.sections(rate), samples - samples[0], axis=0) for band in bands]
    assert_allclose(np.hstack([stage.push(hop).copy() for hop in np.split(samples, 40)]), expected, atol=1e-7)


@pytest.mark.parametrize("band", [Band(8, 13, 4), Band(12.5, 13.5, 2)])
def test_a_jolt_has_died_away_after_the_ringing_time(band):
    response = np.abs(signal.sosfilt(band.sections(250), signal.unit_impulse(5000)))
    end = round(250 * ringing_seconds(band, 250, 1e-3))
    assert response[end:].max() < 0.005 * response.max() < response[end // 2 :].max()


@pytest.mark.parametrize(("window", "hop", "seconds"), [(320, 8, 3600), (512, 13, 60), (8, 8, 60), (11, 8, 60)])
def test_sliding_covariance_equals_the_direct_one_after_a_millionfold_artifact(window, hop, seconds):
    samples = np.random.default_rng(0).normal(size=(seconds * 160, 4))
    samples[1000:1050] *= 1e6
    stage = SlidingProduct(Framing(160, window, hop), (4, 4))
    for end in range(hop, len(samples) + 1, hop):
        covariance = stage.push(*[samples[end - hop : end]] * 2)
        if end < window:
            assert covariance is None
        elif end < 3000 or end > len(samples) - 1000:
            direct = samples[end - window : end].T @ samples[end - window : end] / window
            assert np.abs(covariance - direct).max() < 1e-13 * direct.max()


def test_moving_the_reference_never_rotates_the_tangent_space():
    rng = np.random.default_rng(0)
    reference = Reference(np.eye(5)[None])
    for matrix in random_spd(rng, 3600, 5):
        reference = reference.moved(0.05 * logm(reference.whiten(matrix)))
    assert_allclose(reference.whitener, invsqrtm(reference.mean), atol=1e-12)
    assert distance(reference.mean, np.eye(5)) < 0.6


def test_rebuilt_channels_follow_the_regression_formula():
    mean, window = random_spd(np.random.default_rng(0), 2, 6)
    bad, good = [1, 4], [0, 2, 3, 5]
    weights = mean[np.ix_(bad, good)] @ np.linalg.inv(mean[np.ix_(good, good)])
    kept = window[np.ix_(good, good)]
    rebuilt = Reference(mean[None]).rebuild(window[None], bad)[0]
    assert_allclose(rebuilt[np.ix_(good, good)], kept)
    assert_allclose(rebuilt[np.ix_(bad, good)], weights @ kept)
    residual = mean[np.ix_(bad, bad)] - weights @ mean[np.ix_(good, bad)]
    assert_allclose(rebuilt[np.ix_(bad, bad)], weights @ kept @ weights.T + residual)


def fired(shares, classes=("a", "b"), **settings):
    """(hop, class) for each command, at ten hops a second. A share is the first class's probability."""
    policy = Dwell(CommandSettings(**{"smoothing": 0, **settings}), 0.8, 0.1, classes)
    events = [policy.step(None if share is None else [share, 1 - share]) for share in shares]
    return [(hop, event[0]) for hop, event in enumerate(events) if event]


def test_a_held_class_fires_once_after_the_dwell():
    assert fired([0.9] * 100) == [(4, 0)]
    assert fired(([0.9] * 4 + [0.5]) * 10) == []


def test_a_class_must_fall_through_the_hysteresis_to_fire_again():
    assert fired([0.9] * 20 + [0.7] * 20 + [0.9] * 20) == [(4, 0)]
    assert fired([0.9] * 20 + [0.5] * 20 + [0.9] * 20) == [(4, 0), (44, 0)]


def test_refractory_time_delays_the_next_command():
    assert fired([0.9] * 5 + [0.1] * 40, refractory=2) == [(4, 0), (24, 1)]


def test_smoothing_rides_over_a_dip():
    shares = [0.99] * 9 + [0.7] + [0.99] * 9
    assert fired(shares, dwell=1.2) == []
    assert len(fired(shares, dwell=1.2, smoothing=0.3)) == 1


def test_bad_signal_voids_the_dwell_but_does_not_repeat_a_command():
    assert fired([0.9] * 4 + [None] + [0.9] * 4) == []
    assert len(fired([0.95] * 30 + [None] * 5 + [0.95] * 30, smoothing=0.5)) == 1


def test_rest_never_fires():
    assert fired([0.99] * 50, classes=("Rest", "b")) == []


def test_trials_end_with_their_cue():
    markers = [
        Marker(0, "a"),
        Marker(0.5, "flash"),
        Marker(2, "A"),
        Marker(10, "b", duration=3),
        Marker(20, "a"),
        Marker(22.8, "pause"),
        Marker(30, "a"),
        Marker(33, "b"),
    ]
    trials = find_trials(markers, {"a": 0, "b": 1}, Settings())
    expected = [(0, 0.5, 4), (1, 10.5, 13), (0, 20.5, 22.8), (0, 30.5, 33), (1, 33.5, 37)]
    assert [(trial.label, trial.start, trial.stop) for trial in trials] == expected


def spans(markers, find=find_trials):
    labels = {"a": 0, "b": 1, "free rest": 2}
    return [
        (trial.label, trial.start, trial.stop)
        for trial in find([Marker(*each) for each in markers], labels, Settings())
    ]


def test_close_cues_of_one_class_are_trials_but_a_marker_that_keeps_coming_is_one():
    assert spans([(0, "a"), (3, "a"), (6.5, "a")]) == [(0, 0.5, 3), (0, 3.5, 6.5), (0, 7, 10.5)]
    assert spans([(time / 2, "a") for time in range(8)]) == [(0, 0.5, 4)]


def test_a_duration_too_short_for_a_window_is_the_arrow_s():
    assert spans([(0, "a", 1.25), (10, "b", 3)]) == [(0, 0.5, 4), (1, 10.5, 13)]


def test_a_void_takes_back_one_trial():
    assert spans([(0, "a"), (5, "b"), (6, "void"), (7, "void"), (9, "b")]) == [(0, 0.5, 4), (1, 9.5, 13)]


def test_free_rest_is_cut_into_trials_up_to_the_next_phase():
    found = spans([(0, "free rest"), (13, "fixation"), (15, "a")], with_free_rest)
    assert found == [(2, 0.5, 4), (2, 4.5, 8), (2, 8.5, 12), (0, 15.5, 19)]


def test_a_cue_from_before_a_clock_reset_teaches_nothing_after_it():
    def lessons(times_before):
        attempts = Attempts(setup_of(), is_sure=False)
        attempts.mark(Marker(10.0, "left"))
        aligned, times = Aligned("ok", view=View(np.eye(2), np.eye(2))), [*times_before, *np.arange(0, 20, 0.048)]
        return [
            each
            for time in times
            for each in attempts.push(
                Step(Observation(time, 0, None, {}), aligned, [0.5, 0.5], None, None), by_cues=True
            )
        ]

    assert len(lessons([])) == 1 and not lessons([10.5])


CORRELATED = np.array([[[0, 0.4], [0.4, 0]]])


def followed(change, leaders, seconds=40):
    """The share of a steady change that the reference takes on, while these classes lead by turns."""
    recentering = Recentering(
        setup_of().settings.adaptation, 0.05, np.eye(2)[None], np.array([CORRELATED, -CORRELATED])
    )
    for hop in range(20 * seconds):
        recentering.add(
            change - logm(recentering.reference.mean), np.eye(2)[leaders[hop // 80 % len(leaders)]].tolist()
        )
    return np.vdot(logm(recentering.reference.mean), change) / np.vdot(change, change)


def test_the_reference_follows_all_but_the_pattern_of_a_class_that_is_held():
    assert followed(CORRELATED, [0]) == pytest.approx(0, abs=1e-9)
    assert followed(CORRELATED, [0, 1]) > 0.6
    assert followed(np.diag([0.4, -0.4])[None], [0]) > 0.8
