"""The public Python interface, its examples, and classifiers of one's own."""

import doctest
import inspect
import json
import sys
from pathlib import Path

import pytest
from pyriemann.classification import MDM
from signals import as_raw, cli, commands, saved, unpacked
from sklearn.svm import LinearSVC

import realtime_spd
from realtime_spd import UserError, geometry, load_model, save_model
from realtime_spd.engine.portable import untrained_model
from realtime_spd.engine.registry import settings_from
from realtime_spd.io.files.model_file import model_to_bytes
from realtime_spd.io.xdf import journal
from realtime_spd.io.xdf.writer import Recorder
from realtime_spd.offline.training.pooling import pooled_dataset
from realtime_spd.offline.training.reading import with_recorded_task
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record_trials

FIXTURES = Path(__file__).with_name("fixtures")
PUBLIC = [getattr(realtime_spd, name) for name in realtime_spd.__all__ if name != "__version__"]
PUBLIC += [function for name, function in inspect.getmembers(geometry, inspect.isfunction) if name in geometry.__all__]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, coarse_model, run):
    path = tmp_path_factory.mktemp("examples")
    save_model(coarse_model, path / "model.npz")
    saved(run, path / "run1_raw.fif")
    return path


@pytest.fixture(scope="module")
def small():
    return record_trials(SimulatedParticipant(channels=5), ("left", "right"), 16)


@pytest.mark.parametrize("public", PUBLIC, ids=lambda public: public.__name__)
def test_each_public_name_has_an_example_that_runs(public, folder, monkeypatch):
    monkeypatch.chdir(folder)
    names = dict(vars(sys.modules[public.__module__]))
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(public), names, public.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def test_an_mne_object_trains_and_scores_as_its_file_does(small, tmp_path):
    path, classes = saved(small, tmp_path / "a_raw.fif"), {"l": "left", "r": "right"}
    settings = {"signal": {"bank": [], "hop": 0.2}}
    model = realtime_spd.train(as_raw(small), classes, output=tmp_path / "m.npz", **settings)
    assert load_model(tmp_path / "m.npz").info == model.info
    scores = realtime_spd.evaluate([path], classes=classes, **settings)
    assert scores["accuracy"] == scores.accuracy == pytest.approx(model.info.verdict.accuracy, abs=0.01)
    assert [row["label"] for row in scores["by_trial"]] == [m.text[0] for m in small.markers if m.text != "pause"]
    assert [(row["file"], row["trials"]) for row in scores["by_file"]] == [("a_raw.fif", 16)]


def test_evaluate_with_a_model_scores_it_and_trains_nothing(folder):
    path, model_path = folder / "run1_raw.fif", folder / "model.npz"
    right = json.loads(cli("evaluate", path, "--model", model_path, "--json"))["accuracy"]
    swapped = realtime_spd.evaluate(path, {"left": "right", "right": "left"}, model=model_path)["accuracy"]
    assert right > 0.8 and swapped == pytest.approx(1 - right)


@pytest.mark.parametrize("classifier", [MDM(), LinearSVC()], ids=["on matrices", "on vectors"])
def test_a_classifier_of_one_s_own_is_never_in_the_file(small, tmp_path, classifier):
    model = realtime_spd.train(
        as_raw(small), classifier=classifier, output=tmp_path / "m.npz", signal={"hop": 0.5, "bank": []}
    )
    assert model.info.verdict.accuracy > 0.55
    assert type(classifier).__name__.encode("utf-32-le") not in (tmp_path / "m.npz").read_bytes()
    with pytest.raises(UserError, match="--classifier"):
        load_model(tmp_path / "m.npz")
    assert commands(load_model(tmp_path / "m.npz", classifier), small) == commands(model, small)


def test_the_operator_names_a_classifier_on_the_command_line(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "my_lab.py").write_text("from pyriemann.classification import MDM\n\ndef make():\n    return MDM()\n")
    saved(small, tmp_path / "a_raw.fif")
    (tmp_path / "coarse.toml").write_text("signal.hop = 0.5\nsignal.bank = []")
    assert "custom model" in cli(
        "train", "a_raw.fif", "--config", "coarse.toml", "--classifier", "my_lab:make", "-o", "m.npz"
    )
    assert '"state":"ok"' in cli("replay", "a_raw.fif", "--model", "m.npz", "--classifier", "my_lab:make")


def test_the_service_s_own_recording_gets_its_live_score_first(tmp_path):
    path = unpacked("release-1/session.xdf.gz", tmp_path / "session.xdf")
    (coarse := tmp_path / "coarse.toml").write_text("signal.hop = 0.5\nsignal.bank = []")
    first, *rest = cli("evaluate", path, "--config", coarse).splitlines()
    assert first.startswith("Live score of session.xdf") and "Retrained and cross-validated" in rest[1]
    scores = realtime_spd.evaluate(path, classes={"a": "no such marker", "b": "left"})
    assert scores["live"][0]["trials"] > 10 and "only the live score" in scores["notes"][0]


def recorded_with(model, path):
    recorder = Recorder(path)
    recorder.text(recorder.streams[journal.JOURNAL], 0.0, journal.Entry(0, journal.Loaded(model_to_bytes(model))))
    recorder.close(wait=10)
    return path


def flickering(**targets):
    return untrained_model(settings_from({"targets": targets}))


def test_recordings_of_different_tasks_are_not_mixed(coarse_model, tmp_path):
    first = recorded_with(flickering(a=13, b=17), tmp_path / "a.xdf")
    assert with_recorded_task([first, recorded_with(flickering(b=17, a=13), tmp_path / "b.xdf")], {})["targets"]
    for other, task in ((coarse_model, "imagery"), (flickering(a=17, b=13), "ssvep a=17 b=13")):
        with pytest.raises(UserError, match=f"a.xdf holds ssvep a=13 b=17; .* holds {task}"):
            realtime_spd.evaluate([first, recorded_with(other, tmp_path / f"{task}.xdf")])


def test_a_pool_leaves_out_recordings_of_another_paradigm(small, tmp_path, caplog):
    folders = [tmp_path / "p1", tmp_path / "p2"]
    for folder in folders:
        saved(small, folder / "run_raw.fif")
    recorded_with(flickering(a=13, b=17), folders[0] / "a.xdf")
    assert len(pooled_dataset(folders, settings_from({}))[0].runs) == 2
    assert "a.xdf is left out: it holds ssvep, and this pool is for imagery" in caplog.text


def test_the_service_s_own_recording_says_which_paradigm_it_holds(tmp_path):
    task = {"paradigm": "ssvep", "targets": {"a": 13, "b": 17}}
    path = recorded_with(flickering(a=13, b=17), tmp_path / "a.xdf")
    assert with_recorded_task([path], {}) == task
    assert with_recorded_task([path], {"paradigm": "imagery"}) == {"paradigm": "imagery"}
