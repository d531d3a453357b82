"""A user's own classifier or paradigm, and the starter, in the service."""

from importlib.metadata import EntryPoint

import pytest
from simulated_lab import TICK
from simulated_service import lab_model
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from visits import Player, assert_replays

from realtime_spd import load_model
from realtime_spd.engine import registry
from realtime_spd.engine.task import Task
from realtime_spd.paradigms.imagery.paradigm import Imagery
from realtime_spd.simulation.stand_in import _widest_settings

COARSE = {"bank": [], "hop": 0.4}


def test_a_calibration_trains_the_user_s_classifier_on_windows_and_the_next_start_goes_on_with_it(bench):
    from mne.decoding import CSP

    own = {"classifier": make_pipeline(CSP(2), LinearDiscriminantAnalysis())}
    service = bench.serve(config=own, signal=COARSE)
    service.verdict = None
    service.do("calibrate", protocol="quick", trials=6, name="csp")
    assert service.outcome()["verdict"]["above_chance"]
    assert load_model(bench.folder / "p1" / "csp.npz", own["classifier"]).settings.takes == "windows"
    service.close()
    service, bench.person.shown = bench.serve(config=own, settle=0), "left"
    service.next("decision", seconds=8, label="left")
    service.close()
    assert "--classifier" in bench.serve(settle=0).notices


@pytest.mark.parametrize(("seconds", "chunk"), [(0.4, TICK), (1.5, TICK), (1.5, 0.16)])
def test_a_decoder_that_is_too_slow_skips_decisions_says_so_and_replays_exactly(bench, monkeypatch, seconds, chunk):
    bench.lab.tick = chunk
    service = bench.serve(lab_model(), record=True)
    session = service.loop.service.visit.session
    push = session.push

    def slowly(samples, stamps):
        decisions, commands = push(samples, stamps)
        bench.lab.advance(seconds * len(decisions))
        return decisions, commands

    monkeypatch.setattr(session, "push", slowly)
    service.run(60)
    decided = service.since("decision", bench.lab.now - 30)
    assert len(decided) > 0.5 * 30 / seconds and service.alerts[0] in ("decoder_slow", "overloaded")
    assert max(each["sent"] - each["time"] for each in decided) < seconds + 0.7
    assert seconds > 1 or service.alerts == ["decoder_slow"]
    monkeypatch.undo()
    service.run(15)
    assert not service.alerts and len(service.since("decision", bench.lab.now - 4 + TICK / 2)) == 25
    assert_replays(bench, service)


@pytest.mark.parametrize("word", ["starter", "nothing"])
def test_a_calibration_begins_from_the_starter_or_from_nothing(bench, word):
    service = bench.serve()
    service.do("calibrate", protocol="quick", start_from=word)
    assert service.outcome()["state"] == "done" and service.trained[0][0].start_from == word


def test_the_starter_is_refused_before_the_first_trial_if_it_does_not_suit(bench):
    assert "The starter is for" in bench.serve(channels="O1,Oz,Cz").refusal("calibrate", start_from="starter")


def test_imagery_is_played_with_no_calibration_and_goes_on_the_next_day(bench):
    service = bench.serve(record=True)
    assert [each["name"] for each in service.do("paradigms")["paradigms"] if each["has_starter"]] == ["imagery"]
    service.do("load", name="starter")
    assert set(service.next("decision", seconds=15, state="ok")["probabilities"]) >= {"left", "right"}
    assert_replays(bench, service)
    assert bench.serve(settle=1).status["in_use"]["name"] == "starter.learned"


class Outside(Imagery):
    """A paradigm with no protocol, stimulus or simulated person of its own."""

    name = title = "outside"
    task = Task()


@pytest.fixture
def outside(monkeypatch):
    known = registry._entry_points() | {"outside": EntryPoint("outside", f"{__name__}:Outside", registry.GROUP)}
    monkeypatch.setattr(registry, "_entry_points", lambda: known)
    registry.paradigms.cache_clear()
    yield
    registry.paradigms.cache_clear()
    registry.paradigm_named.cache_clear()


@pytest.mark.usefixtures("outside")
def test_a_paradigm_with_only_the_default_task_is_calibrated_served_and_left_out_of_the_guide(bench):
    service = bench.serve(paradigm="outside", signal=COARSE, player=Player())
    service.verdict = None
    assert "outside" not in [each["name"] for each in service.do("paradigms")["paradigms"]]
    service.do("calibrate", trials=4)
    assert service.outcome()["state"] == "done" and service.status["paradigm"] == "outside"
    bench.person.shown = "right"
    service.next("decision", seconds=8, label="right")
    assert _widest_settings().paradigm != "outside"
