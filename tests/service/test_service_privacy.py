"""What leaves the machine, and what is recorded."""

import json
import re
from collections import namedtuple

import psutil
import pylsl
import pytest
from processes import wait_for
from simulated_lab import MarkerProgram
from simulated_service import lab_model
from visits import assert_replays, recorded

from realtime_spd import save_model
from realtime_spd.io.lsl.library import discover
from realtime_spd.io.readers import read_recording
from realtime_spd.io.xdf import writer

SECRET = "prior:ZORBLAT=0.9"


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def listening(process):
    """The TCP addresses. LSL's searches also hold UDP ports, on which they only hear answers."""
    return {tuple(each.laddr) for each in psutil.Process(process.pid).net_connections("tcp") if each.status == "LISTEN"}


def own_addresses(*lines):
    return {("127.0.0.1", int(port)) for line in lines for port in re.findall(r"127\.0\.0\.1:(\d+)", line)}


def test_a_default_board_and_a_default_communicator_put_nothing_private_on_the_network(programs):
    board = programs.serve("--board", "synthetic")
    board.next("status", lambda status: status["sample"] > 300, state="idle")
    board.do("mark", marker="left")
    assert len(board.do("traces")["channels"]) == 16
    assert not discover() and listening(board.process) == own_addresses(board.pub, board.control)
    board.end()

    programs.headset(speed=4)
    talk = programs.serve("--talk", "--no-browser", "--port", 0, "--participant", "p1", command=("start",))
    page = talk.process.stdout.readline()
    talk.next("status", state="idle")
    streams = {each.name: handle for each, handle in discover().items()}
    assert set(streams) == {programs.stream, f"{programs.stream}-cues"}
    cues = pylsl.StreamInlet(streams[f"{programs.stream}-cues"], recover=False)
    cues_port = int(re.search(r"<v4data_port>(\d+)", cues.info(20).as_xml())[1])
    others = listening(talk.process) - own_addresses(talk.pub, talk.control, page)
    assert [port for _, port in others] == [cues_port]
    cues.open_stream(20)
    talk.do("marks", markers=[{"marker": SECRET}], private=True)
    talk.do("mark", marker="flash:A GAME'S")
    assert not list(programs.folder.glob("*/p1/*.xdf"))
    talk.do("calibrate")
    assert cues.pull_sample(20)[0] == ["ready"]
    cues.close_stream()
    talk.end()
    assert b"ZORBLAT" not in on_disk(programs.folder) and len(list(programs.folder.glob("*/p1/*.xdf"))) == 1


def test_even_a_service_that_shares_on_lsl_keeps_the_communicator_s_markers_and_commands_off_it(bench):
    service = bench.serve(lab_model(), lsl_out=True)
    service.do("mark", marker="level start")
    service.do("mark", marker=SECRET, private=True)
    for bench.person.shown in ("left", "right"):
        service.next("command", label=bench.person.shown)
    assert [text for _, text in service.lsl_cues] == ["level start"] and not service.outlets.commands
    service.run(55)
    assert not service.outlets.commands
    service.run(5)
    bench.person.shown = "left"
    service.next("command", label="left")
    assert service.outlets.commands[-1] == "left"


@pytest.mark.parametrize("asked", [False, True])
def test_the_communicator_is_recorded_only_if_that_was_asked_for(bench, asked):
    service = bench.serve(lab_model(), record=True, config={"records_text": asked})
    service.do("marks", markers=[{"marker": SECRET}], private=True)
    service.run(1)
    assert (service.status["recording"]["state"], service.status["private"]) == ("on" if asked else "off", True)
    service.close()
    assert (b"ZORBLAT" in on_disk(bench.folder)) == asked
    assert len(read_recording(recorded(bench).path).times) > 300


def test_the_communicator_s_calibrations_are_recorded_and_its_learning_goes_on_through_them(bench):
    save_model(lab_model(), bench.folder / "p1" / "monday.npz")
    service = bench.serve(record=True, settle=12, config={"talk": True})
    service.do("calibrate", protocol="feedback", trials=2)
    assert "must wait" in service.refusal("mark", marker="flash:ZORBLAT", private=True)
    service.next("cue", phase="pause", trial=2)
    service.do("cancel")
    assert service.status["recording"]["state"] == "off"
    service.close()
    assert [each.text for each in read_recording(recorded(bench).path).markers].count("fixation") == 2
    assert b"ZORBLAT" not in on_disk(bench.folder) and not list(bench.folder.glob("p1/*-old*"))


def test_another_program_s_markers_are_recorded_only_once_they_are_known_to_belong(bench):
    diary, game, notes = (MarkerProgram(bench.lab, name) for name in ("Diary", "Game", "Notes"))
    service = bench.serve(lab_model(), record=True)
    for program, text in [(diary, "ZORBLAT"), (game, "level 1 loaded"), (notes, "eyes closed")]:
        program.send(text)
    service.run(0.2)
    assert service.status["alerts"][0]["parameters"] == {"streams": "Diary, Game, Notes"}
    game.send("left")
    service.run(0.2)
    assert "Open: Diary" in service.refusal("markers", name="Nowt")
    service.do("markers", name="Notes")
    service.run(0.2)
    assert_replays(bench, service)
    kept = on_disk(bench.folder)
    assert b"level 1 loaded" in kept and b"eyes closed" in kept and b"ZORBLAT" not in kept


@pytest.mark.parametrize(("has_model", "texts"), [(False, ["ZORBLAT"] * 9 + ["4711"]), (True, ["4711", "ZORBLAT"] * 5)])
def test_an_unrelated_stream_is_not_recorded_for_being_the_only_one(bench, has_model, texts):
    diary, service = MarkerProgram(bench.lab, "Diary"), bench.serve(lab_model() if has_model else None, record=True)
    for text in texts:
        diary.send(text)
        service.run(0.2)
    assert service.alerts == ["markers_not_taken"]
    service.close()
    assert b"ZORBLAT" not in on_disk(bench.folder)


@pytest.mark.parametrize("texts", [["begin", "Left"], ["T1"], ["begin", *["769", "770"] * 5], ["feet", "tongue"] * 4])
def test_an_experiment_that_is_recorded_with_no_model_keeps_all_its_cues(bench, texts):
    diary, program = MarkerProgram(bench.lab, "Diary"), MarkerProgram(bench.lab)
    service, sent = bench.serve(record=True, classes={"fists": "T1"}), []
    diary.send("ZORBLAT")
    for text in texts:
        program.send(text)
        sent.append((pytest.approx(bench.lab.now), text))
        service.run(1)
    service.close()
    assert [(each.time, each.text) for each in read_recording(recorded(bench).path).markers] == sent
    assert b"ZORBLAT" not in on_disk(bench.folder)


def test_markers_that_were_held_for_one_participant_stay_out_of_the_next_one_s_recording(bench):
    program, service = MarkerProgram(bench.lab), bench.serve(record=True)
    program.send("ZORBLAT")
    service.run(0.2)
    service.do("participant", name="p2")
    program.send("left")
    service.run(0.2)
    service.close()
    assert b"PsychoPy" in on_disk(bench.folder / "p2") and b"ZORBLAT" not in on_disk(bench.folder)


def test_cues_from_two_programs_teach_nothing_until_one_is_chosen(bench):
    first, second = MarkerProgram(bench.lab, "Rig 1"), MarkerProgram(bench.lab, "Rig 2")
    service = bench.serve(lab_model(), adaptation={"mode": "supervised"})
    first.send("left")
    second.send("right")

    def learned_from_a_trial():
        service.run(5)
        before = service.status["adaptation"]["trials_learned"]
        first.send("left")
        service.run(5)
        return service.status["adaptation"]["trials_learned"] - before

    assert not learned_from_a_trial() and service.alerts == ["rival_cues"]
    service.do("markers", name="Rig 1")
    assert learned_from_a_trial() and not service.alerts


def test_a_filling_disk_is_warned_of_and_the_recording_leaves_room_for_the_model(bench, monkeypatch):
    disk = namedtuple("Disk", "total free")
    save_model(lab_model(), bench.folder / "p1" / "monday.npz")
    service = bench.serve(record=True)
    monkeypatch.setattr(writer.shutil, "disk_usage", lambda path: disk(10**11, 1500 * 10**6))
    wait_for(lambda: service.alerts == ["disk_low"], "the warning")
    monkeypatch.setattr(writer.shutil, "disk_usage", lambda path: disk(10**11, 150 * 10**6))
    wait_for(lambda: service.alerts == ["recording_stopped"], "the recording to stop")
    service.close()
    assert json.loads((bench.folder / "p1" / "last-used.json").read_text())["learned"] == "monday.learned.npz"
    assert len(read_recording(recorded(bench).path).times) > 300
