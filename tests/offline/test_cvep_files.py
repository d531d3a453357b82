"""The commands that work on files, for c-VEP."""

import json

import numpy as np
import pytest
from signals import cli, saved
from simulated_lab import Amplifier, Person

from realtime_spd import UserError, load_model
from realtime_spd.engine.registry import settings_from
from realtime_spd.offline.report.study import study_rows
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record_trials

SETTINGS = settings_from({"paradigm": "cvep", "selection": {"seconds": 3}})


def looked_at(items, **who):
    person = SimulatedParticipant(channels=5, rate=240, settings=SETTINGS, **who)
    return record_trials(person, list(items), len(items))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("cvep")
    saved(looked_at("HELPX"), path / "a_raw.fif")
    said = cli("train", path / "a_raw.fif", "--paradigm", "cvep", "-o", path / "m.npz", "--report", path / "r.html")
    (path / "said.txt").write_text(said, "utf-8")
    return path


def test_training_speaks_of_selections_and_its_report_shows_the_response(folder):
    said, page = ((folder / name).read_text("utf-8") for name in ("said.txt", "r.html"))
    assert "c-VEP model" in said and "Trained on 5 selections" in said and "target" not in said
    assert all(text in page for text in ("The learned response", "Time to a selection", "Thielen J", "Model m ("))
    assert not any(text in page for text in ("per window", "Covariances were classified", "Confusion"))


def test_without_the_paradigm_the_refusal_names_it(folder):
    for more in [], ["--no-calibration"]:
        with pytest.raises(UserError, match="--paradigm cvep"):
            cli("evaluate", folder / "a_raw.fif", *more)


def test_a_live_run_is_scored_by_study_and_gives_the_same_after_an_export(bench, folder, tmp_path):
    run, person, start = looked_at("BQZ", session=1), Person(), bench.lab.now + 4
    person.samples = lambda times, _: run.samples[np.rint((times - start) * 240).astype(int) % len(run.times)].astype(
        "f4"
    )
    bench.amplifier.kill()
    Amplifier(bench.lab, person, channels=[each.name for each in run.source.channels], rate=240)
    service = bench.serve(load_model(folder / "m.npz"), record=True)
    for second in range(round(run.times[-1])):
        marks = [{"marker": e.text, "time": start + e.time} for e in run.markers if second <= e.time < second + 1]
        if marks:
            service.do("marks", markers=marks)
        service.run(start + second + 1 - bench.lab.now)
    service.close()
    assert [each["label"] for each in service.messages["command"]] == list("BQZ")
    assert [(row.paradigm, row.trials, row.trial_accuracy) for row in study_rows(bench.folder)] == [("cvep", 3, 1)]
    cli("export", next(bench.folder.rglob("*.xdf")), "-o", tmp_path / "a.edf")
    scores = json.loads(cli("evaluate", tmp_path / "a.edf", "--model", folder / "m.npz", "--json"))
    assert [row["command"] for row in scores["by_trial"]] == list("BQZ")
