"""Real LSL outlets, shaped as vendors' programs and stimulus programs shape theirs. The signals are simulated."""

import time

import numpy as np
import pylsl
import pytest
from odd_amplifier import marker_outlet, outlet
from processes import wait_for
from simulated_lab import CAP

from realtime_spd.interface.notices.service import SAMPLES_LOST
from realtime_spd.interface.settings import Settings
from realtime_spd.io.lsl.library import clock
from realtime_spd.io.lsl.network import LslNetwork
from realtime_spd.io.xdf import journal
from realtime_spd.io.xdf.container import XdfFile
from realtime_spd.service.checkup import run_checkup
from realtime_spd.service.launch import searching

MUSE = ["TP9", "AF7", "AF8", "TP10", "Right AUX"]


def checkup(**settings):
    with searching(Settings(**settings)) as streams:
        return run_checkup(streams, clock, time.sleep, Settings(**settings), 1.5)


def serve_until_checked(programs, **changes):
    service = programs.serve_here(**changes)
    service.next("status", lambda status: status["sample"] > 1000)
    return service


def recorded_markers(programs, service):
    service.end()
    file = XdfFile(programs.folder / "a.xdf")
    streams = [each for each in file.streams if not each.listing.is_signal]
    return {
        s.source.name: [row[0] for row in rows] for s, (rows, _) in zip(streams, file.load(streams, False), strict=True)
    }


def with_sensors(samples, numbers):
    """Eight of EEG, three of acceleration, three of rotation, the battery, a counter and a validity flag."""
    samples[:, 8:14] = np.round(samples[:, 8:14] / 40) * 0.01
    samples[:, 14], samples[:, 15], samples[:, 16] = 93.3, numbers, 1
    return samples


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("UN-2021.05.14", {}),
        ("renamed", {"channels": "#1,#2,#3,#4,#5,#6,#7,#8"}),
        ("renamed", {"names": ",".join([*CAP, *"-" * 9])}),
    ],
)
def test_a_unicorn_is_judged_by_its_eeg_channels_alone(programs, name, changes):
    programs.headset(name, labels=[""] * 17, rate=250, speed=8, shape=with_sensors, kind="Data")
    service = serve_until_checked(programs, **changes)
    service.do("calibrate")
    assert not any("electrodes" in warning for warning in service.do("status")["calibration"]["warnings"])


def test_a_muse_is_told_from_its_other_sensors_and_from_what_it_cannot_do(programs):
    def start():
        shapes = [("ACC", list("XYZ"), 52), ("PPG", ["PPG1", "PPG2", "PPG3"], 64), ("EEG", MUSE, 256)]
        shared = {"source_id": "Muse00:55:DA", "clock": time.time() - clock(), "speed": 8}
        return [
            programs.headset("Muse", labels=labels, rate=rate, kind=kind, **shared) for kind, labels, rate in shapes
        ]

    streams = start()
    service = serve_until_checked(programs, stream="Muse", service={"record": str(programs.folder / "a.xdf")})
    streams[-1].mute = True
    service.next("status", state="waiting")
    service.next("status", state="waiting")
    streams[-1].mute = False
    service.next("status", state="idle")
    for stream in streams:
        stream.close()
    service.next("status", state="waiting")
    start()
    back = service.next("status", state="idle")
    service.next("status", lambda status: status["sample"] > back["sample"] + 1000)
    service.do("calibrate")
    assert "it needs C3, Cz and C4" in " ".join(service.do("status")["calibration"]["warnings"])
    service.end()
    kinds = [each.listing.kind for each in XdfFile(programs.folder / "a.xdf").streams if each.listing.is_signal]
    assert kinds == ["EEG", "EEG"]


def test_a_stimulus_program_is_heard_beside_the_amplifier_s_own_markers(programs):
    programs.headset("LiveAmpSN-054206-0234")
    triggers = marker_outlet("LiveAmpSN-054206-0234-DeviceTrigger")
    service = programs.serve_here(service={"record": str(programs.folder / "a.xdf")})
    service.next("status", markers="LiveAmpSN-054206-0234-DeviceTrigger", state="idle")
    service.do("calibrate", follow=True)
    triggers.push_sample(["7"])
    for run, label in enumerate(["left", "right"] * 2):
        program = marker_outlet(f"PsychoPy {run}")
        assert program.wait_for_consumers(20)
        program.push_sample([label])
        service.next("cue", **{"class": label})
        del program
    service.next("status", markers="LiveAmpSN-054206-0234-DeviceTrigger")
    markers = recorded_markers(programs, service)
    assert [markers[f"PsychoPy {run}"] for run in range(4)] == [["left"], ["right"]] * 2
    assert markers["LiveAmpSN-054206-0234-DeviceTrigger"] == ["7"]


def test_a_program_s_last_marker_outlives_its_stream():
    network, program = LslNetwork(), marker_outlet("PsychoPy")
    inlet = network.open_markers(wait_for(network.streams, "the stream")[0])
    program.push_sample(["end"])
    wait_for(lambda: inlet._waiting, "the marker")
    del program
    wait_for(lambda: not network.streams(), "the stream to go")
    assert [text for _, text in inlet.pull_markers()] == ["end"]
    with pytest.raises(RuntimeError, match="lost"):
        inlet.pull_markers()


def test_numeric_markers_of_any_shape_and_a_flood_of_text_all_arrive(programs):
    amp = "bell\x07 and \x1b[2J"  # Streams that are named after it are its own, so they need send no cue.
    programs.headset(amp, labels=[*CAP, "C\x1b5"])
    outlets = {
        "events": (outlet(f"{amp}-events", "Markers", [""], 0, "int32"), [[1], [1], [2]]),
        "held": (outlet(f"{amp}-held", "Markers", [""], 250), [[code] for code in (0, 0, 3, 3, 3, 0, 3, 4, 4, 0)]),
        "columns": (
            outlet(f"{amp}-columns", "Markers", ["MarkerTime", "MarkerValue", "CurrentTime"], 0),
            [[9.5, 5, 9.6]],
        ),
        "flood": (marker_outlet(f"{amp}-flood"), [[str(number)] for number in range(5000)]),
    }
    sparse = outlet(f"{amp}-sparse", "Markers", [""], 500, "int16")
    service = programs.serve_here(service={"record": str(programs.folder / "a.xdf")})
    service.next("status", lambda status: (status["markers"] or "").count(",") == 4, state="idle")
    for stream, rows in outlets.values():
        stream.push_chunk(rows)
    for ago in (1.0, 0.5):
        sparse.push_sample([6], pylsl.local_clock() - ago)
    wait_for(lambda: b'"text":"4999"' in (programs.folder / "a.xdf").read_bytes(), "the last marker")
    service.next("status")
    markers = {name.rpartition("J-")[2]: each for name, each in recorded_markers(programs, service).items()}
    assert [markers[name] for name in ("events", "held", "columns", "sparse")] == [[*"112"], [*"334"], ["5"], [*"66"]]
    assert markers["flood"] == [str(number) for number in range(5000)] and len(markers[journal.CUES]) == 5009


def test_check_reports_a_steady_loss_of_samples(programs):
    programs.headset(rate=250, keeps=0.98)
    assert checkup().signal.notices == [SAMPLES_LOST(percent=2)]


def test_check_judges_an_emotiv_by_its_electrodes_and_says_what_they_can_serve(programs):
    sites = "AF3 F7 F3 FC5 T7 P7 O1 O2 P8 T8 FC6 F4 F8 AF4".split()  # noqa: SIM905

    def with_counters(samples, numbers):
        samples[:, 0], samples[:, 1], samples[:, 2], samples[:, -1] = numbers / 128, numbers % 128, 0, 0
        return samples

    labels = ["Timestamp", "Counter", "Interpolate", *sites, "HardwareMarker"]
    programs.headset("EmotivDataStream-EEG", labels=labels, rate=128, shape=with_counters)
    result = checkup()
    assert [each.name for each in result.signal.electrodes] == sites and not result.signal.notices
    assert any(fact.startswith("These electrodes can serve") and "SSVEP" in fact for fact in result.facts)
