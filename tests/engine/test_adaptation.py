"""All that adapts is frozen, reset and saved alike in every paradigm, and no policy commits to a late command."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import selecting
import timing_faults as faults

from realtime_spd import Chunk, load_model, save_model
from realtime_spd.engine.pipeline import LivePipeline
from realtime_spd.engine.portable import fitted_to, untrained_model
from realtime_spd.engine.registry import paradigms, with_overrides
from realtime_spd.offline.replay import stream_recording
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.signal.eeg.stream import Marker
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record, record_trials
from realtime_spd.simulation.settings import simulated_settings

every = pytest.mark.parametrize("paradigm", paradigms())


def person_of(paradigm, day):
    settings = simulated_settings({"paradigm": paradigm, "signal": {"hop": 0.125}})
    person = SimulatedParticipant(channels=6, rate=128, session=day, settings=settings)
    person.response.skill = 0.9
    return person, settings


@cache
def case(paradigm):
    """A model, and a run on another day."""
    if paradigm in ("p300", "cvep"):
        return selecting.speller(paradigm), faults.lagged(selecting.word(paradigm), 0.04)
    (earlier, settings), (later, _) = person_of(paradigm, 0), person_of(paradigm, 1)
    labels = earlier.response.usual_labels()
    return train(build_dataset([record_trials(earlier, labels, 12)], settings))[0], record_trials(later, labels, 6)


def shares(pipeline, recording):
    pipeline.restart()
    later = [Marker(each.time + 1000, each.text) for each in recording.markers]
    recording = replace(recording, times=recording.times + 1000, markers=later)
    return [step.decision.probabilities for step in stream_recording(pipeline, recording) if step.decision]


@every
def test_reset_forgets_all_that_was_learned(paradigm):
    model, run = case(paradigm)
    used, fresh = LivePipeline(model, "self"), LivePipeline(model, "self")
    list(stream_recording(used, run))
    assert used.adaptation().trials_learned and used.adapted_model().id != model.id
    used.reset()
    assert used.adaptation() == fresh.adaptation() and used.adapted_model().id == model.id
    after, expected = shares(used, run), shares(fresh, run)
    assert len(after) == len(expected) and all(
        a == pytest.approx(b, abs=1e-6) for a, b in zip(after, expected, strict=True)
    )


@every
def test_off_freezes_all_of_it_where_it_is(paradigm):
    model, run = case(paradigm)
    pipeline = LivePipeline(model, "self")
    list(stream_recording(pipeline, run))
    pipeline.set_adaptation("off")
    before = pipeline.adapted_model().id, pipeline.adaptation()
    assert any(shares(pipeline, run)) and (pipeline.adapted_model().id, pipeline.adaptation()) == before


@every
def test_what_was_learned_is_saved_whole(paradigm, tmp_path):
    model, run = case(paradigm)
    list(stream_recording(pipeline := LivePipeline(model, "self"), run))
    save_model(learned := pipeline.adapted_model(), tmp_path / "learned.npz")
    loaded = load_model(tmp_path / "learned.npz")
    assert (loaded.id, loaded.info) == (learned.id, learned.info)
    ours, theirs = (shares(LivePipeline(each), run) for each in (loaded, learned))
    assert all(a == pytest.approx(b, abs=1e-6) for a, b in zip(ours, theirs, strict=True))


def test_after_a_long_look_and_a_reset_the_next_person_gets_commands():
    (first, settings), (second, _) = person_of("ssvep", 0), person_of("ssvep", 1)
    pipeline = LivePipeline(fitted_to(untrained_model(settings), first.source))
    list(stream_recording(pipeline, record(first, [("left", 120)])))
    pipeline.reset()
    looks = record(second, [("pause", 5), ("left", 5)] * 3)
    pipeline.restart()
    pipeline.push(Chunk(looks.samples, looks.times + 200))
    assert [each.label for each in pipeline.commands] == ["left"] * 3


@every
def test_a_command_that_is_held_back_comes_as_soon_as_it_may(paradigm):
    model, run = case(paradigm)
    if paradigm == "imagery":  # The evidence must outlast the hold, and at the budget's threshold it is a brief peak.
        model = with_overrides(model, {"commands": {"threshold": 0.6}})
    first = next(step.command for step in stream_recording(LivePipeline(model), run) if step.command)
    (pipeline := LivePipeline(model)).hold_commands(first.time + 0.2)
    late = next(step.command for step in stream_recording(pipeline, run) if step.command)
    assert late.label == first.label and 0.2 <= np.round(late.time - first.time, 6) < 0.5
