"""What real amplifiers send, and the right response."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from signals import RATE, accuracy, between, decode, rows, simulated_dataset, states, usual_model

from realtime_spd import Chunk, Pipeline
from realtime_spd.offline.training.fitting import train
from realtime_spd.simulation.faults import DURATIONS, Fault, inject

RNG = np.random.default_rng(0)


@pytest.fixture(scope="module")
def model(coarse_model):
    return coarse_model


@pytest.fixture
def samples(run):
    return run.samples.astype(float)


@pytest.fixture(scope="module")
def usual(model, run):
    return decode(model, run.samples)


def agreement(first, second):
    return np.mean([a.label == b.label for a, b in zip(first, second, strict=True)])


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e200])
@pytest.mark.parametrize("seconds", [0.04, 1.0])
def test_non_finite_samples_poison_nothing(model, run, usual, samples, value, seconds):
    samples[rows(10, 10 + seconds)] = value
    decisions = decode(model, samples)
    assert states(decisions, 12.5 + seconds) == {"ok"}
    # Between trials the two classes are level, so there a label flips at the least change in the reference.
    ours, theirs = (np.array([d.probabilities["left"] for d in between(each, 15)]) for each in (decisions, usual))
    assert np.abs(ours - theirs).mean() < 0.03 and np.all(
        ((ours > 0.5) == (theirs > 0.5)) | (np.abs(theirs - 0.5) < 0.15)
    )
    if seconds == 1:
        assert states(decisions, 10.2, 13) == {"bad_signal"}


def test_scattered_nan_does_not_silence_the_decoder(model, run, samples):
    samples[np.random.default_rng(0).random(len(samples)) < 0.02] = np.nan
    samples[0] = np.nan
    decisions = decode(model, samples)
    assert states(decisions, 2.1) == {"ok"}
    assert accuracy(decisions, run.markers) > 0.8


@pytest.mark.parametrize(
    ("fault", "values"),
    [
        ("flat", 0.0),
        ("railed", 187_500.0),
        ("missing", np.nan),
        ("noisy", RNG.normal(0, 500, 30 * RATE)),
        ("noisy", RNG.normal(0, 60, 30 * RATE)),
        ("flat", RNG.normal(0, 0.05, 30 * RATE)),
    ],
)
def test_a_dead_electrode_is_named_rebuilt_and_taken_back(model, run, usual, samples, fault, values):
    samples[rows(10, 40), model.channels.index("C3")] = values
    decisions = decode(model, samples)
    assert {(d.state, *d.bad_channels, d.reason) for d in between(decisions, 13, 40)} == {
        ("degraded", "C3", f"rebuilt: C3 {fault}")
    }
    assert states(decisions, 44) == {"ok"}
    assert accuracy(decisions, run.markers) > accuracy(usual, run.markers) - 0.07


def test_a_band_that_still_rings_from_a_jolt_decides_nothing(run, samples):
    model = usual_model(0.05)
    samples[rows(10, 12), model.channels.index("C3")] = 187_500.0
    after, usual = (between(decode(model, each[rows(0, 18)], adapt="off"), 12) for each in (samples, run.samples))
    shares = [
        (a.probabilities["left"], b.probabilities["left"]) for a, b in zip(after, usual, strict=True) if a.state == "ok"
    ]
    assert len(shares) > 30 and np.ptp(shares, axis=1).max() < 0.1


@pytest.mark.parametrize("dead", [10, 15, 22])
@pytest.mark.parametrize("noise", [0, 300])
def test_too_many_dead_electrodes_give_no_label_however_long_it_lasts(model, samples, dead, noise):
    samples[rows(10, 50), :dead] = np.random.default_rng(0).normal(0, noise, (40 * RATE, dead))
    decisions = decode(model, samples)
    assert {(d.state, d.label, d.probabilities) for d in between(decisions, 10.5, 50)} == {("bad_signal", None, None)}
    assert states(decisions, 54) == {"ok"}


@pytest.mark.parametrize("defect", ["average reference", "duplicate", "short window"])
def test_rank_deficient_signals_train_and_decode(run, defect):
    def spoil(signal):
        if defect == "average reference":
            return signal - signal.mean(axis=1, keepdims=True)
        return signal[:, [0, 0, *range(2, 22)]] if defect == "duplicate" else signal

    short = {"signal": {"window": 0.1}, "electrodes": 32} if defect == "short window" else {}
    dataset = simulated_dataset(trials=8, **short or {"signal": {"hop": 0.2}})
    recording = dataset.runs[0].recording
    spoiled = replace(recording, samples=spoil(recording.samples.astype(float)))
    model, _ = train(replace(dataset, runs=[replace(dataset.runs[0], recording=spoiled)]))
    decisions = between(decode(model, spoiled.samples[:5000] if short else spoil(run.samples[:5000])), 2.1)
    assert np.mean([decision.state == "ok" for decision in decisions]) > 0.9
    assert np.isfinite([list(d.probabilities.values()) for d in decisions if d.probabilities]).all()


@pytest.mark.parametrize("mode", ["recenter", "supervised", "self"])
def test_an_artifact_gives_bad_signal_and_moves_nothing(model, run, samples, mode):
    samples[rows(9.5, 12)] += np.random.default_rng(0).normal(0, 150, (625, 22))
    pipeline = Pipeline(model, mode)
    pipeline.mark("left", 9.0)
    pipeline.push(Chunk(samples[:2400], run.times[:2400]))
    before = pipeline.adaptation()
    decisions = pipeline.push(Chunk(samples[2400:3450], run.times[2400:3450]))
    assert states(decisions, 9.8) == {"bad_signal"}
    assert pipeline.adaptation() == before
    assert states(pipeline.push(Chunk(samples[3450:], run.times[3450:])), 14.5) == {"ok"}


@pytest.mark.parametrize("mode", ["recenter", "off"])
@pytest.mark.parametrize("onset", [0, 15])
def test_a_lasting_change_is_announced_and_then_decoded(model, run, samples, mode, onset):
    changed = samples[onset * RATE :]
    changed[:] = 5 * (changed - changed.mean(axis=1, keepdims=True))
    decisions = decode(model, samples, adapt=mode)
    assert sum("reanchored" in (decision.reason or "") for decision in decisions) == 1
    assert states(decisions, onset + 13 if onset else 5) == {"ok"}
    assert accuracy(decisions, run.markers, 30) > 0.75


def test_the_old_reference_returns_after_a_long_artifact(model, run, usual, samples):
    samples[rows(10, 30)] *= 8
    decisions = decode(model, samples)
    assert states(decisions, 33) == {"ok"}
    assert agreement(between(decisions, 33), between(usual, 33)) > 0.9


def test_no_decoded_window_spans_a_hole(model, run):
    kept = (run.times < 10) | (run.times >= 10.5)
    decisions = decode(model, run.samples[kept], run.times[kept])
    assert {(d.state, d.reason[:4]) for d in between(decisions, 10.5, 12.5)} == {("warming_up", "gap:")}
    assert states(decisions, 12.7) == {"ok"}


STAMPS = {
    "jittered": lambda times: times + np.random.default_rng(0).normal(0, 0.03, len(times)),
    "in bursts": lambda times: np.ceil(times * 2 + 1e-9) / 2,
    "another clock": lambda times: times + 1.7e9,
    "slow clock": lambda times: times * 0.99,
    "constant": np.zeros_like,
    "NaN": lambda times: np.where(np.arange(len(times)) % 50 == 49, np.nan, times),
}


@pytest.mark.parametrize("habit", STAMPS)
def test_real_timestamps_cause_no_false_gaps(model, run, usual, habit):
    decisions = decode(model, run.samples, STAMPS[habit](run.times))
    assert [d.probabilities for d in decisions] == [d.probabilities for d in usual]
    assert np.isfinite([decision.time for decision in decisions]).all()


def test_a_hole_is_found_among_bursts(model, run):
    kept = (run.times < 10) | (run.times >= 10.5)
    assert states(decode(model, run.samples[kept], STAMPS["in bursts"](run.times[kept])), 11.4, 12.5) == {"warming_up"}


@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1e-3, 0), (1e3, 0), (1, 1e6)])
def test_another_unit_or_a_large_offset_gives_the_same_labels(model, run, usual, samples, scale, offset):
    decisions = decode(model, samples * scale + offset)
    assert agreement(between(decisions, 2.1), between(usual, 2.1)) > 0.99
    assert any("unit is wrong" in (decision.reason or "") for decision in decisions) == (scale != 1)


def test_raw_counts_are_named_and_then_decoded(model, run, samples):
    decisions = decode(model, np.rint(samples * 44.7))
    assert any("times the expected size" in (decision.reason or "") for decision in decisions)
    assert accuracy(decisions, run.markers, 10) > 0.8


FAULTS = st.builds(
    Fault,
    kind=st.sampled_from(list(DURATIONS)),
    channels=st.sets(st.integers(0, 21), min_size=1).map(tuple) | st.just(tuple(range(22))),
    start=st.floats(0, 20),
    duration=st.floats(0.004, 20),
)


@settings(max_examples=40)
@given(
    faults=st.lists(FAULTS, min_size=1, max_size=6),
    spike=st.tuples(st.integers(0, 9000), st.floats()),
    mode=st.sampled_from(["off", "recenter", "supervised", "self"]),
)
def test_any_mix_of_faults_never_raises_never_emits_nan_and_always_recovers(model, run, faults, spike, mode):
    samples, times = run.samples[rows(0, 64)].astype(float), run.times[rows(0, 64)]
    delivered = inject(faults, samples, times, np.random.default_rng(0))
    samples[spike[0], spike[0] % 22] = spike[1]
    pipeline = Pipeline(model, mode)
    for marker in run.markers:
        pipeline.mark(marker.text, marker.time)
    decisions = pipeline.push(Chunk(samples[delivered], times[delivered]))
    for decision in decisions:
        assert (decision.label is None) == (decision.state in ("warming_up", "bad_signal"))
        assert (decision.reason is None) == (decision.state == "ok")
        assert decision.probabilities is None or sum(decision.probabilities.values()) == pytest.approx(1)
    assert "nan" not in repr(pipeline.adaptation()) and "inf" not in repr(pipeline.adaptation())
    assert states(decisions, 60) == {"ok"}
