import numpy as np
from signals import RATE

from realtime_spd.signal.inspection import check_signal


def test_a_sound_signal_passes_even_with_bursty_timestamps(run):
    check = check_signal(run.source, run.samples[:1250], np.ceil(run.times[:1250] * 4) / 4, RATE, 0.01)
    assert (check.problems, check.warnings) == ([], [])
    assert 5 < check.electrodes[0].amplitude < 30
    assert 1.2 < check.electrodes[0].mains < 2.5


def test_each_fault_is_named(run):
    samples, times = run.samples[:1250].astype(float), run.times[:1250]
    samples[:, 0], samples[:, 1], samples[:, 2] = 0, 187_500, np.nan
    samples[:, 3] += np.random.default_rng(0).normal(0, 900, 1250)
    samples[:, 4] = samples[:, 5]
    samples[:, 6] += 400 * np.sin(2 * np.pi * 60 * times)
    check = check_signal(run.source, samples, times, RATE, 0)
    faults = ["flat", "railed", "missing", "noisy", "bridged", "bridged", "mains", *[None] * 15]
    assert [electrode.fault for electrode in check.electrodes] == faults
    assert not check.problems


def test_a_wrong_rate_a_dead_cap_a_wrong_unit_and_a_wrong_clock_are_reported(run):
    samples, times = run.samples[:1250], run.times[:1250]
    assert "125 samples a second" in check_signal(run.source, samples, times, 125, 0).problems[0]
    assert "500 samples a second" in check_signal(run.source, samples, times / 2, 500, 0).problems[0]
    assert "Only 0 of 22" in check_signal(run.source, samples * 0, times, RATE, 0).problems[0]
    assert "unit" in check_signal(run.source, samples * 1e-6, times, RATE, 0).warnings[0]
    assert "900 s off" in check_signal(run.source, samples, times, RATE, 900).warnings[0]


def test_mains_are_warned_of_well_before_they_swamp_the_signal(run):
    samples, times = run.samples[:1250].astype(float), run.times[:1250]
    samples[:, 0] += 50 * np.sin(2 * np.pi * 50 * times)
    check = check_signal(run.source, samples, times, RATE, 0)
    (warning,) = check.warnings
    assert check.electrodes[0].fault is None and f"stronger than the EEG at {check.electrodes[0].name} 3" in warning


def test_stamping_on_arrival_is_told_from_jitter_and_from_lost_samples(run):
    samples, times = run.samples[:1250], run.times[:1250]
    bursts = np.repeat(times[49::50], 50)
    assert "in bursts of about 200 ms" in check_signal(run.source, samples, bursts, RATE, 0).notes[0]
    jitter, holes = np.random.default_rng(0).normal(0, 0.001, 1250), np.arange(1250) // 200 * 0.05
    assert not any(check_signal(run.source, samples, times + each, RATE, 0).notes for each in (jitter, holes))
