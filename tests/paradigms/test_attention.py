"""Looking away, coming back, and stimuli that mislead, in P300 and c-VEP."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import timing_faults as faults
from code_runs import CALIBRATION, CALIBRATION_SECONDS, TEST_SECONDS, code_run
from selecting import seven_items, spelled, speller, word
from signals import commands, said
from timing_faults import later

from realtime_spd.engine.pipeline import LivePipeline
from realtime_spd.engine.registry import settings_from, with_overrides
from realtime_spd.offline.replay import stream_recording
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.paradigms.cvep.stretches import RULES
from realtime_spd.paradigms.selection.attention import IN_A_TURN, Attention
from realtime_spd.paradigms.selection.lag import LagBelief
from realtime_spd.paradigms.selection.policy import Standing
from realtime_spd.paradigms.selection.tally import Choice
from realtime_spd.signal.eeg.stream import Marker

both = pytest.mark.parametrize("paradigm", ["p300", "cvep"])


def fired(pipeline, recording):
    return [step.command for step in stream_recording(pipeline, recording) if step.command]


def as_one_selection(recording):
    _, *others = (each for each in recording.markers if faults.begins(each))
    return replace(recording, markers=[each for each in recording.markers if each not in others]), others


def test_eight_hours_asleep_give_few_commands_and_teach_almost_nothing():
    """The Bayes factors have the heavy tail of real ones: at even odds, 3.8% of the selections would fire."""
    attention, false, taught = Attention(), 0, 0.0
    for peak in 0.5 / np.random.default_rng(0).random(4800):
        # A selection that does not fire at its peak runs on, and ends well under it.
        attended, at_the_end = (each / (each + attention.away_odds(IN_A_TURN)) for each in (peak, peak / 10))
        fires = attended > 0.93
        false, taught = false + fires, taught + fires * attention.present
        attention.update(IN_A_TURN, attended if fires else at_the_end, 1.0)
    assert false <= 48 and taught < 4


@pytest.mark.parametrize(("selections", "lag"), [(3, 0), (6, 15)])
def test_a_lag_that_only_a_short_stay_has_shown_is_given_up_once_the_person_has_left(selections, lag):
    belief, joint = LagBelief(RULES, 1 / 240), np.eye(2 * RULES.lag_reach + 1)[None, None]

    def conclude(at, weight, present):
        best = Choice("A", 1, 1, {}, belief.cut, joint[:, :, RULES.lag_reach + at - belief.cut.lag])
        belief.learn(SimpleNamespace(outcome=Standing(None, best, best, (), weight, present=present)))

    for _ in range(selections):
        conclude(15, 0.9, 0.95)
    assert belief.cut.lag == 15
    conclude(15, 0, 0.05)
    assert belief.cut.lag == lag


def test_after_an_absence_one_command_neither_teaches_nor_proves_that_the_person_is_back():
    pipeline = LivePipeline(speller("cvep"))
    seen = list(stream_recording(pipeline, spelled("cvep", ["rest"] * 6 + list("FAKE"), 1)))
    weights = [step.outcome.weight for step in seen if step.command]
    assert len(weights) == 4 and weights[:2] == [0, 0] and weights[3] > 0.9


def test_real_cvep_is_as_good_after_looking_away_as_before(data):
    path, coarse = data / "cvep/sub-05.npz", settings_from({"paradigm": "cvep", "signal": {"hop": 0.2}})
    pipeline = LivePipeline(train(build_dataset([code_run(path, CALIBRATION, CALIBRATION_SECONDS)], coarse))[0])
    use = code_run(path, slice(20, 40), TEST_SECONDS)
    before, learned = faults.answers(None, use, pipeline=pipeline), pipeline.adaptation()
    # In trial 92 this person's EEG follows another item than the one that was cued.
    away = later(code_run(path, slice(40, 92), TEST_SECONDS, 19, away=True), 1000)
    assert len(fired(pipeline, away)) <= 1
    assert abs(pipeline.adaptation().lag_ms - learned.lag_ms) < 5 and not pipeline.adaptation().fallbacks
    after = faults.answers(None, later(code_run(path, slice(5, 20), TEST_SECONDS), 2000), pipeline=pipeline)
    assert np.mean([each.right for each in after]) >= np.mean([each.right for each in before]) - 0.05 > 0.75


def test_a_strong_response_to_a_code_that_is_not_offered_starts_no_run_of_false_commands(data):
    """Each false command makes the person seem present again, so the first empty turns must count heavily."""
    path, usual = data / "cvep/sub-01.npz", settings_from({"paradigm": "cvep"})
    pipeline = LivePipeline(train(build_dataset([code_run(path, CALIBRATION, CALIBRATION_SECONDS)], usual))[0])
    assert len(fired(pipeline, code_run(path, slice(20, 45), TEST_SECONDS))) == 25
    assert not fired(pipeline, later(code_run(path, slice(10), TEST_SECONDS, 19, away=True), 1000))


def test_real_idle_selections_give_no_command(data):
    settings = settings_from({"paradigm": "p300", "signal": {"hop": 0.2}})
    first = seven_items(data / "seven/A2-1.mat")
    meant = [each for own in faults.selections(first) if own[0].text != "attend:rest" for each in own]
    model = train(build_dataset([replace(first, markers=meant)], settings))[0]
    run = seven_items(data / "seven/A2-2.mat")
    cues = [each.text for each in run.markers if faults.begins(each)]
    answers = faults.answers(model, run)
    assert [each.right for each in answers] == [cue != "attend:rest" for cue in cues]
    assert not any(each.wrong for each in answers)


@both
def test_a_long_rest_does_not_count_against_the_next_look(paradigm):
    endless = with_overrides(speller(paradigm), {"selection": {"limit": 2000, "seconds": 60}})
    recording = spelled(paradigm, ["rest"] * 4 + ["K"] * 2, 1)
    dense = [each for each in recording.markers if each.text != "pause"]
    whole, starts = as_one_selection(replace(recording, markers=dense))
    # The simulated screen pauses between its selections, so markers that light nothing bridge those pauses.
    prefix = "flash:Z" if paradigm == "p300" else "light:"
    bridged = [Marker(each.time + after, prefix) for each in starts for after in (-0.6, 0, 0.6, 1.2)]
    (command,) = commands(endless, replace(whole, markers=sorted(whole.markers + bridged, key=lambda each: each.time)))
    assert command.label == "K" and command.time - starts[-2].time < 2 + {"p300": 7, "cvep": 2.5}[paradigm]


@pytest.mark.parametrize(("paradigm", "long"), [("p300", {"limit": 260}), ("cvep", {"seconds": 14})])
def test_an_announced_selection_lapses_while_its_stimulus_runs_on(paradigm, long):
    first, second, *others = commands(speller(paradigm), spelled(paradigm, "F", 1, **long))
    assert {each.label for each in (first, second, *others)} == {"F"} and others and second.time - first.time > 5


@both
def test_a_signal_that_is_upside_down_is_followed_named_and_remembered(paradigm):
    pipeline, turned = LivePipeline(speller(paradigm)), replace(word(paradigm), samples=-word(paradigm).samples)
    assert [each.label for each in fired(pipeline, turned)] == list("FAKE")
    assert "upside down" in said(pipeline) and "upside down" in said(LivePipeline(pipeline.adapted_model()))


@both
def test_a_game_can_say_which_item_was_meant(paradigm):
    recording = word(paradigm)
    told = [Marker(own[-1].time, f"meant:{own[0].text[-1].lower()}") for own in faults.selections(recording)[:3]]
    lying = [Marker(each.time, "meant:L") for each in told]
    scores = []
    for extra in told, lying:
        markers = sorted(
            [Marker(m.time, "select") if faults.begins(m) else m for m in recording.markers] + extra,
            key=lambda m: m.time,
        )
        fired(pipeline := LivePipeline(speller(paradigm)), replace(recording, markers=markers))
        scores.append(pipeline.adaptation().frozen_score)
    assert scores[0] > 0.9 and scores[1] < 0.5


def test_a_few_real_items_are_chosen_sooner_than_twenty(data):
    path, coarse = data / "cvep/sub-05.npz", settings_from({"paradigm": "cvep", "signal": {"hop": 0.1}})
    model = train(build_dataset([code_run(path, slice(15), CALIBRATION_SECONDS)], coarse))[0]
    many, two = (
        np.mean(faults.answers(model, code_run(path, slice(20, 32), TEST_SECONDS, n), mode="recenter"), axis=0)
        for n in (20, 2)
    )
    assert two[0] >= many[0] and two[2] < many[2]
