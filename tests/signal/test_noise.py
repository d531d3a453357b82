"""Lasting noise is not EEG, and a lasting change of gain is."""

import numpy as np
import pytest
from sharing import shared_model
from signals import between, said, simulated_dataset, states

from realtime_spd import Chunk, Pipeline, UserError, uncalibrated
from realtime_spd.engine.pipeline import LivePipeline
from realtime_spd.io.readers import read_recording
from realtime_spd.offline.training.fitting import train
from realtime_spd.signal.eeg.channels import names_of
from realtime_spd.signal.plausibility import is_noise
from realtime_spd.simulation.participant import SimulatedParticipant

RATE, SECONDS = 250, 70
TIMES = np.arange(SECONDS * RATE) / RATE


def loose_ground(shape, microvolts=150, slope=0):
    """Half of its power is common to all electrodes. A `slope` of 0 is white, 1 pink and 2 brown."""
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=(shape[0], shape[1] + 1)), axis=0)
    spectrum /= np.maximum(np.arange(len(spectrum)), shape[0] / RATE)[:, None] ** (slope / 2)
    noise = np.fft.irfft(spectrum, shape[0], axis=0)
    return microvolts * (noise[:, 1:] + noise[:, :1]) / noise.std() / np.sqrt(2)


@shared_model
def small_model(channels):
    return train(simulated_dataset(trials=12, electrodes=channels, signal={"hop": 0.5, "bank": []}))[0]


def model_for(kind, channels):
    names = names_of(SimulatedParticipant(channels=channels).source)
    blank = uncalibrated("ssvep", names, RATE, targets={"a": 13, "b": 17}, signal={"hop": 0.5})
    return small_model(channels) if kind == "trained" else blank


@pytest.mark.parametrize("onset", [0, 10])
@pytest.mark.parametrize("kind", ["trained", "uncalibrated"])
@pytest.mark.parametrize(("channels", "slope"), [(14, 0), (8, 1), (8, 2), (3, 0)])
def test_noise_is_bad_signal_for_as_long_as_it_lasts(kind, channels, slope, onset):
    samples, noisy = (
        SimulatedParticipant(channels=channels, session=1).generate(len(TIMES)),
        (onset <= TIMES) & (TIMES < 55),
    )
    samples[noisy] += loose_ground(samples[noisy].shape, slope=slope)
    pipeline = LivePipeline(model_for(kind, channels))
    decisions = pipeline.push(Chunk(samples[TIMES < 55], TIMES[TIMES < 55]))
    assert states(decisions, onset + 3) == {"bad_signal"} and "ground" in said(pipeline)
    assert states(pipeline.push(Chunk(samples[TIMES >= 55], TIMES[TIMES >= 55])), 68) == {
        "ok"
    } and "ground and" not in said(pipeline)


@pytest.mark.parametrize("channels", [3, 14])
@pytest.mark.parametrize("kind", ["trained", "uncalibrated"])
def test_a_real_change_of_gain_is_still_followed(kind, channels):
    samples = SimulatedParticipant(channels=channels, session=1).generate(40 * RATE)
    samples = (samples - samples.mean(axis=0)) * np.where(TIMES[: len(samples), None] < 10, 1, 20)
    decisions = Pipeline(model_for(kind, channels)).push(Chunk(samples, TIMES[: len(samples)]))
    assert {each.state for each in between(decisions, 26)} == {"ok"}


@pytest.mark.parametrize("name", ["eegmmidb/S003/S003R04.edf", "rest/Subject00_1.edf"])
def test_real_eeg_is_not_noise_at_any_gain_until_noise_is_added(data, name):
    recording = read_recording(data / name)
    rate = recording.source.rate
    pieces = np.split(np.array(recording.samples[: round(40 * rate)], dtype=float)[:, :8], 20)
    assert not any(is_noise(50 * piece, rate) for piece in pieces)
    assert all(is_noise(piece + loose_ground(piece.shape), rate) for piece in pieces)


def test_a_recording_of_noise_is_not_trained_on():
    dataset = simulated_dataset(trials=8, electrodes=8, signal={"hop": 0.5})
    samples = dataset.runs[0].recording.samples
    samples += loose_ground(samples.shape)
    with pytest.raises(UserError, match=r"noise that is not EEG.*ground"):
        train(dataset)
