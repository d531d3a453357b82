"""No command, and no deflection, that the person did not mean."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import signal
from signals import said

from realtime_spd import UserError
from realtime_spd.engine.pipeline import LivePipeline
from realtime_spd.engine.portable import fitted_to, untrained_model
from realtime_spd.engine.registry import settings_from
from realtime_spd.interface.feed import DisplayStatus
from realtime_spd.interface.operating_point import OperatingPoint
from realtime_spd.offline.evaluation.cross_validation import evaluate, evaluate_model
from realtime_spd.offline.evaluation.scoring.budget import worth_choosing
from realtime_spd.offline.evaluation.workflow import train_and_score
from realtime_spd.offline.replay import stream_recording
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.paradigms.ssvep.spectrum import suited_targets
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record, record_trials

COARSE = {"signal": {"hop": 0.125}}
USUAL, ON_ALPHA = (
    settings_from({"targets": dict(zip("abc", hertz, strict=True)), **COARSE}) for hertz in ((13, 17, 21), (10, 14, 17))
)


def recorded(schedule, settings=USUAL, **options):
    person = SimulatedParticipant(settings=settings, session=1, **options)
    person.response.skill = 0.7
    return record(person, schedule)


def decoded(recording, settings=USUAL, screen=None, model=None):
    pipeline = LivePipeline(fitted_to(model or untrained_model(settings), recording.source))
    pipeline.show(screen)
    steps = list(stream_recording(pipeline, recording))
    return pipeline, [step.decision for step in steps], [step.command.label for step in steps if step.command]


def with_rhythm(recording, hertz, width, microvolts, seed=0):
    """A rhythm from one source. With no width, it is a pure sine."""
    rng, times = np.random.default_rng(seed), recording.times
    swing = np.ones(len(times))
    if width:
        smooth = signal.butter(2, width / 2, fs=recording.source.rate, output="sos")
        swing = signal.sosfilt(smooth, rng.normal(size=(len(times) + 5000, 2)) @ (1, 1j))[5000:]
    wave = (swing * np.exp(2j * np.pi * hertz * times)).real
    pattern = rng.normal(1, 0.4, recording.samples.shape[1])
    return replace(recording, samples=recording.samples + np.outer(microvolts * wave / wave.std(), pattern))


@pytest.mark.parametrize(("width", "microvolts"), [(0, 2), (0, 4), (0.8, 3), (0.8, 8)])
def test_a_sharp_peak_of_the_person_s_own_hardly_fires(width, microvolts):
    pipeline, _, commands = decoded(with_rhythm(recorded([("", 120)]), 13, width, microvolts))
    assert len(commands) <= 1 and "Target a sits on one of this person's own rhythms" in said(pipeline)


def test_time_without_flicker_is_a_baseline_that_looks_do_not_wear_away():
    dark = with_rhythm(recorded([("", 20)]), 13, 0, 2)
    pipeline, decisions, commands = decoded(dark, screen=DisplayStatus(60, 0, False))
    assert not commands and {each.label for each in decisions} == {None, "rest"}
    pipeline.show(DisplayStatus(60, 0, True))
    pipeline.restart()
    later = with_rhythm(recorded([("", 40)]), 13, 0, 2 * (np.arange(10_000) // 1000 % 2))  # The peak comes and goes.
    assert not any(step.command for step in stream_recording(pipeline, later)) and decoded(later)[2]


def test_the_cap_coming_off_is_bad_signal_with_no_calibration():
    recording = recorded([("", 70)])
    recording.samples[recording.times >= 30] = np.random.default_rng(0).normal(0, 30, (10_000, 8))
    pipeline, decisions, _ = decoded(recording)
    assert {each.state for each in decisions if each.time > 33} == {"bad_signal"}
    assert pipeline.adaptation().reanchors == 0


@pytest.mark.parametrize("period", [np.inf, 8], ids=["steady", "comes and goes"])
@pytest.mark.parametrize(("rate", "hum", "target"), [(125, 100, 25), (128, 150, 22), (160, 180, 20)])
def test_a_folded_harmonic_of_the_mains_is_named_and_fires_nothing(rate, hum, target, period):
    settings = settings_from({"targets": {"a": 15, "b": target}, **COARSE})
    looks = recorded([("rest", 20), ("a", 5), ("rest", 5)], settings, rate=rate)
    pipeline, _, commands = decoded(
        with_rhythm(looks, hum + 0.03, 0, 4 * ((looks.times // period % 2 == 1) | (period > 30))), settings
    )
    assert commands == ["a"] and "Target b lies on hum from the mains" in said(pipeline)
    assert "rhythms" not in said(pipeline)


def test_a_target_on_a_weak_harmonic_of_the_mains_fires_while_there_is_no_hum():
    settings = settings_from({"targets": {"a": 13, "b": 16}, **COARSE})  # 128 Hz folds 240 Hz to 16 Hz.
    assert decoded(recorded([("rest", 5), ("b", 5)], settings, rate=128), settings)[2] == ["b"]


def test_hum_on_a_target_s_second_harmonic_is_not_learned_as_its_response():
    settings = settings_from({"targets": {"a": 30, "b": 19}, **COARSE})
    looks = recorded([("a", 4), ("rest", 3), ("b", 4), ("rest", 3)] * 4 + [("rest", 60)], settings)
    swelling = 20 * (1 + (looks.times > 60) * (looks.times // 5 % 2))  # As when a machine nearby switches on and off.
    assert decoded(with_rhythm(looks, 60, 0, swelling), settings)[2] == ["a", "b"] * 4


def test_a_target_that_the_screen_cannot_draw_fires_neither_itself_nor_its_alias():
    settings = settings_from({"targets": {"a": 13, "b": 17, "c": 14.5}, **COARSE})
    looks = recorded([step for name in "abc" for step in (("rest", 4), (name, 5))], settings)
    assert decoded(looks, settings, DisplayStatus(60, 0, True))[2] == ["a", "b", "c"]
    pipeline, _, commands = decoded(looks, settings, DisplayStatus(30, 0, True))
    assert commands == ["c"] and "At 30 frames a second, a look at a, b" in said(pipeline)


@pytest.mark.parametrize("calibrated", [False, True])
def test_closed_eyes_fire_nothing_and_a_look_at_10_hz_still_does(calibrated):
    person = SimulatedParticipant(settings=ON_ALPHA)
    model = train(build_dataset([record_trials(person, [*"abc", "rest"], 16)], ON_ALPHA))[0] if calibrated else None
    rest = recorded([("", 45)], ON_ALPHA)
    for seed, (hertz, width, size) in enumerate([(10, 1, 25), (10.2, 0.5, 30), (9.8, 1.5, 15), (10, 0, 20)]):
        closed = with_rhythm(rest, hertz, width, size * (rest.times > 25), seed)
        assert decoded(closed, ON_ALPHA, model=model)[2] == [], seed
    looks = recorded([("rest", 5), ("a", 5)] * 3, ON_ALPHA)
    assert evaluate_model(model or untrained_model(ON_ALPHA), [looks], {})[0].commands.hit_rate == 1


def test_a_target_works_at_once_after_a_look_of_two_minutes():
    assert decoded(recorded([("rest", 10), ("a", 120), *[("rest", 3), ("a", 4)] * 8]))[2] == ["a"] * 9


def test_peaks_at_other_frequencies_than_declared_are_named():
    looks = record_trials(SimulatedParticipant(settings=USUAL), [*"abc", "rest"], 16)
    declared = settings_from({"targets": {"a": 13, "b": 21, "c": 15}, **COARSE})
    assert (
        "b at 17.0 Hz, not 21, c at 21.0 Hz, not 15"
        in evaluate(build_dataset([looks], declared), jobs=1)[0].verdict.text
    )
    assert "peaks" not in evaluate_model(untrained_model(USUAL), [looks], {})[0].verdict.text


def test_frequencies_are_chosen_to_suit_the_person_and_the_screen():
    rest = recorded([("", 20)])
    usual = suited_targets("abc", rest.samples, 250)
    assert settings_from({"targets": usual}) and min(usual.values()) > 12.5
    moved = suited_targets("abc", with_rhythm(rest, usual["a"], 0.8, 5).samples, 250)
    assert all(abs(hertz - usual["a"]) >= 1 for hertz in moved.values())
    assert max(suited_targets("abc", rest.samples[:10] * np.nan, 250, 30).values()) < 15
    with pytest.raises(UserError, match="no room for 12 targets"):
        suited_targets("abcdefghijkl", rest.samples, 250, 20)


def test_a_threshold_that_gains_no_hits_is_not_offered():
    def lowest(*hits):
        return worth_choosing([OperatingPoint(0.5 + at / 10, 0, 0, hit, None) for at, hit in enumerate(hits)])[
            0
        ].threshold

    assert [lowest(0.7, 0.6, 0.5), lowest(0.7, 0.7, 0.5), lowest(1, 1, 0.95, 0.8), lowest(1, 1, 1, 1, 1)] == [
        0.5,
        0.6,
        0.7,
        0.8,
    ]


def strong(day):
    person = SimulatedParticipant(1, session=day)
    person.response.skill = 0.9
    return person


@pytest.fixture(scope="module")
def strong_model():
    calibration = record_trials(strong(0), ("right", "left"), 40, free_rest=30)
    return train_and_score(build_dataset([calibration], settings_from({"signal": {"hop": 0.25}})), None, jobs=1).model


def test_a_strong_user_at_rest_gets_few_commands_and_an_axis_of_zero(strong_model):
    _, decisions, commands = decoded(record(strong(1), [("", 180)]), model=strong_model)
    axis = np.abs([each.axis for each in decisions])
    assert len(commands) <= 3 and np.mean(axis == 0) > 0.85 and axis.mean() < 0.05
    assert (
        evaluate_model(strong_model, [record_trials(strong(1), ("left", "right"), 25)], {})[0].commands.hit_rate >= 0.88
    )


def test_the_axis_follows_each_hand_smoothly_and_drops_on_bad_signal(strong_model):
    recording = record(strong(1), [("rest", 10), ("left", 6), ("rest", 4), ("right", 8)])
    recording.samples[recording.times > 26] = np.nan
    _, decisions, _ = decoded(recording, model=strong_model)
    times, axis = np.array([(each.time, each.axis) for each in decisions]).T
    assert axis[(times > 14) & (times < 16)].mean() < -0.7 and axis[(times > 24) & (times < 26)].mean() > 0.7
    assert np.abs(np.diff(axis[times < 26])).max() < 0.5 and np.abs(axis).max() == 1 and axis[-1] == 0
    assert {each.axis for each in decoded(recorded([("", 3)]))[1]} == {None}
