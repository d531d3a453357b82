from dataclasses import replace
from itertools import islice, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from signals import RATE, accuracy, between, decode, rows, simulated_dataset, steps, usual_model

from realtime_spd import Chunk, Pipeline, UserError, load_model, save_model
from realtime_spd.engine.pipeline import LivePipeline
from realtime_spd.geometry import logm
from realtime_spd.offline.replay import stream_recording
from realtime_spd.offline.training.fitting import train
from realtime_spd.signal.eeg.stream import Marker
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record


def test_decodes_another_day_with_one_decision_a_hop(model, run):
    decisions = decode(model, run.samples)
    assert [decision.sample for decision in decisions] == list(range(12, len(run.times) + 1, 12))
    assert all((decision.state == "warming_up") == (decision.sample < 500) for decision in decisions)
    assert 0.8 < accuracy(decisions, run.markers) < 1


@settings(max_examples=12)
@given(cuts=st.lists(st.integers(0, 5000), max_size=60), adapt=st.sampled_from(["recenter", "supervised", "self"]))
def test_any_chunking_gives_the_same_decisions(coarse_model, run, cuts, adapt):
    samples, times = run.samples[:5000].copy(), run.times[:5000].copy()
    samples[700:705], samples[2000:2300, 3], times[3500:] = np.nan, 0, times[3500:] + 1

    def decisions(edges):
        pipeline = Pipeline(coarse_model, adapt)
        for marker in run.markers:
            pipeline.mark(marker.text, marker.time)
        return [d for a, b in pairwise(edges) for d in pipeline.push(Chunk(samples[a:b], times[a:b]))]

    assert decisions([0, *sorted(cuts), 5000]) == decisions([0, 5000])


def test_later_samples_change_no_earlier_decision(model, run):
    changed = run.samples[:6100].copy()
    changed[6000:] *= 1.5
    original, other = decode(model, run.samples[:6100]), decode(model, changed)
    assert original[:500] == other[:500]
    assert original[500] != other[500]


def test_leaves_its_input_and_its_model_alone(coarse_model, run):
    samples = run.samples.astype(float)
    samples[100] = np.nan
    before, arrays = samples.copy(), {name: array.copy() for name, array in coarse_model.arrays().items()}
    decode(coarse_model, samples, adapt="self")
    assert np.array_equal(samples, before, equal_nan=True)
    assert all(np.array_equal(array, arrays[name]) for name, array in coarse_model.arrays().items())


def test_a_chunk_of_the_wrong_shape_is_refused(coarse_model, run):
    with pytest.raises(UserError, match=r"\(n, 22\)"):
        decode(coarse_model, run.samples.T, run.times)


def test_a_window_never_sees_what_it_moved(model, run):
    adapting, frozen = (decode(model, run.samples[:1000], adapt=mode) for mode in ("recenter", "off"))
    first_step = 41 + 21  # Warm-up, then one pool of hops.
    assert adapting[:first_step] == frozen[:first_step]
    assert adapting[first_step] != frozen[first_step]


def test_recentering_undoes_changed_gains(coarse_model, run):
    changed = run.samples * np.random.default_rng(2).lognormal(0, 0.2, 22)
    assert (
        accuracy(decode(coarse_model, changed), run.markers, 20)
        > accuracy(decode(coarse_model, run.samples), run.markers, 20) - 0.05
    )
    pipeline = Pipeline(coarse_model)
    pipeline.push(Chunk(changed, run.times))
    assert pipeline.adaptation().reference_shift > 1


@pytest.fixture(scope="module")
def coarsest_model():
    return usual_model(0.5)


@pytest.mark.parametrize("settled", [0, 12])
def test_holding_one_class_for_30_s_does_not_flip_the_output(coarsest_model, settled):
    """On half of the benchmark's days, where recentering costs a held class about 0.05."""
    shares = {"off": [], "recenter": []}
    for day in range(25, 49):
        label = ("left", "right")[day % 2]
        person = SimulatedParticipant(session=day)
        schedule = [*islice(person.response.trials(("left", "right"), day), 2 * settled), (label, 32)]
        held = record(person, schedule)
        for mode, own in shares.items():
            late = between(decode(coarsest_model, held.samples, adapt=mode), held.times[-1] - 15)
            own.append(np.mean([decision.label == label for decision in late]))
    assert np.mean(shares["recenter"]) > max(0.75, np.mean(shares["off"]) - 0.05), shares


def test_accuracy_after_an_hour_of_drift_is_as_good_as_at_its_start(coarsest_model):
    """The same five minutes twelve times over, so that the drift is all that differs."""
    person = SimulatedParticipant(session=3, drift=0)
    part = record(person, islice(person.response.trials(("left", "right"), 0), 93))
    growth, seconds = np.random.default_rng(0).normal(0, 0.3, 22) / 3600, len(part.times) / RATE
    pipeline, scores = Pipeline(coarsest_model), []
    for start in np.arange(12) * seconds:
        drifted = part.samples * np.exp(np.outer(start + part.times, growth))
        decisions = pipeline.push(Chunk(drifted, start + part.times))
        scores.append(accuracy(decisions, [Marker(start + marker.time, marker.text) for marker in part.markers]))
    assert scores[-1] >= scores[0] - 0.01 > 0.8
    assert pipeline.adaptation().reference_shift > 2


def supervised(model, run, delay):
    pipeline, waiting = Pipeline(model, "supervised"), list(run.markers)
    decisions = []
    for second in range(len(run.times) // RATE):
        while waiting and waiting[0].time + delay <= second:
            pipeline.mark(waiting[0].text, waiting.pop(0).time)
        decisions += pipeline.push(Chunk(run.samples[rows(second, second + 1)], run.times[rows(second, second + 1)]))
    return pipeline, decisions


def test_a_cue_is_used_only_after_its_trial(coarse_model, run):
    _, decisions = supervised(coarse_model, run, delay=-10)
    unsupervised, end = decode(coarse_model, run.samples), run.markers[1].time + 4
    assert between(decisions, 0, end) == between(unsupervised, 0, end)
    assert between(decisions, end + 0.5)[0] != between(unsupervised, end + 0.5)[0]


def test_late_cues_are_placed_by_timestamp(coarse_model, run):
    prompt, late = (supervised(coarse_model, run, delay)[0].adaptation() for delay in (0, 5))
    assert prompt.trials_learned == late.trials_learned == 12
    assert late.centroid_shifts == pytest.approx(prompt.centroid_shifts, rel=0.02)
    assert min(late.centroid_shifts.values()) > 0.05


def test_supervised_learning_goes_on_while_a_channel_is_rebuilt(coarse_model, run):
    pipeline, _ = supervised(coarse_model, replace(run, samples=run.samples * (np.arange(22) != 3)), 0)
    assert pipeline.adaptation().trials_learned == 12


def test_the_adapted_model_s_patterns_follow_its_classes(coarse_model, run):
    swapped = [Marker(each.time, {"left": "right", "right": "left"}.get(each.text, each.text)) for each in run.markers]
    adapted = supervised(coarse_model, replace(run, markers=swapped), 0)[0].adapted_model()
    moves = (
        adapted.patterns[:2] - coarse_model.patterns[:2],
        logm(adapted.decoder.centroids) - logm(coarse_model.decoder.centroids),
    )
    assert np.abs(moves[0]).max() > 0.01 and np.corrcoef([each.ravel() for each in moves])[0, 1] > 0.8


@pytest.mark.parametrize("before", [3, 20])
def test_an_artifact_after_a_restart_does_not_become_the_reference(coarse_model, run, before):
    pipeline = Pipeline(coarse_model)
    pipeline.push(Chunk(run.samples[rows(0, before)], run.times[rows(0, before)]))
    pipeline.restart()
    decisions = pipeline.push(Chunk(8 * run.samples[rows(30, 39)], run.times[rows(30, 39)]))
    assert {each.label for each in decisions} == {None} and not pipeline.commands
    assert pipeline.adaptation().reanchors == 0


def test_adaptation_can_be_frozen_saved_and_reset(coarse_model, run, tmp_path):
    pipeline, _ = supervised(coarse_model, run, 0)
    pipeline.set_adaptation("off")
    pipeline.restart()
    moved = pipeline.adaptation()
    frozen = pipeline.push(Chunk(run.samples, run.times))
    assert pipeline.adaptation() == moved

    save_model(pipeline.adapted_model(), tmp_path / "tomorrow.npz")
    tomorrow = decode(load_model(tmp_path / "tomorrow.npz"), run.samples, adapt="off")
    assert [d.probabilities for d in tomorrow] == [d.probabilities for d in frozen]
    assert tomorrow[0].model != coarse_model.id

    pipeline.reset()
    assert (pipeline.adaptation().reference_shift, pipeline.adaptation().centroid_shifts) == (
        0,
        {"left": 0, "right": 0},
    )


@pytest.mark.parametrize("decoder", ["mdrm", "fgmdrm", "rjdrdl"])
def test_every_decoder_runs_live_from_a_file(decoder, run, tmp_path):
    trained, _ = train(
        simulated_dataset(
            trials=24, decoder=decoder, signal={"hop": 0.25, "bank": []}, rjdrdl={"dimension": 6, "alternations": 2}
        )
    )
    save_model(trained, tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    assert steps(loaded, run)[-1].decision == steps(trained, run)[-1].decision
    if decoder == "rjdrdl":
        with pytest.raises(UserError, match="cannot adapt"):
            Pipeline(loaded, "supervised")
    pipeline = LivePipeline(loaded, "recenter" if decoder == "rjdrdl" else "supervised")
    assert accuracy([step.decision for step in stream_recording(pipeline, run)], run.markers) > 0.75
