"""The service's own files as version 2 of the recording wrote them, and the first release's clients."""

import json
import shutil
from pathlib import Path

import jsonschema
import msgspec
import pytest
from signals import unpacked
from simulated_service import check_against_release

from realtime_spd.io.readers import read_recording
from realtime_spd.io.xdf import journal
from realtime_spd.io.xdf.container import XdfFile
from realtime_spd.offline.replay import replay_session

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def file(tmp_path):
    return XdfFile(unpacked("recording-v2.xdf.gz", tmp_path / "recording-v2.xdf"))


def rows(file, stream):
    return [json.loads(row[0]) for row in file.load(journal.text_stream(file, stream), False)[0][0]]


def test_a_version_2_recording_replays_as_it_was_decided(file):
    replayed = [msgspec.to_builtins(each) for decisions, _ in replay_session(file) for each in decisions]
    assert journal.recording_version(file) == 2 and len({each["model"] for each in replayed}) == 2
    for ours, theirs in zip(replayed, rows(file, journal.DECISIONS), strict=True):
        assert ours.pop("probabilities") == pytest.approx(theirs.pop("probabilities"), abs=1e-6)
        assert theirs.items() <= ours.items()
    assert [score["trial"] for score in rows(file, journal.SCORES)] == [1, 2, 3, 4]


def test_a_version_1_note_recovers_its_calibration(bench, file, monkeypatch):
    monkeypatch.chdir(file.path.parent)
    (bench.folder / "p1").mkdir(parents=True)
    shutil.copy(FIXTURES / "unfinished-v1.json", bench.folder / "p1")
    service = bench.serve(settle=0)
    service.do("recover")
    assert service.outcome()["state"] == "done"
    assert sorted(name for name, _ in service.trials()) == ["left", "left", "right", "right"]


def test_a_damaged_note_is_passed_over(bench, caplog):
    (bench.folder / "p1").mkdir(parents=True)
    (bench.folder / "p1" / "unfinished-1.json").write_text('{"job": ')
    assert bench.serve(settle=0).status["unfinished"] is None and "cannot be recovered" in caplog.text


def test_the_released_schema_that_checks_every_simulated_message_would_refuse_a_new_state(bench):
    status = bench.serve(settle=0).status
    with pytest.raises(jsonschema.ValidationError, match="recovering"):
        check_against_release("status", status | {"state": "recovering"})


def test_a_participant_s_folder_of_version_4_opens_with_its_history_visits_names_and_recording(bench, tmp_path):
    shutil.copytree(FIXTURES / "folder-v4", bench.folder)
    service = bench.serve(settle=1)
    assert (service.status["in_use"]["name"], service.status["adaptation"]["trials_learned"]) == ("monday.learned", 2)
    assert service.do("channels")["channels"][-1]["name"] == "POz"
    service.do("revert", visit=service.do("list")["visits"][-1]["name"])
    assert service.status["adaptation"]["trials_learned"] == 0
    file = XdfFile(unpacked("recording-v4.xdf.gz", tmp_path / "a.xdf"))
    events = [type(entry.event).__name__ for entry in journal.read_entries(file)]
    assert journal.recording_version(file) == 4 and "Skipping" in events
    assert [each.text for each in read_recording(file.path).markers] == ["left", "right"]
