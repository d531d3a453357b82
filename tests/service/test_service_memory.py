"""What is learned in use lasts, and its course can be seen."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest
from simulated_service import CHANCE, SimulatedService, lab_model
from visits import TARGETS, Player, recorded

from realtime_spd import load_model, save_model
from realtime_spd.io.xdf import journal
from realtime_spd.service import learning_path


@pytest.fixture
def calibrated(bench):
    save_model(lab_model(), path := bench.folder / "p1" / "monday.npz")
    return path


def teach(bench, service, trials=4):
    for bench.person.shown in ["left", "right"] * (trials // 2):
        service.do("mark", marker=bench.person.shown)
        service.run(5)
    bench.person.shown = None


def models(bench):
    return sorted(path.stem for path in bench.folder.glob("*/*.npz"))


@pytest.mark.parametrize("ending", ["crash", "close"])
def test_the_next_day_begins_with_what_was_learned_and_the_calibrated_model_is_untouched(bench, calibrated, ending):
    before, first = calibrated.read_bytes(), bench.serve(calibrated, adaptation={"mode": "supervised"})
    teach(bench, first)
    first.run(10)
    learned = first.loop.service.visit.session.pipeline.adapted_model()
    getattr(first, ending)()

    second = bench.serve()
    status, model = second.status, second.loop.service.models.in_use.model
    assert (status["state"], status["in_use"]["name"]) == ("running", "monday.learned")
    assert (model.patterns == learned.patterns).all() and (model.patterns != lab_model().patterns).any()
    assert status["adaptation"]["mode"] == lab_model().settings.adaptation.mode  # Yesterday's flag is not kept.
    second.run(25)
    assert calibrated.read_bytes() == before and models(bench) == ["monday", "monday.learned"]


def test_beginning_anew_keeps_the_earlier_learning(bench, calibrated):
    bench.serve(calibrated).close()
    earlier = calibrated.with_stem("monday.learned").read_bytes()
    bench.serve(calibrated, settle=25).close()
    assert calibrated.with_stem("monday.learned-old").read_bytes() == earlier and len(models(bench)) == 3


def test_a_run_that_learns_nothing_and_a_model_at_chance_leave_the_next_day_alone(bench, calibrated):
    bench.serve(calibrated).close()
    bench.serve(calibrated, adaptation={"mode": "off"}).close()
    save_model(lab_model().with_info(verdict=CHANCE, created="2027"), weak := calibrated.with_stem("weak"))
    bench.serve(weak).close()
    assert bench.serve().status["in_use"]["name"] == "monday.learned"


@pytest.mark.parametrize(("created", "name"), [("2027-01-01", "other"), ("2025-01-01", "monday.learned")])
def test_a_model_that_was_trained_since_is_taken_and_an_old_one_copied_in_is_not(bench, calibrated, created, name):
    bench.serve(calibrated).close()
    save_model(lab_model().with_info(created=created), other := calibrated.with_stem("other"))
    os.utime(other, (time.time() + 5,) * 2)
    assert bench.serve().status["in_use"]["name"] == name


def test_the_simulator_never_teaches_a_real_person_s_model(bench, calibrated):
    bench.serve(calibrated).close()
    before = calibrated.with_stem("monday.learned").read_bytes()
    service = SimulatedService(bench.lab, bench.folder, player=Player(), service={"participant": "p1", "record": False})
    service.run(15)
    assert "The EEG is simulated" in service.notices
    service.close()
    assert calibrated.with_stem("monday.learned").read_bytes() == before


@pytest.mark.parametrize("real_first", [True, False])
def test_a_real_person_never_goes_on_with_the_simulator_s_calibration(bench, real_first):
    def simulating():
        return SimulatedService(
            bench.lab, bench.folder, None, bench.person, Player(), service={"participant": "p1", "record": False}
        )

    if real_first:
        save_model(lab_model(), bench.folder / "p1" / "monday.npz")
        bench.serve().close()
    (service := simulating()).verdict = None
    service.run(3)
    service.do("calibrate", protocol="quick", name="rehearsal", trials=6)
    assert service.outcome()["verdict"]["above_chance"]
    service.run(3)
    service.close()
    (again := simulating()).run(1)
    assert again.status["in_use"]["name"].startswith("rehearsal")
    again.close()
    assert (bench.serve().status["in_use"] or {}).get("name") == ("monday.learned" if real_first else None)


def test_a_real_model_is_resumed_although_the_last_one_in_use_was_the_simulator_s(bench, calibrated):
    save_model(lab_model().with_info(simulated=True), rehearsal := calibrated.with_stem("rehearsal"))
    bench.serve(rehearsal).close()
    assert bench.serve().status["in_use"]["name"] == "monday"


def test_an_unfinished_calibration_of_the_simulator_is_not_offered_to_a_real_person(bench):
    service = SimulatedService(bench.lab, bench.folder, None, bench.person, Player(), service={"participant": "p1"})
    service.run(3)
    service.do("calibrate", protocol="quick")
    service.next("cue", trial=5)
    service.crash()
    assert list(bench.folder.glob("p1/*.xdf")) and bench.serve().status["unfinished"] is None


def test_learning_from_someone_else_s_model_belongs_to_whoever_played(bench):
    save_model(lab_model().with_info(participant="p1"), path := bench.folder / "p1" / "monday.npz")
    service = SimulatedService(bench.lab, bench.folder, path, service={"player": "Ann", "record": False})
    service.run(4)
    service.close()
    assert load_model(bench.folder / "Ann" / "monday.learned.npz").info.participant == "Ann"


def test_a_damaged_learned_model_gives_way_to_the_calibrated_one(bench, calibrated, caplog):
    bench.serve(calibrated).close()
    calibrated.with_stem("monday.learned").write_bytes(b"half a file")
    assert bench.serve().status["in_use"]["name"] == "monday" and "cannot go on with this model" in caplog.text


def test_a_folder_with_no_note_gives_its_newest_model_above_chance_and_the_note_s_format_opens(bench, calibrated):
    save_model(lab_model().with_info(verdict=CHANCE), calibrated.with_stem("tuesday"))
    service = bench.serve()
    assert service.status["in_use"]["name"] == "monday"
    service.close()
    shutil.copy(Path(__file__).parents[1] / "fixtures" / "last-used-v1.json", bench.folder / "p1" / "last-used.json")
    assert bench.serve().status["in_use"]["name"] == "monday.learned"


def test_each_participant_keeps_their_own_learning_from_a_pool_and_no_one_unnamed_does(bench):
    save_model(lab_model().with_info(people=5), pool := bench.folder / "pool.npz")
    service = bench.serve(pool, participant=None, settle=15)
    assert not models(bench)
    service.do("participant", name="p1")
    service.do("load", name="pool")
    service.run(4)
    assert service.do("participant", name="p2", resume=True)["model"] is None
    assert load_model(bench.folder / "p1" / "pool.learned.npz").info.participant == "p1"
    service.do("participant", name="p1", resume=True)
    assert service.status["in_use"]["name"] == "pool.learned" and models(bench) == ["pool.learned"]


def test_ssvep_with_no_calibration_goes_on_only_with_the_same_targets(bench):
    bench.serve(targets=TARGETS, settle=15).close()
    for changes, name in [({"targets": TARGETS}, "uncalibrated.learned"), ({}, "uncalibrated.learned")]:
        service = bench.serve(**changes)
        assert (service.status["in_use"]["name"], service.status["state"]) == (name, "running")
        service.close()
    service = bench.serve(participant="p2", targets=TARGETS)
    service.do("participant", name="p1")
    assert service.status["in_use"]["name"] == "uncalibrated.learned"
    service.close()
    assert bench.serve(targets={"a": 9, "b": 11}, settle=0.5).status["in_use"]["name"] is None


def test_a_reset_is_kept_too_and_a_folder_that_cannot_be_written_is_reported(bench, calibrated):
    service = bench.serve(calibrated, adaptation={"mode": "supervised"})
    teach(bench, service)
    service.do("adapt", mode="off")
    service.run(11)
    service.do("reset")
    service.run(11)
    learned = calibrated.with_stem("monday.learned")
    assert (load_model(learned).patterns == lab_model().patterns).all()
    learned.unlink()
    (learned / "in the way").mkdir(parents=True)
    service.do("adapt", mode="recenter")
    service.run(11)
    assert "is not being saved" in service.notices and service.status["state"] == "running"


def test_the_path_of_the_centroids_is_thinned_for_the_console_and_whole_in_the_recording(bench, monkeypatch):
    monkeypatch.setattr(learning_path, "_MOST_POINTS", 4)
    service = bench.serve(lab_model(), record=True, adaptation={"mode": "supervised"})
    teach(bench, service, 8)
    points = service.do("learning")["points"]
    assert 2 < len(points) <= 4 and points[-1]["time"] - points[0]["time"] > 20
    assert points[0]["centroids"]["left"] != points[-1]["centroids"]["left"]
    service.do("pause")
    service.do("reset")
    assert service.do("learning")["points"] == []
    service.close()
    file = recorded(bench)
    rows = [json.loads(row[0]) for row in file.load(journal.text_stream(file, journal.LEARNING), False)[0][0]]
    assert len(rows) >= 8 and all(point in rows for point in points)
