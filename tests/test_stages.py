import numpy as np
import pytest
from numpy.testing import assert_allclose
from realtime_spd.learning.teachers import CueTeacher
from scipy import signal
from signals import random_spd

from realtime_spd.alignment.recentering import Recentering
from realtime_spd.alignment.reference import Reference
from realtime_spd.data.settings import CommandSettings, Settings, SignalSettings, TrainingSettings
from realtime_spd.data.stream import Marker
from realtime_spd.data.trials import find_trials
from realtime_spd.features.covariance import SlidingCovariance
from realtime_spd.geometry import distance, invsqrtm, logm
from realtime_spd.policies.dwell import CommandTrigger
from realtime_spd.signal.bandpass import BandPass
from realtime_spd.signal.framing import Framing


@pytest.mark.parametrize("rate", [160, 256, 2000, 20_000])
def test_filter_equals_sosfilt_seeded_from_the_first_sample(rate):
    framing = Framing.of(SignalSettings(), rate)
    samples = np.random.default_rng(0).normal(5000, 10, (40 * framing.hop, 3))
    stage = BandPass(SignalSettings(), framing, 3)
    expected = signal.sosfilt(signal.butter(4, (8, 30), "band", fs=rate, output="sos"), samples - samples[0], axis=0)
    assert_allclose(np.vstack([stage.push(hop) for hop in np.split(samples, 40)]), expected, atol=1e-7)


@pytest.mark.parametrize(("window", "hop", "seconds"), [(320, 8, 3600), (512, 13, 60), (8, 8, 60), (11, 8, 60)])
def test_sliding_covariance_equals_the_direct_one_after_a_millionfold_artifact(window, hop, seconds):
    samples = np.random.default_rng(0).normal(size=(seconds * 160, 4))
    samples[1000:1050] *= 1e6
    stage = SlidingCovariance(Framing(160, window, hop), 4)
    for end in range(hop, len(samples) + 1, hop):
        covariance = stage.push(samples[end - hop : end])
        if end < window:
            assert covariance is None
        elif end < 3000 or end > len(samples) - 1000:
            direct = samples[end - window : end].T @ samples[end - window : end] / window
            assert np.abs(covariance - direct).max() < 1e-13 * direct.max()


def test_moving_the_reference_never_rotates_the_tangent_space():
    rng = np.random.default_rng(0)
    reference = Reference(np.eye(5))
    for matrix in random_spd(rng, 3600, 5):
        reference = reference.moved(0.05 * logm(reference.whiten(matrix)))
    assert_allclose(reference.whitener, invsqrtm(reference.mean), atol=1e-12)
    assert distance(reference.mean, np.eye(5)) < 0.6


def test_rebuilt_channels_follow_the_regression_formula():
    mean, window = random_spd(np.random.default_rng(0), 2, 6)
    bad, good = [1, 4], [0, 2, 3, 5]
    weights = mean[np.ix_(bad, good)] @ np.linalg.inv(mean[np.ix_(good, good)])
    kept = window[np.ix_(good, good)]
    rebuilt = Reference(mean).rebuild(window, bad)
    assert_allclose(rebuilt[np.ix_(good, good)], kept)
    assert_allclose(rebuilt[np.ix_(bad, good)], weights @ kept)
    residual = mean[np.ix_(bad, bad)] - weights @ mean[np.ix_(good, bad)]
    assert_allclose(rebuilt[np.ix_(bad, bad)], weights @ kept @ weights.T + residual)


def fired(shares, classes=("a", "b"), **settings):
    """(hop, class) for each command, at ten hops a second. A share is the first class's probability."""
    trigger = CommandTrigger(CommandSettings(**{"smoothing": 0, "threshold": 0.8, **settings}), 0.1, classes)
    events = [trigger.interrupt() if share is None else trigger.push([share, 1 - share]) for share in shares]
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
    trials = find_trials(markers, {"a": 0, "b": 1}, TrainingSettings())
    expected = [(0, 0.5, 4), (1, 10.5, 13), (0, 20.5, 22.8), (0, 30.5, 33), (1, 33.5, 37)]
    assert [(trial.label, trial.start, trial.stop) for trial in trials] == expected


def test_a_cue_from_before_a_clock_reset_teaches_nothing_after_it():
    def lessons(times_before):
        teacher = CueTeacher(Settings(), Framing.of(SignalSettings(), 250), {"left": 0})
        teacher.mark(Marker(10.0, "left"))
        return [each for time in [*times_before, *np.arange(0, 20, 0.048)] for each in teacher.push(time, np.eye(2))]

    assert len(lessons([])) == 1 and not lessons([10.5])


def test_the_reference_stops_following_a_class_that_is_held():
    patterns = np.array([np.diag([0.4, -0.4]), np.diag([-0.4, 0.4])])

    def dragged(seconds, leaders):
        recentering = Recentering(Settings().adaptation, Framing(100, 200, 5), np.eye(2), patterns)
        for hop in range(20 * seconds):
            leader = leaders[hop // 20 % len(leaders)]
            recentering.add(patterns[0] - logm(recentering.reference.mean), np.eye(2)[leader].tolist())
        return logm(recentering.reference.mean)[0, 0]

    assert dragged(40, [0]) == pytest.approx(dragged(10, [0]))
    assert dragged(40, [0, 1]) > 1.4 * dragged(10, [0])
