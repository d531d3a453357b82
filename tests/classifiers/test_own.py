"""The user's own estimator as the decoder."""

import runpy
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import selecting
from mne.decoding import CSP
from pyriemann.classification import MDM
from pyriemann.estimation import Covariances, XdawnCovariances
from pyriemann.tangentspace import TangentSpace
from signals import accuracy, as_raw, commands, decode, steps
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from tools import require

from realtime_spd import MDRM, Chunk, UserError, load_model, save_model
from realtime_spd.engine.pipeline import LivePipeline
from realtime_spd.engine.registry import settings_from
from realtime_spd.offline.evaluation.cross_validation import evaluate_model
from realtime_spd.offline.replay import stream_recording
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.offline.training.reading import read_all
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record_trials

COARSE = {"signal": {"hop": 0.5}}


class MyCovariances(Covariances):
    pass


def trained(classifier, recordings, **changes):
    return train(build_dataset(recordings, settings_from(COARSE | changes, classifier), classifier))[0]


def imagining(day, trials):
    person = SimulatedParticipant(channels=5, session=day)
    person.response.skill = 0.8
    return record_trials(person, ("left", "right"), trials, day)


@pytest.fixture(scope="module")
def days():
    return imagining(0, 16), imagining(1, 8)


@pytest.mark.parametrize(
    ("estimator", "takes"),
    [
        (make_pipeline(MyCovariances(), MDM()), "windows"),
        (GridSearchCV(make_pipeline(make_pipeline(CSP()), LDA()), {}), "windows"),
        (make_pipeline(TangentSpace(), LDA()), "covariances"),
        (MDM(), "covariances"),
    ],
)
def test_an_estimator_s_first_step_says_what_it_takes(estimator, takes):
    assert settings_from({}, estimator).takes == takes
    assert settings_from({"takes": "Windows"}, estimator).takes == "windows"


def test_the_field_s_usual_pipelines_come_near_mdm_on_a_real_person(data, tmp_path):
    classes = {"classes": {"fists": "T1", "feet": "T2"}}
    *earlier, later = read_all([data / f"eegmmidb/S001/S001R{run:02}.edf" for run in (6, 10, 14)], settings_from({}))
    found = []
    for estimator in MDM(), make_pipeline(Covariances("oas"), MDM()), make_pipeline(CSP(log=True), LDA()):
        save_model(trained(estimator, earlier, **classes), tmp_path / "m.npz")
        found.append(evaluate_model(load_model(tmp_path / "m.npz", estimator), [later], {})[0].accuracy)
    assert found[0] > 0.75 and min(found) > found[0] - 0.07


def test_windows_are_the_filtered_eeg_in_microvolts(days):
    class Spy(BaseEstimator):
        def fit(self, windows, labels):
            self.seen_ = windows
            return self

        def predict_proba(self, windows):
            return np.full((len(windows), 2), 0.5)

    model = trained(Spy(), days[:1], takes="windows")
    assert model.classifier.seen_.shape[1:] == (5, 500)
    assert model.classifier.seen_.var(axis=(0, 2)) == pytest.approx(model.reference[0].diagonal(), rel=0.3)


def test_an_estimator_that_fails_is_given_nothing_else(days):
    with pytest.raises(UserError, match=r"fit failed on windows of filtered EEG of shape \(\d+, 5, 500\)"):
        trained(LogisticRegression(), days[:1], takes="windows")


@pytest.mark.parametrize(
    "estimator", [SGDClassifier("log_loss", alpha=1, random_state=0), MDRM()], ids=["rows", "matrices"]
)
def test_one_with_partial_fit_learns_in_use_and_keeps_that_with_no_code_in_the_file(days, estimator, tmp_path):
    model = trained(estimator, days[:1])
    assert model.settings.adaptation.mode == "self" and trained(MDM(), days[:1]).settings.adaptation.mode == "recenter"
    list(stream_recording(pipeline := LivePipeline(model, "supervised"), days[1]))
    save_model(learned := pipeline.adapted_model(), tmp_path / "m.npz")
    again, before, after = (
        decode(each, days[1].samples[:2000], adapt="off")[-1].probabilities
        for each in (load_model(tmp_path / "m.npz", estimator), model, learned)
    )
    assert pipeline.adaptation().trials_learned == 8 and again == pytest.approx(after) != before


def test_a_slow_decoder_is_not_asked_about_what_is_skipped(days):
    (pipeline := LivePipeline(trained(MDM(), days[:1]))).skip_decisions(before=6)
    asked, estimator = [], pipeline.model.classifier
    estimator.predict_proba = lambda matrices, own=estimator.predict_proba: asked.append(1) or own(matrices)
    decisions = pipeline.push(Chunk(days[1].samples[:2000], days[1].times[:2000]))
    assert len(asked) == len(decisions) == 4 and decisions[0].time > 6


def test_p300_gives_it_epochs():
    estimator = make_pipeline(XdawnCovariances(2, estimator="oas"), TangentSpace(), LogisticRegression())
    settings = settings_from(
        {"paradigm": "p300", "selection": {"grid": list(map(list, selecting.GRID)), "limit": 56}}, estimator
    )
    model = train(build_dataset([selecting.spelled("p300", "BELCH", 0)], settings, estimator))[0]
    assert [each.label for each in commands(model, selecting.spelled("p300", "FA", 1))] == ["F", "A"]


def test_ssvep_gives_it_windows_and_it_can_rest():
    estimator, changes = make_pipeline(Covariances("oas"), MDM()), {"targets": {"a": 13, "b": 17}}
    person = SimulatedParticipant(channels=4, rate=128, settings=settings_from(changes))
    model = trained(estimator, [run := record_trials(person, "ab", 8)], **changes)
    last = steps(model, run)[-1].decision.probabilities
    assert model.classifier[0].transform(np.ones((1, 4, 256))).shape == (1, 4, 4)
    assert list(last) == ["a", "b", "rest"] and sum(last.values()) == pytest.approx(1)


def test_the_example_network_goes_online_without_being_trained_again(days, tmp_path, monkeypatch):
    require(find_spec("torch"), "PyTorch")
    monkeypatch.chdir(tmp_path)
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "own_network.py"))
    example["train"]([as_raw(imagining(0, 32))], {"left": "left", "right": "right"}, **COARSE)
    monkeypatch.setattr(example["Network"], "fit", lambda *_: pytest.fail("it was trained again"))
    assert accuracy(decode(load_model("model.npz", example["trained"]()), days[1].samples), days[1].markers) > 0.8
