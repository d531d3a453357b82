"""The false-command budget, and starting from other people."""

import json
from dataclasses import replace
from unittest.mock import patch

import msgspec
import numpy as np
import pytest
from signals import cli, commands, saved

from realtime_spd import UserError, load_model
from realtime_spd.engine.registry import settings_from, with_overrides
from realtime_spd.interface.operating_point import OperatingPoint, point_within
from realtime_spd.io.readers import read_recording
from realtime_spd.offline.evaluation import workflow
from realtime_spd.offline.evaluation.cross_validation import evaluate, evaluate_model
from realtime_spd.offline.evaluation.scoring.budget import likely_range
from realtime_spd.offline.evaluation.scoring.verdicts import control_verdict
from realtime_spd.offline.evaluation.summary import mixed_participants
from realtime_spd.offline.evaluation.workflow import start_of
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record, record_trials

CLASSES = ("left", "right")
COARSE = settings_from({"signal": {"hop": 0.5, "bank": []}})


def person(day=0):
    return SimulatedParticipant(channels=9, rate=100, session=day)


@pytest.fixture(scope="module")
def calibration():
    settings = settings_from({"signal": {"hop": 0.25, "bank": []}})
    return build_dataset([record_trials(person(), CLASSES, 40, free_rest=40)], settings)


@pytest.fixture(scope="module")
def scores(calibration):
    return evaluate(calibration, jobs=1)[0]


@pytest.fixture(scope="module")
def trained(calibration, scores):
    with patch.object(workflow, "evaluate", return_value=[scores]):
        return workflow.train_and_score(calibration, None)


def test_free_rest_gives_two_classes_a_rest_and_a_verdict_on_control(trained):
    assert trained.model.classes == ["left", "right", "rest"]
    assert "in 10 commands, after" in trained.verdict.text and "s of rest, so anywhere from" in trained.verdict.text


def test_the_budget_holds_on_other_days_rest(trained):
    days = [record(person(day), [("", 300)]) for day in (1, 2, 3)]
    for budget in (1, 3):
        model = with_overrides(trained.model, {"commands": {"false_per_minute": budget}})
        assert budget / 2 <= sum(len(commands(model, day)) for day in days) / 15 <= budget * 2


def test_a_given_threshold_wins_and_a_budget_without_rest_is_said_to_do_nothing(trained, model, caplog):
    assert with_overrides(trained.model, {"commands": {"false_per_minute": 0.1, "threshold": 0.55}}).threshold == 0.55
    assert with_overrides(model, {"commands": {"false_per_minute": 0.1}}).threshold == 0.7
    assert "no effect" in caplog.text


def test_the_point_within_a_budget_and_the_doubt_about_a_rate():
    curve = [OperatingPoint(*point, 0, 1.0, None) for point in ((0.5, 0.9), (0.6, 4), (0.7, 1), (0.8, 0.2))]
    assert [point_within(curve, budget).threshold for budget in (5, 1, 0.5, 0.01)] == [0.5, 0.7, 0.8, 0.8]
    assert likely_range(0, 2) == pytest.approx((0, -np.log(0.05) / 2))


def test_a_verdict_does_not_call_a_model_good_whose_commands_mostly_miss(scores):
    def text(hit_rate):
        commands = msgspec.structs.replace(scores.commands, hit_rate=hit_rate)
        changed = msgspec.structs.replace(scores, commands=commands, trial_accuracy=0.9, balanced_accuracy=0.8)
        return control_verdict(changed).text

    assert "counting stretches of rest" in text(0.8) and text(0.8).endswith("good enough for feedback.")
    assert text(0.3).endswith("not yet for reliable commands.")


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    """Three people, on caps and at rates of their own."""
    folder = tmp_path_factory.mktemp("pool")
    (config := folder / "coarse.toml").write_text("signal = {hop = 0.5, bank = []}")
    for seed, (channels, rate) in enumerate([(9, 100), (13, 128), (11, 100)], 1):
        recording = record_trials(SimulatedParticipant(seed, channels, rate), CLASSES, 20, seed)
        saved(recording, folder / f"p{seed}" / "run_raw.fif")
    printed = cli("pool", *sorted(folder.glob("p?")), "--config", config, "-o", folder / "pool.npz")
    return folder / "pool.npz", printed


def newcomer(trials, day=0, channels=7):
    return record_trials(SimulatedParticipant(9, channels, 125, session=day), CLASSES, trials, day)


def test_a_pool_is_scored_on_new_people_and_serves_one_at_another_rate(pool):
    model = load_model(pool[0])
    assert (model.info.people, len(model.channels), model.info.verdict.trials) == (3, 9, 60)
    assert "for a new person" in pool[1]
    assert evaluate_model(model, [newcomer(20, 1, 9)], {})[0].accuracy > 0.65


def test_a_few_trials_go_further_from_a_pool(pool):
    test, scores = newcomer(30, 1), {"nothing": [], pool[0]: []}
    for few in (newcomer(8, day) for day in (2, 3, 4)):
        for start, own in scores.items():
            dataset = build_dataset([few], COARSE, start_from=start_of(start, None))
            own.append(evaluate_model(train(dataset)[0], [test], {})[0].accuracy)
    assert np.mean(scores[pool[0]]) > np.mean(scores["nothing"]) + 0.02


def test_a_start_with_other_classes_is_refused(pool):
    dataset = build_dataset([record_trials(person(), ("hands", "feet"), 6)], COARSE)
    with pytest.raises(UserError, match="two or more of these classes: feet, hands"):
        train(replace(dataset, start_from=load_model(pool[0])))


def test_files_of_different_participants_are_pointed_out(pool, tmp_path):
    run, coarse = newcomer(2), ("--config", pool[0].with_name("coarse.toml"))
    coded = [saved(run, tmp_path / name) for name in ("subject01/a_raw.fif", "S002R04_raw.fif", "s1_raw.fif")]
    assert [read_recording(path).participant for path in coded] == ["subject01", "S002", None]
    assert mixed_participants([replace(run, participant="p1"), run]) is None
    files = [saved(newcomer(6, day, 3), tmp_path / f"sub-0{day}_task-mi_eeg.fif") for day in (1, 2)]
    assert "different participants" in cli("train", *files, *coarse, "-o", tmp_path / "m.npz")
    assert "different participants" in json.loads(cli("evaluate", *files, *coarse, "--json"))["notes"][0]
