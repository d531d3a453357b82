import numpy as np
import pytest
from msgspec.structs import replace
from signals import RATE

from realtime_spd.interface.notices.decoding import NOT_EEG
from realtime_spd.signal.inspection import check_signal


def codes(check):
    return [notice.code for notice in check.notices]


def test_a_sound_signal_passes_even_with_bursty_timestamps(run):
    check = check_signal(run.source, run.samples[:1250], np.ceil(run.times[:1250] * 4) / 4, RATE, 0.01)
    assert codes(check) == ["stamped_in_bursts"]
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
    assert codes(check) == ["faulty_electrodes"]


def test_a_wrong_rate_a_dead_cap_a_wrong_unit_and_a_wrong_clock_are_reported(run):
    samples, times = run.samples[:1250], run.times[:1250]
    assert "125 samples a second" in check_signal(run.source, samples, times, 125, 0).notices[0].text
    assert "500 samples a second" in check_signal(run.source, samples, times / 2, 500, 0).notices[0].text
    assert "Only 0 of 22" in check_signal(run.source, samples * 0, times, RATE, 0).notices[0].text
    assert "not EEG in µV" in check_signal(run.source, samples * 1e-6, times, RATE, 0).notices[0].text
    assert "900 s off" in check_signal(run.source, samples, times, RATE, 900).notices[0].text


def test_mains_are_warned_of_well_before_they_swamp_the_signal(run):
    samples, times = run.samples[:1250].astype(float), run.times[:1250]
    samples[:, 0] += 50 * np.sin(2 * np.pi * 50 * times)
    check = check_signal(run.source, samples, times, RATE, 0)
    (warning,) = check.notices
    assert (
        check.electrodes[0].fault is None and f"stronger than the EEG at {check.electrodes[0].name} 3" in warning.text
    )


def test_stamping_on_arrival_is_told_from_jitter_and_from_lost_samples(run):
    samples, times = run.samples[:1250], run.times[:1250]
    bursts = np.repeat(times[49::50], 50)
    assert "in bursts of about 200 ms" in check_signal(run.source, samples, bursts, RATE, 0).notices[0].text
    jitter, holes = np.random.default_rng(0).normal(0, 0.001, 1250), np.arange(1250) // 200 * 0.05
    assert not any(
        "stamped_in_bursts" in codes(check_signal(run.source, samples, times + each, RATE, 0))
        for each in (jitter, holes)
    )


@pytest.mark.parametrize("channels", [4, 22])
def test_noise_on_every_electrode_is_not_eeg_but_loud_eeg_is(run, channels):
    source, rng = replace(run.source, channels=run.source.channels[:channels]), np.random.default_rng(0)
    samples, times = run.samples[:1250, :channels], run.times[:1250]
    check = check_signal(
        source, samples + rng.normal(0, 106, samples.shape) + rng.normal(0, 106, (1250, 1)), times, RATE, 0
    )
    assert check.notices[0] == NOT_EEG() and {each.fault for each in check.electrodes} == {"noisy"}
    assert not any(each.fault for each in check_signal(source, samples * 24, times, RATE, 0).electrodes)
