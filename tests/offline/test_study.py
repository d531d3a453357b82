"""Live scores of the real service, run in simulated time on simulated people."""

import base64
import csv
import gzip
import json
import re
import shutil

import numpy as np
import pytest
import simulated_service
from recorders import marker_stream, signal_stream, write_xdf
from simulated_lab import MarkerProgram
from simulated_service import QUICK, Bench, lab_model
from typer.testing import CliRunner
from visits import MENU, TARGETS

from realtime_spd import UserError, evaluate
from realtime_spd.cli.app import app
from realtime_spd.offline.evaluation.live_score import live_trials, score_of
from realtime_spd.offline.evaluation.live_session import read_live_session
from realtime_spd.offline.report.study import study_rows

OTHER = {"left": "right", "right": "left"}
CUED = ["left", "right", "right", "left"]


def live_score(path):
    return score_of(live_trials(read_live_session(path)))


def recording_of(bench, service):
    service.close()
    return max(bench.folder.glob("p1/*.xdf"))


def cue(bench, service, program, label, obeys=True):
    """One trial, and whether each decision published for a window inside it was right."""
    program.send(label)
    onset, bench.person.shown = bench.lab.now, label if obeys else OTHER[label]
    service.run(4.2)
    inside = [each for each in service.messages["decision"] if onset + 2.5 - 0.0101 <= each["time"] < onset + 4 - 1e-6]
    return [each["label"] == label for each in inside]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Three people on three days, who miss one cue fewer each day. Also the live results, by person and day."""
    root, expected = tmp_path_factory.mktemp("study"), {}
    for person, name in enumerate(["p1", "p2", "p3"]):
        for day in (1, 2, 3):
            bench = Bench(tmp_path_factory.mktemp("visit") / "data")
            program, service = MarkerProgram(bench.lab), bench.serve(lab_model(), name, record=True, settle=6)
            misses = 3 - day + person % 2
            expected[name, day] = [cue(bench, service, program, label, at >= misses) for at, label in enumerate(CUED)]
            service.close()
            (root / name).mkdir(exist_ok=True)
            next(bench.folder.rglob("*.xdf")).rename(root / name / f"session-202601{3 * day:02}-090000.xdf")
    return root, expected


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_a_study_matches_its_live_decisions(study):
    folder, expected = study
    rows = json.loads(run("study", folder, "--json"))["rows"]
    assert [(row["participant"], row["day"]) for row in rows] == list(expected)
    assert [row["trial_accuracy"] for row in rows] == [0.5, 0.75, 1, 0.25, 0.5, 0.75, 0.5, 0.75, 1]
    for row, trials in zip(rows, expected.values(), strict=True):
        right = np.concatenate(trials)
        assert (row["windows"], row["accuracy"]) == (len(right), pytest.approx(right.mean()))
        assert (row["date"], row["kind"], row["chance"]) == (f"2026-01-{3 * row['day']:02}", "use", 0.5)
    assert (rows[1]["trial_accuracy_low"], rows[1]["trial_accuracy_high"]) == pytest.approx((0.3006, 0.9544), abs=1e-4)
    assert rows[1]["accuracy_low"] == pytest.approx(0.3, abs=0.05)  # Overlapping windows add no certainty.


def test_names_stay_text_and_strange_files_are_named(study, tmp_path, caplog):
    content = next(study[0].rglob("*.xdf")).read_bytes()
    for number, name in enumerate((b"=A", b"<b")):
        renamed = content.replace(b'"participant":"p', b'"participant":"' + name[:1])
        (tmp_path / f"{name.decode()[0].replace('<', '')}{number}.xdf").write_bytes(renamed)
    shutil.copy(tmp_path / "1.xdf", tmp_path / "copy.xdf")
    write_xdf(tmp_path / "foreign.xdf", signal_stream(), marker_stream())
    (tmp_path / "noise.xdf").write_text("noise")
    table = run("study", tmp_path, "--csv", tmp_path / "a.csv", "--report", tmp_path / "a.html")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8").splitlines()))
    assert [(row["participant"][:-1], row["file"]) for row in rows] == [("<", "1.xdf"), ("'=", "'=0.xdf")]
    page = (tmp_path / "a.html").read_text("utf-8")
    assert page.count("<svg") == 2 and "<figcaption>&lt;" in page and "Trials right" in table
    assert all(text in caplog.text for text in ("is a copy", "not recorded by the service", "not an XDF file"))
    assert read_live_session(tmp_path / "foreign.xdf") is None and read_live_session(tmp_path / "a.csv") is None


def test_a_packed_recording_is_scored_and_counts_once_beside_its_plain_copy(study, tmp_path):
    plain = next(study[0].rglob("*.xdf"))
    (tmp_path / f"{plain.name}.gz").write_bytes(gzip.compress(plain.read_bytes()))
    (packed,) = study_rows(tmp_path)
    shutil.copy(plain, tmp_path)
    (row,) = study_rows(tmp_path)
    assert (packed.date, packed.accuracy) == (row.date, row.accuracy) and packed.file != row.file


def test_a_folder_without_live_decisions_says_so(bench):
    path = recording_of(bench, bench.serve(lab_model(), record=True))
    assert not live_trials(read_live_session(path))
    with pytest.raises(UserError, match="None of the 1 XDF files"):
        study_rows(bench.folder)


def test_blocks_are_use_feedback_and_calibration_across_a_restart(bench):
    program, service = MarkerProgram(bench.lab), bench.serve(lab_model(), record=True, settle=6)
    cue(bench, service, program, "left")
    bench.replace_amplifier().clock_lead = -500.0
    service.run(8)
    (bench.folder / "blocks.toml").write_text(
        QUICK.replace("every = 0", "every = 4") + "break_length = 1\nfeedback = true"
    )
    for protocol in ("blocks", "quick"):
        service.do("calibrate", protocol=protocol, trials=3 if protocol == "blocks" else 2)
        service.run(1)
        service.outcome()
    score = live_score(recording_of(bench, service))
    rows = study_rows(bench.folder)
    assert [(row.kind, row.trials) for row in rows] == [
        ("use", 1),
        ("feedback", 4),
        ("feedback", 2),
        ("calibration", 4),
    ]
    assert [each.hit for each in score.by_trial[1:7]] == [each["hit"] for each in service.messages["score"]]
    assert score.trial_accuracy == 1 and score.text.endswith("100% of 11 trials were right.")


def test_free_rest_and_cues_during_training_are_no_part_of_a_feedback_block(bench, monkeypatch):
    monkeypatch.setattr(simulated_service._Trainer, "train", lambda *_: None)
    model = lab_model()
    resting = model.with_info(class_markers={"left": ("left",), "right": ("right", "free rest")})
    program, service = MarkerProgram(bench.lab), bench.serve(resting, record=True, settle=6)
    (bench.folder / "resting.toml").write_text(QUICK + "free_rest = 20\nfeedback = true")
    service.do("calibrate", protocol="resting")
    service.until(lambda: service.calibration["state"] == "training", 200)
    service.run(2)
    cue(bench, service, program, "left")
    recording_of(bench, service)
    assert [(row.kind, row.trials) for row in study_rows(bench.folder)] == [("feedback", 6), ("use", 1)]


def test_ssvep_without_a_calibration_is_scored(bench):
    bench.person.flicker = TARGETS
    program, service = MarkerProgram(bench.lab), bench.serve(record=True, targets=TARGETS, settle=12)
    for obeys in (True, False):
        cue(bench, service, program, "right", obeys)
    trials = live_score(recording_of(bench, service)).by_trial
    assert [(each.paradigm, each.label, each.decided) for each in trials] == [
        ("ssvep", "right", d) for d in OTHER.values()
    ]


def test_p300_selections_are_scored_by_their_commands_and_an_oddball_by_its_flashes(bench):
    def flash(more):
        for turn in range(10_000):
            if not more(turn):
                return
            group = ["Play,Stop", "Next,Back", "Play,Next", "Stop,Back"][turn * 7 // 3 % 4]
            bench.person.evoked += [bench.lab.now] * (str(bench.person.shown) in group)
            if service.calibration["state"] != "cueing" or service.messages["cue"][-1]["phase"] == "imagery":
                service.ask("mark", marker=f"flash:{group}", time=bench.lab.now)
            service.run(0.08)

    service = bench.serve(record=True)
    service.verdict = None
    (bench.folder / "menu.toml").write_text(MENU)
    service.do("calibrate", protocol="menu", trials=8)
    service.run(1.5)
    flash(lambda turn: service.calibration["state"] in ("checking", "cueing"))
    service.outcome()
    service.run(4)
    for marker, bench.person.shown in [
        ("attend:Next", "Next"),
        ("select", "Play"),
        ("attend:Stop", "Back"),
        ("attend:Play", None),
    ]:
        service.do("mark", marker=marker)
        flash(lambda turn: turn < (40 if bench.person.shown else 2))
        service.run(1)
    oddball = ["nontarget", "target", "nontarget", "nontarget"]
    for marker in oddball:
        bench.person.evoked += [bench.lab.now] * (marker == "target")
        service.do("mark", marker=marker, time=bench.lab.now)
        service.run(0.3)
    service.run(1)
    score = live_score(recording_of(bench, service))
    last = [each["label"] for each in service.messages["decision"][-4:]]
    assert [(each.label, each.decided) for each in score.by_trial[3:]] == list(zip(oddball, last, strict=True))
    score = score_of(score.by_trial[:3])
    assert [each["label"] for each in service.messages["command"]] == ["Next", "Play", "Back"]
    assert [(each.label, each.decided) for each in score.by_trial] == [
        ("Next", "Next"),
        ("Stop", "Back"),
        ("Play", None),
    ]
    assert (score.accuracy, score.text) == (1 / 3, "33% of 3 trials were right.")


def test_a_report_shows_the_learning_that_the_service_recorded(bench, tmp_path):
    program = MarkerProgram(bench.lab)
    service = bench.serve(lab_model(), record=True, settle=6, adaptation={"mode": "supervised"})
    for label in CUED:
        cue(bench, service, program, label)
    service.run(6)
    evaluate(recording_of(bench, service), model=lab_model(), adapt="off", report=tmp_path / "r.html")
    figure = re.search(r'recorded live in [^>]*src="[^,]*,([^"]*)', (tmp_path / "r.html").read_text("utf-8"))[1]
    assert b"Distance from the loaded model" in base64.b64decode(figure)
