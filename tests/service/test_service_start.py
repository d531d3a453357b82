"""What a newcomer meets in the service: traces, offers, a second player and an overloaded machine."""

import json
import os
import socket
from contextlib import ExitStack, closing

import numpy as np
import pytest
from simulated_lab import TICK, Amplifier
from simulated_service import SimulatedService, lab_model
from visits import Player

from realtime_spd import UserError
from realtime_spd.interface.settings import ServiceSettings
from realtime_spd.io.readers import read_recording
from realtime_spd.io.xdf.writer import Recorder
from realtime_spd.service.endpoints import Endpoints
from realtime_spd.signal.eeg.channels import microvolts_per_unit


def test_traces_show_each_electrode_with_its_mains_and_its_fault(bench):
    quiet = bench.person.samples

    def humming(times, channels):
        samples = quiet(times, channels) + 5000
        samples[:, 0] += 100 * np.sin(2 * np.pi * 50 * times)
        samples[:, 1] = np.nan
        return samples

    bench.person.samples = humming
    reply = bench.serve(settle=6).do("traces")
    hum, missing, sound = reply["channels"][:3]
    assert reply["seconds"] == 5 and reply["frequencies"][np.argmax(hum["spectrum"])] == 50
    assert (hum["electrode"]["hums"], missing["electrode"]["fault"], set(missing["low"])) == (True, "missing", {None})
    assert not sound["electrode"]["hums"] and 15 < max(sound["high"]) < 50 and -50 < min(sound["low"]) < -15


def test_paradigms_are_offered_by_what_the_electrodes_can_serve_and_the_log_says_the_same(bench, caplog):
    caplog.set_level("INFO")
    bench.replace_amplifier(channels=("TP9", "AF7", "AF8", "TP10"))
    offers = {each["name"]: each for each in bench.serve().do("paradigms")["paradigms"]}
    assert not offers["p300"]["warning"] and "C3, Cz and C4" in offers["imagery"]["warning"]
    assert [name for name, offer in offers.items() if not offer["needs_calibration"]] == ["ssvep"]
    assert offers["imagery"]["warning"] in caplog.text


def test_flicker_can_be_started_by_request_with_no_calibration(bench):
    service = bench.serve()
    service.do("flicker")
    bench.person.flicker = targets = service.status["stimulus"]["targets"]
    service.run(12)
    bench.person.shown = next(iter(targets))
    assert service.next("command", seconds=6)["label"] == bench.person.shown


def offered_targets(service, **fields):
    return next(each["targets"] for each in service.do("paradigms", **fields)["paradigms"] if each["name"] == "ssvep")


def test_offered_frequencies_avoid_the_person_s_own_rhythm_and_suit_the_screen(bench):
    usual = offered_targets(bench.serve(participant="p2", settle=20))
    bench.person.shown, bench.person.flicker = "rhythm", {"rhythm": usual["right"]}
    service = bench.serve(settle=20)
    suited = offered_targets(service)
    assert min(abs(hertz - usual["right"]) for hertz in suited.values()) >= 0.5
    assert max(offered_targets(service, refresh_hz=30).values()) < 15
    service.do("calibrate", protocol="ssvep", targets=suited)
    assert service.status["stimulus"]["targets"] == suited


def test_the_frequencies_that_a_participant_has_learned_with_are_offered_again(bench):
    bench.serve(targets={"a": 16, "b": 19}, settle=15).close()
    service = bench.serve()
    assert offered_targets(service) == {"a": 16, "b": 19} != offered_targets(service, refresh_hz=30)


def test_a_player_s_name_is_in_the_commands_and_the_status(bench):
    bench.services.append(
        service := SimulatedService(bench.lab, bench.folder, lab_model(), service={"player": "Ann", "record": False})
    )
    bench.person.shown = "left"
    assert service.next("command", seconds=20)["player"] == service.status["player_name"] == "Ann"
    assert service.status["participant"] == "Ann"


def free_ports(count):
    while True:
        with ExitStack() as stack:
            first = stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            try:
                for port in range(first + 1, first + count):
                    stack.enter_context(socket.create_server(("127.0.0.1", port)))
            except OSError:
                continue
            return first


def test_a_second_player_takes_the_next_ports_and_an_unnamed_service_does_not():
    port = free_ports(4)
    with ExitStack() as stack:
        ann, ben = (
            stack.enter_context(closing(Endpoints(ServiceSettings(str(port), str(port + 1), player=name))))
            for name in ("Ann", "Ben")
        )
        assert (ann.seat, ben.seat, ben.control_address) == (0, 1, f"tcp://127.0.0.1:{port + 3}")
        with pytest.raises(UserError, match="already in use"):
            Endpoints(ServiceSettings(str(port), str(port + 1)))


def test_an_overloaded_machine_is_called_that_and_stops_at_once_with_a_whole_recording(bench, monkeypatch):
    service = bench.serve(lab_model(), record=True)
    session = service.loop.service.visit.session
    push = session.push

    def slowly(samples, stamps):
        bench.lab.advance(0 if session.paused else 1.5 * len(stamps) / bench.amplifier.source.rate)
        return push(samples, stamps)

    monkeypatch.setattr(session, "push", slowly)
    service.run(40)
    said = {alert["code"] for status in service.messages["status"] for alert in status["alerts"]}
    assert said - {"decoder_slow"} == {"overloaded"} and service.alerts == ["overloaded"]
    assert "overloaded" in service.refusal("calibrate")
    asked = bench.lab.now
    service.close()
    assert bench.lab.now - asked < 1
    assert len(read_recording(next(bench.folder.glob("p1/*.xdf"))).times) == len(bench.amplifier.sent)


def test_a_muse_on_the_unix_clock_is_told_which_switch_to_set(bench):
    bench.amplifier.clock_lead = 1.7e9
    service = bench.serve(lab_model())
    assert "muselsl stream --lsltime" in service.notices and service.messages["decision"][-1]["state"] == "ok"


def test_a_drive_whose_file_ids_do_not_last_is_recorded_to(tmp_path, monkeypatch):
    monkeypatch.setattr(os.path, "samestat", lambda first, second: False)
    recorder = Recorder(tmp_path / "a.xdf")
    recorder.close()
    assert recorder.status.state == "on"


def test_the_unit_setting_corrects_a_live_stream_and_its_recording(bench):
    in_microvolts = bench.person.samples
    bench.person.samples = lambda times, channels: in_microvolts(times, channels) / 1e6
    service = bench.serve(record=True, unit="volts")
    assert 5 < service.do("traces")["channels"][0]["electrode"]["amplitude"] < 15
    service.close()
    recording = read_recording(next(bench.folder.glob("p1/*.xdf")))
    assert 5 < recording.samples[:].std() * microvolts_per_unit(recording.source.channels[0]) < 15


def test_the_simulator_is_started_under_a_name_of_its_own_and_only_where_there_is_one(bench):
    bench.amplifier.kill()
    assert "has no simulator" in bench.serve(participant="p2").refusal("simulate")
    options = {"participant": "p1", "record": False}
    service = SimulatedService(bench.lab, bench.folder, player=Player(bench.replace_amplifier), service=options)
    service.do("simulate")
    assert service.next("status", state="idle")["participant"] == "simulated"
    assert "has had an amplifier" in service.refusal("simulate")


def test_electrodes_can_be_renamed_and_the_next_start_remembers_it(bench):
    service = bench.serve(record=True)
    assert "no channel C9" in service.refusal("rename", names={"C9": "Pz"})
    assert "Two channels" in service.refusal("rename", names={"C3": "c4"})
    service.do("rename", names={"C3": "C4", "C4": "C3", "O1": "-", "oz": "Photodiode"})
    expected = ["FC3", "FC4", "C4", "Cz", "C3", "CPz"]
    assert [each["electrode"]["name"] for each in service.do("traces")["channels"]] == expected
    service.close()
    assert [each["name"] for each in bench.serve().do("channels")["channels"] if each["eeg"]] == expected


def test_renaming_keeps_another_player_s_names_and_a_file_that_cannot_be_read(bench):
    Amplifier(bench.lab, bench.person, "Other")
    services = [bench.serve(participant=name, stream=name) for name in ("Amp", "Other")]
    (path := bench.folder / "electrodes.json").write_text("half a file")
    for service in services:
        service.do("rename", names={"O1": "POz"})
    assert json.loads(path.read_text())["amplifiers"] == {"Amp": {"O1": "POz"}, "Other": {"O1": "POz"}}
    assert path.with_stem("electrodes-old").read_text() == "half a file"


def test_any_channel_s_raw_samples_come_with_the_screen_s_markers(bench):
    bench.lab.tick = TICK
    bench.replace_amplifier(channels=("C3", "C4", "Analog 1"))
    bench.person.level = 500
    service = bench.serve(settle=6)
    service.do("marks", markers=[{"marker": text, "time": bench.lab.now - 1} for text in ("patch:on", "left")])
    reply = service.do("samples", channel="analog 1")
    assert reply["times"] == bench.amplifier.sent[-625:] and np.mean(reply["values"]) == pytest.approx(500, abs=2)
    assert [each["text"] for each in reply["markers"]] == ["patch:on"]
    assert service.do("samples", channel="C3", since=reply["times"][-1])["times"] == bench.amplifier.sent[-10:]
    assert "It has C3, C4, Analog 1" in service.refusal("samples", channel="diode")
