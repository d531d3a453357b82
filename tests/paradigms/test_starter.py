"""Imagery that begins from other people, and keeps its budget with no rest class."""

from dataclasses import replace

import numpy as np
import pytest
import starter as building
from signals import commands

from realtime_spd import UserError, uncalibrated
from realtime_spd.engine.registry import settings_from
from realtime_spd.io.files.starter import STARTER, load_starter
from realtime_spd.offline.evaluation.cross_validation import evaluate_model
from realtime_spd.offline.evaluation.workflow import train_and_score
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fingerprints import require_unseen
from realtime_spd.offline.training.fitting import train
from realtime_spd.signal.eeg.recording import Recording
from realtime_spd.signal.eeg.stream import Channel, Marker, Source
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record, record_trials

COARSE = {"signal": {"hop": 0.5}}
SITES = ("C3", "Cz", "C4")


def graz(data, name, trials=120, sites=SITES):
    """Another amplifier, with bipolar channels. None of its people is in the starter."""
    stored = np.load(data / f"bciiv2b/{name}.npz")
    eeg, labels = stored["X"][:trials].astype(float), stored["y"][:trials]
    samples = np.hstack([eeg[-1], *eeg, eeg[0]]).T.copy()
    cues = [Marker(4.0 + 4 * at, ("left", "right")[label - 1]) for at, label in enumerate(labels)]
    return Recording(Source(name, 250.0, tuple(map(Channel, sites))), samples, np.arange(len(samples)) / 250, cues)


def accuracy(model, recording):
    return evaluate_model(model, [recording], {}, ["recenter"])[0].trial_accuracy


def trained(recording, start):
    return train(build_dataset([recording], settings_from(COARSE), start_from=start))[0]


def test_the_starter_is_small_and_plays_on_another_amplifier_with_no_calibration(data):
    assert STARTER.stat().st_size < 3e6 and load_starter().classes == ["left", "right"]
    assert accuracy(uncalibrated("imagery", SITES, 250, **COARSE), graz(data, "B09-4")) > 0.8


def test_a_few_trials_go_further_after_the_starter(data):
    gains = []
    for person in "B05", "B09":
        few, later = graz(data, f"{person}-1", 16), graz(data, f"{person}-4", 80)
        gains.append(accuracy(trained(few, None), later) - accuracy(trained(few, "nothing"), later))
    assert np.mean(gains) > 0.03


def test_it_gives_way_to_trials_that_contradict_it(data):
    own, later = (graz(data, name, 60, SITES[::-1]) for name in ("B09-4", "B09-5"))
    assert accuracy(trained(own, None), later) > accuracy(trained(own, "nothing"), later) - 0.02 > 0.7


def test_it_is_left_out_where_it_does_not_suit_unless_it_was_asked_for():
    run = record_trials(SimulatedParticipant(channels=4, rate=100), ("hands", "feet"), 8)
    assert trained(run, None).id == trained(run, "nothing").id
    with pytest.raises(UserError, match="left against right"):
        trained(run, "starter")


def test_the_script_gives_mirrored_hands_for_any_number_of_people():
    rng, labels = np.random.default_rng(0), np.arange(30) % 3

    def person():
        logarithms = rng.normal(0, 0.05, (30, 4, 21, 21))
        logarithms[labels == 1, :, 8, 8] -= 0.5  # The right hand weakens C3.
        return building.Person(np.tile(np.eye(21), (4, 1, 1)), logarithms + logarithms.mT, labels, np.arange(30))

    left, right, _ = building.starter_of([person() for _ in range(3)]).patterns[:, 0].diagonal(axis1=1, axis2=2)
    assert [building.CHANNELS[each.argmin()] for each in (left, right)] == ["C4", "C3"]


def test_the_script_builds_a_starter_that_has_thresholds_and_knows_its_people_again(data, monkeypatch):
    monkeypatch.setattr(building, "IMAGINED", (4,))
    monkeypatch.setattr(building, "EXECUTED", ())
    *folders, stranger = sorted(data.glob("eegmmidb21/S*"))[:4]
    built = building.build(folders)
    known, unknown = (require_unseen(built, building.dataset_of(each, (4,)).runs) for each in (folders[0], stranger))
    assert built.info.curve and "S006R04" in known and unknown is None


def test_a_model_with_no_rest_class_keeps_its_classes_and_stays_within_twice_its_budget():
    def person(day):
        strong = SimulatedParticipant(1, 9, 100, session=day)
        strong.response.skill = 0.9
        return strong

    cues = [step for label in ["left", "right", "right", "left"] * 8 for step in (("pause", 5), (label, 4))]
    model = train_and_score(build_dataset([record(person(0), cues)], settings_from(COARSE)), None, jobs=1).model
    rest, (scores,) = record(person(1), [("", 240)]), evaluate_model(model, [record(person(1), cues)], {})
    assert model.classes == ["left", "right"] and scores.commands.hit_rate > 0.4
    assert len(commands(model, rest)) <= 4 * 2 * 1.5
    model.decoder.idleness = None
    assert len(commands(replace(model.with_info(idles=False), patterns=model.patterns[:2]), rest)) > 4 * 6
