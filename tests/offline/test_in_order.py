"""Evaluating a model over several recordings, with or without carrying what it learns."""

import base64
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import realtime_spd
from realtime_spd import UserError, save_model
from realtime_spd.cli.app import app
from realtime_spd.engine.portable import untrained_model
from realtime_spd.engine.registry import settings_from
from realtime_spd.io import export
from realtime_spd.offline.evaluation.comparison import paired_interval
from realtime_spd.offline.evaluation.cross_validation import model_dataset
from realtime_spd.offline.evaluation.streaming import stream
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.signal.eeg.stream import Source
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record_trials


@pytest.fixture(scope="module")
def small_model():
    calibration = record_trials(SimulatedParticipant(rate=128), ("left", "right"), 40)
    return train(build_dataset([calibration], settings_from({"signal": {"hop": 0.5, "bank": []}})))[0]


@pytest.fixture(scope="module")
def days():
    """A day on which the response lies one electrode away from the calibration's, in two runs."""
    person = SimulatedParticipant(rate=128, session=1, pattern_drift=2)
    return [record_trials(person, ("left", "right"), 24, seed=seed) for seed in (1, 2)]


@pytest.fixture(scope="module")
def short_days():
    return [
        record_trials(SimulatedParticipant(rate=128, session=1), ("left", "right"), 6, seed=seed) for seed in (1, 2)
    ]


@pytest.fixture(scope="module")
def files(days, tmp_path_factory):
    folders = [tmp_path_factory.mktemp("day") for _ in days]
    return [export.write_file(export.on_a_grid(day), at / "run_raw.fif") for day, at in zip(days, folders, strict=True)]


def decided(tables):
    return [[each.probabilities for each in table.decisions] for table in tables]


def test_what_is_learned_in_one_file_is_there_in_the_next_only_in_order(small_model, short_days):
    (model, dataset), courses = model_dataset(small_model, short_days, {}, "auto"), ([], [])
    afresh, carried = (stream(model, dataset.runs, "supervised", bool(at), course=courses[at]) for at in (0, 1))
    assert decided(afresh)[0] == decided(carried)[0] and decided(afresh)[1] != decided(carried)[1]
    assert courses[1][-1].status.trials_learned == 2 * courses[0][-1].status.trials_learned == 12
    onsets = [[cue.onset - each[1].origin for cue in each[1].cues] for each in (afresh, carried)]
    assert onsets[1] == pytest.approx(onsets[0]) and len(onsets[0]) == 6


def test_a_pool_carries_its_learning_to_a_file_at_another_rate(small_model, short_days):
    first, second = short_days
    faster = replace(second, source=Source("b", second.source.rate * 1.01, second.source.channels))
    model, dataset = model_dataset(small_model.with_info(people=3), [first, faster], {}, "auto")
    carried = decided(stream(model, dataset.runs, "supervised", True))
    assert carried[1] != decided(stream(model, dataset.runs[1:], "supervised"))[0]


def test_ssvep_with_no_calibration_carries_its_reference(short_days):
    settings = settings_from({"targets": {"left": 13, "right": 17}, "signal": {"hop": 0.5}})
    model, dataset = model_dataset(untrained_model(settings), short_days, {}, "all")
    afresh, carried = (decided(stream(model, dataset.runs, "recenter", in_order, "all")) for in_order in (False, True))
    assert afresh[0] == carried[0] and afresh[1] != carried[1]


def test_the_command_scores_each_file_compares_the_modes_and_writes_a_report(small_model, files, tmp_path):
    save_model(small_model, model := tmp_path / "monday.npz")
    arguments = [*files, "--model", model, "--adapt", "off,supervised", "--in-order", "--report", tmp_path / "r.html"]
    result = CliRunner().invoke(app, ["evaluate", *map(str, arguments), "--json"], catch_exceptions=False)
    scores = json.loads(result.stdout)
    frozen, learning = ([row["accuracy"] for row in each["by_file"]] for each in scores["results"])
    assert len(learning) == 2 and learning[1] > frozen[1] + 0.1 and not scores["notes"]
    gain = scores["comparisons"][0]
    assert gain["low"] < gain["difference"] < gain["high"] and (gain["adapt"], gain["trials"]) == ("supervised", 48)
    assert gain["difference"] == pytest.approx(np.mean(learning) - np.mean(frozen), abs=0.02)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert re.search(r"Model monday \(\w+\), trained \d{4}-\d\d-\d\d", page) and "95% interval" in page
    assert "held fixed (off); updated online" in page and "held-out" not in page.lower()
    assert b"Distance from the loaded model" in b"".join(map(base64.b64decode, re.findall(r'base64,([^"]+)', page)))


def test_python_says_that_files_start_afresh_and_its_report_has_the_frozen_model(small_model, short_days, tmp_path):
    scores = realtime_spd.evaluate(short_days, model=small_model, adapt="recenter", report=tmp_path / "r.html")
    assert "afresh" in scores.notes[0] and len(scores.results) == 1
    assert "tslda, off" in (tmp_path / "r.html").read_text("utf-8")
    with pytest.raises(UserError, match="needs a model"):
        realtime_spd.evaluate(short_days, in_order=True, paradigm="p300")


@pytest.mark.parametrize(("trials", "gain", "loss"), [(10, 0.2, 0.0), (40, 0.15, 0.05), (200, 0.1, 0.1)])
def test_the_interval_holds_the_true_difference_19_times_in_20(trials, gain, loss):
    draws = np.random.default_rng(0).choice([1, -1, 0], (400, trials), p=[gain, loss, 1 - gain - loss])
    assert np.mean([low <= gain - loss <= high for _, low, high in map(paired_interval, draws)]) > 0.93
