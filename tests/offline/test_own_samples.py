"""No score on the samples that a model was trained on, and training from arrays and epochs."""

from dataclasses import replace

import mne
import numpy as np
import pytest
import selecting
from signals import as_raw, saved

from realtime_spd import UserError, evaluate, load_model, save_model, train
from realtime_spd.api import pool
from realtime_spd.engine.pipeline import LivePipeline
from realtime_spd.engine.portable import fitted_to
from realtime_spd.engine.registry import settings_from
from realtime_spd.io.files.starter import load_starter
from realtime_spd.io.readers import read_recording
from realtime_spd.offline.evaluation.workflow import fitted
from realtime_spd.offline.replay import stream_recording
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fingerprints import check_samples, require_unseen
from realtime_spd.offline.training.reading import read_all
from realtime_spd.signal.eeg.channels import microvolts_per_unit
from realtime_spd.signal.eeg.stream import Marker
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record_trials

QUICK = {"signal": {"hop": 0.5, "bank": []}}
REAL = {"classes": {"a": "T1", "b": "T2"}, "channels": "FC3,C3,Cz,C4,FC4", **QUICK}


@pytest.fixture(scope="module")
def first_run(data):
    raw = mne.io.read_raw(data / "eegmmidb21/S006/S006R04.edf", preload=True, verbose="error")
    return raw, fitted(build_dataset(read_all([raw], settings_from(REAL)), settings_from(REAL)))[0]


def disguises(raw):
    return {
        "the same": lambda: raw,
        "other channels, in reverse": lambda: raw.reorder_channels(raw.ch_names[:0:-1]),
        "another unit and sign": lambda: raw.apply_function(lambda x: -1000 * x),
        "rounded to 3 µV": lambda: raw.apply_function(lambda x: np.round(x / 3e-6) * 3e-6),
        "two trials of it": lambda: raw.crop(60.3, 75),
    }


@pytest.mark.parametrize("disguise", disguises(None))
def test_a_model_is_not_scored_on_its_own_samples_in_any_form(first_run, disguise, tmp_path):
    raw, model = first_run
    disguises(raw.copy())[disguise]().save(path := tmp_path / "other_raw.fif", verbose="error")
    with pytest.raises(UserError, match=r"trained on the EEG in other_raw\.fif.*leave out --model"):
        evaluate(path, model=model)


def test_no_other_recording_is_taken_for_them(first_run, data):
    others = sorted((data / "eegmmidb21").rglob("*R0[34].edf"))
    others.remove(data / "eegmmidb21/S006/S006R04.edf")
    settings = settings_from(REAL)
    require_unseen(first_run[1], build_dataset(read_all(others, settings), settings).runs)
    assert len(others) == 17 and {len(each) for each in first_run[1].info.fingerprints} == {12}


def test_a_model_is_not_scored_on_what_it_learned_from_in_use_until_it_is_reset(first_run, data, tmp_path):
    used, later = (data / f"eegmmidb21/S006/S006R{run}.edf" for run in ("08", "12"))
    list(stream_recording(pipeline := LivePipeline(first_run[1], "supervised"), read_recording(used)))
    save_model(pipeline.adapted_model(), tmp_path / "learned.npz")
    tomorrow = LivePipeline(load_model(tmp_path / "learned.npz")).adapted_model()
    with pytest.raises(UserError, match=r"has learned from the EEG in S006R08\.edf"):
        evaluate(mne.io.read_raw(used, verbose="error").crop(30, 70), model=tomorrow)
    with pytest.raises(UserError, match=r"start from has learned from the EEG in S006R08\.edf"):
        evaluate(used, start_from=tomorrow, **REAL)
    pipeline.reset()
    assert evaluate(later, model=tomorrow).trials == evaluate(used, model=pipeline.adapted_model()).trials == 15


def test_a_starter_that_has_learned_still_knows_those_samples_on_fewer_channels(day):
    pipeline = LivePipeline(fitted_to(load_starter(), day.source), "supervised")
    list(stream_recording(pipeline, day))
    fewer = fitted_to(learned := pipeline.adapted_model(), day.source, learned.channels[:7])
    with pytest.raises(UserError, match="has learned from"):
        evaluate(as_raw(day), model=fewer)


def test_selections_that_taught_a_model_are_not_scored_again():
    used = selecting.spelled("cvep", "FA", 1)
    list(stream_recording(pipeline := LivePipeline(selecting.speller("cvep")), used))
    with pytest.raises(UserError, match="has learned from"):
        evaluate(as_raw(used), model=pipeline.adapted_model())


def test_one_recording_in_two_forms_is_not_cross_validated_against_itself(first_run):
    with pytest.raises(UserError, match="same recording"):
        evaluate([first_run[0], first_run[0].copy().crop(30)], **REAL)


@pytest.fixture(scope="module")
def day():
    return record_trials(SimulatedParticipant(channels=9, rate=100), ("left", "right"), 16)


def test_arrays_and_epochs_train_as_the_continuous_recording_does(day, tmp_path):
    raw = as_raw(day)
    events, names = mne.events_from_annotations(raw, {"left": 1, "right": 2}, verbose="error")
    epochs = mne.Epochs(raw, events, names, tmin=0, tmax=4, baseline=None, verbose="error")
    labels, about = np.array(["left", "right"])[events[:, 2] - 1], {"rate": 100, "channels": raw.ch_names, **QUICK}
    from_epochs = train(epochs, output=tmp_path / "m.npz", **QUICK)
    from_trials = train(epochs.get_data(verbose="error") * 1e6, labels, **about)
    continuous = train((day.samples.T, [(each.time, each.text) for each in day.markers]), **about)
    assert from_trials.info.verdict == from_epochs.info.verdict and from_trials.channels == raw.ch_names
    assert from_epochs.info.verdict.trials == continuous.info.verdict.trials == 16
    other_day = as_raw(record_trials(SimulatedParticipant(channels=9, rate=100, session=1), ("left", "right"), 16, 1))
    cut, whole = (evaluate(other_day, model=each).accuracy for each in (from_epochs, continuous))
    assert cut > 0.7 and cut == pytest.approx(whole, abs=0.08)
    with pytest.raises(UserError, match="was trained on"):
        evaluate(raw, model=load_model(tmp_path / "m.npz"))


@pytest.mark.parametrize(
    ("given", "settings", "message"),
    [
        (np.zeros((8, 3, 400)), {"rate": 100}, r"as \(trials, labels\)"),
        ((np.zeros((8, 3, 400)), [1, 2] * 4), {}, "rate="),
        ((np.zeros((8, 3, 400)), [1, 2]), {"rate": 100}, "2 labels"),
        ((np.zeros((8, 3, 100)), [1, 2] * 4), {"rate": 100}, "cut trials, from 0 to 1 s"),
    ],
)
def test_arrays_that_cannot_serve_are_told_why(given, settings, message):
    with pytest.raises(UserError, match=message):
        train(given, **settings)


@pytest.mark.parametrize("paradigm", ["p300", "cvep"])
def test_a_selection_of_more_items_than_the_limit_is_refused(day, paradigm):
    prefix = {"p300": "flash:", "cvep": "light:"}[paradigm]

    def dataset(items):
        lit = [Marker(start + item / 50, f"{prefix}{item}") for start in (2, 12) for item in range(items)]
        markers = sorted([Marker(1.9, "attend:1"), Marker(11.9, "attend:2"), *lit], key=lambda each: each.time)
        return build_dataset([replace(day, markers=markers)], settings_from({"paradigm": paradigm}))

    assert dataset(128).runs[0].trials
    with pytest.raises(UserError, match="129 is over the limit of 128"):
        dataset(129)


def test_the_samples_of_the_model_to_start_from_are_not_scored_either(first_run, data):
    raw, model = first_run
    with pytest.raises(UserError, match="model to start from was trained on"):
        evaluate(raw, start_from=model, **REAL)
    later = read_all([data / "eegmmidb21/S006/S006R08.edf"], settings_from(REAL))
    with pytest.raises(UserError, match="This model was trained on"):
        evaluate(raw, model=fitted(build_dataset(later, settings_from(REAL), start_from=model))[0])


def test_a_person_in_two_folders_is_not_pooled(day, tmp_path):
    for name in "ab":
        saved(day, tmp_path / name / "run_raw.fif")
    with pytest.raises(UserError, match="same recording"):
        pool([tmp_path / "a", tmp_path / "b"], **QUICK)


def test_only_a_decoder_that_gets_the_starter_is_warned_of_it(first_run, caplog):
    settings = settings_from({"classes": {"left": "T1", "right": "T2"}})
    dataset = build_dataset(read_all([first_run[0]], settings), settings)
    check_samples(replace(dataset, estimator=object()))
    assert "starter" not in caplog.text
    check_samples(dataset)
    assert "starter" in caplog.text


@pytest.mark.parametrize("unit", [None, "volts", "microvolts"])
def test_the_unit_of_epochs_is_that_of_their_stored_numbers(unit):
    stored = np.random.default_rng(0).normal(size=(2, 2, 300))
    epochs = mne.EpochsArray(stored, mne.create_info(["C3", "C4"], 100, "eeg"), verbose="error")
    (recording,) = read_all([epochs], settings_from({"unit": unit}))
    microvolts = recording.samples[:][0, 0] * microvolts_per_unit(recording.source.channels[0])
    assert microvolts == pytest.approx(stored[0, 0, 0] * (1 if unit == "microvolts" else 1e6))
