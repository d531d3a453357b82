"""What is learned in use lasts, and its course can be seen."""

import json
import shutil
from pathlib import Path

import pytest
from signals import assert_replays_as_it_ran
from simulated_service import CHANCE, SimulatedService, lab_model
from visits import TARGETS, Player, recorded

from realtime_spd import UserError, load_model, save_model
from realtime_spd.io.xdf import journal
from realtime_spd.service import course
from realtime_spd.signal.eeg.stream_choice import SIMULATED_ID_PREFIX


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


@pytest.mark.parametrize(("created", "name"), [("2099-01-01", "other"), ("2025-01-01", "monday.learned")])
def test_a_model_that_was_trained_since_is_taken_and_an_old_one_copied_in_is_not(bench, calibrated, created, name):
    bench.serve(calibrated).close()
    save_model(lab_model().with_info(created=created), calibrated.with_stem("other"))
    assert bench.serve().status["in_use"]["name"] == name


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
    assert list(bench.folder.glob("simulated/p1/*.xdf")) and bench.serve().status["unfinished"] is None


def test_learning_from_someone_else_s_model_belongs_to_whoever_played(bench):
    save_model(lab_model().with_info(participant="p1"), path := bench.folder / "p1" / "monday.npz")
    service = SimulatedService(bench.lab, bench.folder, path, service={"player": "Ann", "record": False})
    service.run(4)
    service.close()
    assert load_model(bench.folder / "Ann" / "monday.learned.npz").info.participant == "Ann"


def test_a_damaged_learned_model_gives_way_to_the_calibrated_one(bench, calibrated):
    bench.serve(calibrated).close()
    calibrated.with_stem("monday.learned").write_bytes(b"half a file")
    service = bench.serve(settle=15)
    assert service.status["in_use"]["name"] == "monday" and service.alerts == ["model_unreadable"]
    service.do("load", name="monday")
    assert not service.alerts and calibrated.with_stem("monday.learned-old").read_bytes() == b"half a file"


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


def test_the_course_of_learning_is_thinned_for_the_console_and_whole_in_the_recording(bench, monkeypatch):
    monkeypatch.setattr(course, "_MOST_POINTS", 4)
    service = bench.serve(lab_model(), record=True, adaptation={"mode": "supervised"})
    teach(bench, service, 8)
    points = service.do("learning")["points"]
    assert 2 < len(points) <= 4 and points[-1]["time"] - points[0]["time"] > 20
    assert points[0]["adaptation"]["trials_learned"] < points[-1]["adaptation"]["trials_learned"]
    service.do("pause")
    service.do("reset")
    assert service.do("learning")["points"] == []
    service.close()
    file = recorded(bench)
    rows = [json.loads(row[0]) for row in file.load(journal.text_stream(file, journal.LEARNING), False)[0][0]]
    assert len(rows) >= 8 and all(point in rows for point in points)


def test_a_second_service_for_one_participant_is_refused_in_any_spelling_until_the_first_has_gone(bench):
    first, other = bench.serve(participant="Ada"), bench.serve(participant="Ben")
    with pytest.raises(UserError, match="Another service is running for Ada"):
        bench.serve(participant="ADA")
    assert "running for Ada" in other.refusal("participant", name="ada") and other.status["participant"] == "Ben"
    first.do("participant", name="Cy")
    other.do("participant", name="ada")
    assert other.status["participant"] == "Ada" and bench.serve(participant="Ben").status["named"]


def test_each_visitor_has_a_visit_of_their_own_named_or_not(bench):
    service, visits = bench.serve(participant=None), []
    for name in ("anonymous", "Anonymous", "p1", "p1"):
        visits.append(service.status["visit"])
        service.do("participant", name=name)
    assert len(set(visits)) == 4 and service.do("list")["visit"] == visits[-1]


def test_a_model_that_was_loaded_just_before_the_stop_is_the_next_day_s(bench, calibrated):
    bench.serve(calibrated).close()
    service = bench.serve()
    service.do("pause")
    service.do("load", name="monday")
    service.close()
    assert bench.serve(settle=0).status["in_use"]["name"] == "monday"


def visit(bench, trials=4):
    """Gives the id of the model that it began with."""
    service = bench.serve(adaptation={"mode": "supervised"})
    began_with = service.status["model"]
    teach(bench, service, trials)
    service.close()
    return began_with


def test_what_each_visit_began_with_is_kept_and_can_be_gone_back_to_and_that_can_be_undone(bench, calibrated):
    began_with = [visit(bench) for _ in range(3)]
    service = bench.serve(adaptation={"mode": "off"})
    last, visits = service.status["model"], service.do("list")["visits"]
    assert service.status["adaptation"]["trials_learned"] == 12 and len({*began_with, last}) == 4
    assert "has no visit" in service.refusal("revert", visit="../monday")
    assert [service.do("revert", visit=each["name"])["model"] for each in visits[:2]] == began_with[:0:-1]
    assert service.status["adaptation"]["trials_learned"] == 4
    service.close()
    service = bench.serve(adaptation={"mode": "off"})
    assert service.status["model"] == began_with[1]
    assert service.do("revert", visit=service.do("list")["visits"][1]["name"])["model"] == last


def test_many_restarts_in_one_day_keep_that_day_s_first_state_and_earlier_days(bench, calibrated):
    save_model(lab_model(), bench.folder / "p1" / "visits" / "20260105-093000 monday.learned.npz")
    for _ in range(8):
        bench.serve(settle=3.5).close()
    service = bench.serve(settle=0)
    visits = service.do("list")["visits"]
    assert len(visits) == 7 and visits[-1]["began"] == "2026-01-05T09:30:00"
    assert load_model(bench.folder / "p1" / "visits" / f"{visits[-2]['name']} monday.learned.npz").id == lab_model().id


@pytest.mark.parametrize("same", [True, False])
def test_a_model_that_fits_far_worse_than_it_did_raises_the_question_who_this_is(bench, calibrated, same):
    visit(bench, 10)
    learned = calibrated.with_stem("monday.learned")
    service, owners = bench.serve(adaptation={"mode": "supervised"}), load_model(learned).id
    for cue, bench.person.shown in [("left", "right"), ("right", "left")] * 6:
        service.do("mark", marker=cue)
        service.run(5)
    assert service.status["asks_same_person"] and "other_person" in service.alerts
    held = learned.read_bytes()
    service.run(11)
    assert learned.read_bytes() == held
    service.do("person", same=same)
    assert (service.status["asks_same_person"], service.status["named"]) == (False, same)
    service.close()
    assert (load_model(learned).id == owners) != same


def test_the_owner_is_not_asked_who_they_are(bench, calibrated):
    visit(bench, 10)
    visit(bench, 12)
    assert not any(status["asks_same_person"] for each in bench.services for status in each.messages["status"])


@pytest.mark.parametrize("simulator", ["in the process", "on LSL"])
def test_a_simulated_visit_leaves_a_real_person_s_folder_alone(bench, calibrated, simulator):
    bench.serve(settle=15).close()
    before = {path: path.read_bytes() for path in calibrated.parent.rglob("*.npz")}
    if simulator == "on LSL":
        bench.replace_amplifier(source_id=f"{SIMULATED_ID_PREFIX}-1")
    service = bench.serve(player=Player() if simulator == "in the process" else None)
    service.do("calibrate", protocol="quick", name="rehearsal")
    service.outcome()
    service.run(15)
    service.close()
    assert {path: path.read_bytes() for path in calibrated.parent.rglob("*.npz")} == before
    assert load_model(bench.folder / "simulated" / "p1" / "rehearsal.learned.npz").info.simulated
    bench.replace_amplifier()
    assert bench.serve().status["in_use"]["name"] == "monday.learned"


def test_a_real_person_does_not_go_on_with_what_a_simulator_on_lsl_taught_their_model(bench, calibrated):
    bench.replace_amplifier(source_id=f"{SIMULATED_ID_PREFIX}-1")
    visit(bench)
    assert visit(bench) != lab_model().id
    bench.replace_amplifier()
    assert visit(bench) == lab_model().id
    assert bench.serve().status["adaptation"]["trials_learned"] == 4


@pytest.mark.parametrize("then", ["the amplifier is changed", "the service starts again", "the participant returns"])
def test_nor_with_a_model_that_it_calibrated_unless_that_is_loaded_by_name(bench, then):
    bench.replace_amplifier(source_id=f"{SIMULATED_ID_PREFIX}-1")
    service = bench.serve()
    service.do("calibrate", protocol="quick", name="rehearsal")
    service.next("cue", phase="cue")
    service.do("finish")
    service.close()
    service = bench.serve()
    assert service.status["in_use"]["name"].startswith("rehearsal")
    if then == "the participant returns":
        service.do("participant", name="p2")
    bench.replace_amplifier()
    if then == "the service starts again":
        service.close()
        service = bench.serve(settle=0)
    service.run(4)
    service.do("participant", name="p1", resume=then == "the participant returns")
    assert (service.status["state"], service.status["in_use"]) == ("idle", None)
    service.do("load", name="rehearsal")
    bench.replace_amplifier()
    service.run(4)
    assert service.status["state"] == "running"


def rehearsing(bench, **options):
    """A service with a model that a simulator on LSL has just calibrated."""
    bench.replace_amplifier(source_id=f"{SIMULATED_ID_PREFIX}-1")
    service = bench.serve(**options)
    service.do("calibrate", protocol="quick", name="rehearsal")
    service.next("cue", phase="cue")
    service.do("finish")
    service.run(3)
    assert service.status["in_use"]
    return service


@pytest.mark.parametrize("participant", ["p1", None])
def test_giving_up_such_a_model_keeps_the_chosen_recording_and_the_pause(bench, participant):
    service = rehearsing(bench, participant=participant, record=str(path := bench.folder.with_name("chosen.xdf")))
    service.do("pause")
    bench.replace_amplifier()
    service.run(4)
    assert (service.status["in_use"], service.status["recording"]["path"]) == (None, str(path))
    assert service.loop.service.visit.paused
    service.do("resume")
    service.run(4)
    service.close()
    assert_replays_as_it_ran(path)


@pytest.mark.parametrize("has_begun", [False, True])
def test_a_calibration_is_the_person_s_only_if_all_of_its_trials_are(bench, has_begun):
    service = rehearsing(bench)
    service.do("calibrate", protocol="quick", name="real", wait=not has_begun)
    service.run(6)
    bench.replace_amplifier()
    service.run(4)
    if has_begun:
        assert (service.calibration["state"], service.status["in_use"]) == ("cancelled", None)
    else:
        service.do("start")
        assert not load_model(service.outcome()["model"]).info.simulated and service.status["in_use"]["name"] == "real"


def test_what_a_simulator_taught_keeps_its_mark_through_a_new_recording(bench, calibrated):
    bench.replace_amplifier(source_id=f"{SIMULATED_ID_PREFIX}-1")
    service = bench.serve(calibrated, record=True, adaptation={"mode": "supervised"}, config={"talk": True})
    teach(bench, service, 2)
    service.do("calibrate", protocol="quick")
    service.do("cancel")
    bench.replace_amplifier()
    service.run(4)
    assert service.status["model"] == lab_model().id


def test_nor_with_what_it_has_taught_since_the_service_started(bench, calibrated):
    bench.replace_amplifier(source_id=f"{SIMULATED_ID_PREFIX}-1")
    teach(bench, service := bench.serve(adaptation={"mode": "supervised"}), 2)
    assert service.status["adaptation"]["trials_learned"] == 2
    bench.replace_amplifier()
    service.run(4)
    assert (service.status["state"], service.status["adaptation"]["trials_learned"]) == ("running", 0)


def test_nor_with_what_it_taught_an_uncalibrated_model(bench):
    bench.replace_amplifier(source_id=f"{SIMULATED_ID_PREFIX}-1")
    bench.serve(targets=TARGETS, settle=15).close()
    bench.replace_amplifier()
    assert models(bench) == ["uncalibrated.learned"] and bench.serve(targets=TARGETS).status["in_use"]["name"] is None


def test_real_learning_is_not_taken_for_a_simulator_s_when_the_note_is_missing(bench, calibrated):
    visit(bench)
    (bench.folder / "p1" / "last-used.json").unlink()
    assert bench.serve().status["adaptation"]["trials_learned"] == 4
