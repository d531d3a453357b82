import gzip
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import mne
import mne_bids
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from recorders import EEG, NAMES, RATE, TIMES, read, signal_stream
from signals import cli, unpacked
from typer.testing import CliRunner

from realtime_spd import UserError, limits
from realtime_spd.cli.app import app
from realtime_spd.engine.registry import settings_from
from realtime_spd.engine.session import Marked
from realtime_spd.io import export
from realtime_spd.io.files.writing import scratch_folder
from realtime_spd.io.xdf import journal
from realtime_spd.io.xdf.writer import Recorder
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.signal.eeg.channels import eeg_names, map_channels
from realtime_spd.signal.eeg.recording import Recording
from realtime_spd.signal.eeg.stream import Channel, Marker, Source

KEPT = np.r_[0:1000, 1250:2000, 2040:2977]
SAMPLES = np.c_[EEG / 1000 + 4, np.arange(len(EEG)) % 2 * 0.5][KEPT]
SAMPLES[300:304] = np.nan
MARKERS = [Marker(500.995, "flash:A,B;C"), Marker(511.0, "in the gap", 1.0), Marker(521.0, "größe: 左", 2.5)]
RECORDING = Recording(
    Source("a.xdf", RATE, (*(Channel(name, "EEG", "mV") for name in NAMES), Channel("Lead", "misc"))),
    SAMPLES,
    500
    + TIMES[KEPT]
    + np.random.default_rng(0).uniform(0, 0.002, len(KEPT)) * (KEPT > 0) * (KEPT // 500 != 2) * (KEPT != 999),
    [Marker(400.0, "too early"), *MARKERS],
    "p 01",
    started=datetime(2026, 1, 5, 9, 30, tzinfo=UTC),
)


def written(recording, folder, kind, spans=()):
    grid = export.on_a_grid(recording, spans)
    if kind == "bids":
        return export.write_into_bids(grid, folder / "study", "bci")
    return export.write_file(grid, folder / f"out.{kind}")


def as_mne_reads_it(path, kind):
    if kind == "bids":
        return mne_bids.read_raw_bids(mne_bids.get_bids_path_from_fname(path), verbose="error")
    return mne.io.read_raw(path, verbose="error", **({"ignore_marker_types": True} if kind == "vhdr" else {}))


@pytest.mark.parametrize("kind", ["fif", "vhdr", "edf", "bids"])
def test_cues_gaps_units_and_dates_survive(tmp_path, kind, caplog):
    path = written(RECORDING, tmp_path, kind, [(524.995, 525.985)])
    raw = as_mne_reads_it(path, kind)
    notes = [(round(n["onset"] * RATE), round(n["duration"] * RATE), n["description"]) for n in raw.annotations]
    assert notes == [
        (100, 0, "flash:A,B;C"),
        (300, 4, "BAD_missing"),
        (1000, 250, "BAD_ACQ_SKIP"),
        (1100, 100, "in the gap"),
        (2000, 40, "BAD_ACQ_SKIP"),
        (2100, 250, "größe: &#24038;" if kind == "fif" else "größe: 左"),
        (2500, 100, "BAD_signal"),
        *[(2977, 23, "BAD_ACQ_SKIP")] * (kind == "edf"),
    ]
    assert raw.info["meas_date"] == RECORDING.started and "too early" in caplog.text
    assert_allclose(raw.get_data(NAMES, 2040, 2977).T * 1e6, EEG[2040:2977] + 4000, atol=0.01)

    back = read(path)
    assert eeg_names(back.source) == NAMES and [each.text for each in back.markers] == [each.text for each in MARKERS]
    assert_allclose(back.times, TIMES[KEPT])
    assert_allclose(back.samples[0 : len(KEPT)][:, :3], SAMPLES[:, :3] * 1000, atol=0.01)
    assert back.participant == {"fif": "p 01", "vhdr": None, "edf": "p_01", "bids": "p01"}[kind]


def test_bursts_and_jitter_are_not_gaps():
    bursts = np.ceil(TIMES * 4) / 4 + np.random.default_rng(0).uniform(0, 0.01, len(TIMES))
    grid = export.on_a_grid(replace(RECORDING, samples=np.c_[EEG, EEG[:, 0]], times=bursts, markers=[]))
    assert (grid.values.shape, grid.notes) == ((4, len(EEG)), [])


def test_nothing_is_replaced(tmp_path):
    (tmp_path / "out.eeg").write_text("precious")
    with pytest.raises(UserError, match=r"out\.eeg exists"):
        written(RECORDING, tmp_path, "vhdr")
    first = written(RECORDING, tmp_path, "bids")
    with pytest.raises(UserError, match="in the data set already"):
        written(RECORDING, tmp_path, "bids")
    second = written(replace(RECORDING, samples=SAMPLES * 2, markers=[]), tmp_path, "bids")
    assert [first.name, second.name] == [f"sub-p01_ses-20260105_task-bci_run-0{run}_eeg.vhdr" for run in (1, 2)]
    assert not list(tmp_path.rglob(".writing*"))


def test_a_missing_library_is_named_with_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "find_spec", lambda name: None)
    with pytest.raises(UserError, match=r"\.\[export\]"):
        written(RECORDING, tmp_path, "edf")
    assert written(RECORDING, tmp_path, "fif").exists()


@pytest.mark.parametrize("output", ["out.fif", "out.vhdr", "out.edf", "study --bids"])
def test_a_session_with_a_restart_and_a_gap_keeps_every_cue_on_its_sample(tmp_path, output, monkeypatch):
    monkeypatch.chdir(tmp_path)
    unpacked("release-1/session.xdf.gz", Path("a.xdf"))
    result = CliRunner().invoke(app, ["export", "a.xdf", "-o", *output.split()], catch_exceptions=False)
    assert "Gaps: 2" in result.stdout
    path = next(Path().rglob("sub-p1_*.vhdr"), Path(output))
    original, back = read(Path("a.xdf")), read(path)
    inside = [each for each in original.markers if original.times[0] <= each.time <= original.times[-1]]
    assert len(inside) > 10 and [each.text for each in back.markers] == [each.text for each in inside]
    assert_array_equal([back.index_at(each.time) for each in back.markers], [original.index_at(e.time) for e in inside])
    names, rows = eeg_names(original.source), slice(0, len(original.times))
    ours, theirs = (map_channels(e.source, names, e.source.rate).apply(e.samples[rows]) for e in (back, original))
    assert_allclose(ours[np.isfinite(theirs)], theirs[np.isfinite(theirs)], atol=0.25)
    assert any("BAD_signal" in text for text in mne.io.read_raw(path, verbose="error").annotations.description)


def test_training_on_the_export_agrees(tmp_path, run):
    original = replace(
        run,
        times=run.times + 7 * (run.times > 40),
        markers=[Marker(each.time + 7 * (each.time > 40), each.text, each.duration) for each in run.markers],
    )
    exports = [read(written(original, tmp_path, kind)) for kind in ("fif", "vhdr", "edf", "bids")]
    settings = settings_from({"channels": "C3,Cz,C4", "signal": {"hop": 0.2, "bank": []}})
    expected, *models = (train(build_dataset([each], settings))[0] for each in (original, *exports))
    for model in models:
        assert model.classes == expected.classes
        assert_allclose(model.patterns, expected.patterns, atol=2e-3)
    assert all(eeg_names(each.source) == eeg_names(run.source) for each in exports)


def contents(root):
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_a_marker_has_one_value_in_all_the_runs_and_no_maker_is_made_up(tmp_path):
    values = []
    for run, texts in enumerate([("left", "right", "7"), ("feet", "left", "2")], 1):
        markers = [Marker(501.0 + at, text) for at, text in enumerate(texts)]
        path = written(replace(RECORDING, samples=SAMPLES * run, markers=markers), tmp_path, "bids")
        events = pd.read_csv(str(path).replace("eeg.vhdr", "events.tsv"), sep="\t")
        values += zip(events.trial_type, events.value, strict=True)
    assert len(set(values)) == len(dict(values)) == len({value for _, value in values})
    assert (dict(values)["7"], dict(values)["2"]) == (7, 2)
    assert json.loads(path.with_suffix(".json").read_text())["Manufacturer"] == "n/a"
    assert len(pd.read_csv(next(tmp_path.rglob("*_scans.tsv")), sep="\t")) == 2


def test_a_full_disk_is_named_and_leaves_the_data_set_as_it_was(tmp_path, monkeypatch):
    def fill_up(source, target, **options):
        Path(target).with_suffix(".eeg").write_bytes(b"half")
        raise OSError("8000 requested and 4 written")

    written(RECORDING, tmp_path, "bids")
    before = contents(tmp_path)
    monkeypatch.setattr(mne_bids.write, "copyfile_brainvision", fill_up)
    with pytest.raises(UserError, match="disk seems to be full"):
        written(replace(RECORDING, samples=SAMPLES * 2, participant="p2"), tmp_path, "bids")
    assert contents(tmp_path) == before


def test_exports_at_the_same_time_each_get_their_own_run(tmp_path):
    with ThreadPoolExecutor(2) as threads:
        paths = set(threads.map(lambda n: written(replace(RECORDING, samples=SAMPLES * n), tmp_path, "bids"), (1, 2)))
    assert len(paths) == 2 and len({path.with_suffix(".eeg").read_bytes() for path in paths}) == 2


def test_an_export_that_was_killed_is_cleaned_up_and_finished_by_the_next(tmp_path):
    path = written(RECORDING, tmp_path, "bids")
    whole = contents(tmp_path)
    path.unlink()
    kill = "import os, sys, pathlib; from realtime_spd.io.files.writing import scratch_folder as s\n"
    kill += "with s(pathlib.Path(sys.argv[1])) as folder: (folder / 'eeg').touch(); os._exit(9)"
    subprocess.run([sys.executable, "-c", kill, tmp_path / "study"])
    assert list(tmp_path.rglob(".writing-*/*/eeg"))
    with scratch_folder(tmp_path / "study") as in_use:
        assert written(RECORDING, tmp_path, "bids") == path and in_use.exists()
    assert contents(tmp_path) == whole


def test_a_wrong_unit_is_refused_and_can_be_corrected(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(EEG * 1e-6, columns=NAMES).assign(time=TIMES).to_csv("volts.csv", index=False)
    mne.io.RawArray(EEG.T, mne.create_info(NAMES, RATE, "eeg")).save("microvolts_raw.fif")
    for file, unit in ("volts.csv", "volts"), ("microvolts_raw.fif", "microvolts"):
        with pytest.raises(UserError, match=f"--unit {unit}"):
            CliRunner().invoke(app, ["export", file, "-o", f"{unit}.EDF"], catch_exceptions=False)
        CliRunner().invoke(app, ["export", file, "--unit", unit, "-o", f"{unit}.EDF"], catch_exceptions=False)
        assert_allclose(read(Path(f"{unit}.EDF")).samples[0 : len(EEG)], EEG, atol=0.01)
    assert_allclose(read(Path("volts.EDF"), unit="microvolts").samples[0 : len(EEG)], EEG, atol=0.01)
    with pytest.raises(UserError, match="choices are microvolts"):
        read(Path("volts.EDF"), unit="amperes")


@pytest.mark.parametrize("kind", ["fif", "vhdr", "edf", "csv", "xdf"])
def test_too_large_a_recording_is_refused_before_it_is_read(tmp_path, monkeypatch, kind):
    path = tmp_path / f"out.{kind}"
    if kind == "csv":
        pd.DataFrame(EEG, columns=NAMES).assign(time=TIMES).to_csv(path, index=False)
    elif kind == "xdf":
        path.write_bytes((Path(__file__).parents[1] / "fixtures/recording-v1.xdf").read_bytes())
    else:
        written(RECORDING, tmp_path, kind)
    size = export.on_a_grid(read(path)).values.size
    monkeypatch.setattr(limits, "EXPORT_VALUES", size * 1.01)
    export.check_source(path, settings_from({}))
    monkeypatch.setattr(limits, "EXPORT_VALUES", size // 3)
    with pytest.raises(UserError, match="Values to export"):
        export.check_source(path, settings_from({}))


def test_too_large_a_recording_is_refused_before_its_samples_are_gathered(monkeypatch):
    monkeypatch.setattr(limits, "EXPORT_VALUES", size := export.on_a_grid(RECORDING).values.size)
    export.on_a_grid(RECORDING)
    monkeypatch.setattr(limits, "EXPORT_VALUES", size - 1)
    with pytest.raises(UserError, match="Values to export"):
        export.on_a_grid(replace(RECORDING, samples=None))


def test_a_private_recording_stays_private_when_it_is_packed(tmp_path):
    recorder = Recorder(plain := tmp_path / "a.xdf")
    recorder.samples(recorder.add_stream(signal_stream()[0], "EEG"), EEG, TIMES)
    recorder.text(recorder.streams[journal.JOURNAL], 0, journal.Entry(0, Marked(Marker(1.0, "light:ZORBLAT"))))
    recorder.text(recorder.streams[journal.STATUS], 0, {"sample": 0, "private": True})
    recorder.close()
    (packed := tmp_path / "a.xdf.gz").write_bytes(gzip.compress(plain.read_bytes()))
    for name, flags in ("plain.fif", []), ("whole.fif", ["--with-text"]):
        cli("export", packed, "-o", tmp_path / name, *flags)
        assert (b"ZORBLAT" in (tmp_path / name).read_bytes()) == bool(flags)


@pytest.mark.parametrize("kind", ["fif", "edf", "bids"])
def test_what_was_written_is_left_out_unless_asked_and_a_calibration_stays(tmp_path, kind):
    calibration = ["fixation", "attend:A", "select", "light:A,B", "end"]
    writing = ["light:ZORBLAT", "select", "prior:ZORBLAT=0.9", "flash:ZORBLAT,B", "meant:ZORBLAT"]
    markers = [Marker(RECORDING.times[100 * at], text) for at, text in enumerate(calibration + writing, 1)]
    path = export.write_file(export.on_a_grid(replace(RECORDING, markers=markers)), tmp_path / "talk_raw.fif")
    for flags, expected in ([], calibration), (["--with-text"], calibration + writing):
        (folder := tmp_path / f"out{len(flags)}").mkdir()
        target = ["--bids", "-o", folder] if kind == "bids" else ["-o", folder / f"a_raw.{kind}"]
        CliRunner().invoke(app, ["export", *map(str, [path, *target, *flags])], catch_exceptions=False)
        files = [each for each in folder.rglob("*") if each.is_file()]
        assert any(b"ZORBLAT" in each.read_bytes() for each in files) == bool(flags)
        (exported,) = (each for each in files if each.suffix in (".fif", ".edf", ".vhdr"))
        assert [each.text for each in read(exported).markers] == expected
    without_priors = replace(RECORDING, markers=markers[:7])
    assert len(export.without_text(without_priors, private=True).markers) == len(calibration)
    assert export.without_text(without_priors, private=False) is without_priors
