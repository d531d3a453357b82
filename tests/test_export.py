import gzip
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import mne
import mne_bids
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from recorders import EEG, NAMES, RATE, TIMES
from typer.testing import CliRunner

from realtime_spd import UserError, export
from realtime_spd.cli.app import app
from realtime_spd.eeg.channels import eeg_names, map_channels
from realtime_spd.eeg.recording import Recording
from realtime_spd.eeg.stream import Channel, Marker, Source
from realtime_spd.io.readers import read_recording
from realtime_spd.paradigms import settings_from
from realtime_spd.training.dataset import build_dataset
from realtime_spd.training.fitting import train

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

    back = read_recording(path)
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
    Path("a.xdf").write_bytes(
        gzip.decompress((Path(__file__).parent / "fixtures/release-1/session.xdf.gz").read_bytes())
    )
    result = CliRunner().invoke(app, ["export", "a.xdf", "-o", *output.split()], catch_exceptions=False)
    assert "Gaps: 2" in result.stdout
    path = next(Path().rglob("sub-p1_*.vhdr"), Path(output))
    original, back = read_recording(Path("a.xdf")), read_recording(path)
    inside = [each for each in original.markers if original.times[0] <= each.time <= original.times[-1]]
    assert len(inside) > 10 and [each.text for each in back.markers] == [each.text for each in inside]
    assert_array_equal([back.index_at(each.time) for each in back.markers], [original.index_at(e.time) for e in inside])
    names, rows = eeg_names(original.source), slice(0, len(original.times))
    ours, theirs = (map_channels(e.source, names, e.source.rate).apply(e.samples[rows]) for e in (back, original))
    assert_allclose(ours[np.isfinite(theirs)], theirs[np.isfinite(theirs)], atol=0.25)
    assert any("BAD_signal" in text for text in mne.io.read_raw(path, verbose="error").annotations.description)


@pytest.mark.parametrize("kind", ["fif", "vhdr", "edf", "bids"])
def test_training_on_the_export_agrees(tmp_path, run, kind):
    original = replace(
        run,
        times=run.times + 7 * (run.times > 40),
        markers=[Marker(each.time + 7 * (each.time > 40), each.text, each.duration) for each in run.markers],
    )
    models = [
        train(build_dataset([each], settings_from({"signal": {"bank": []}})))[0]
        for each in (original, read_recording(written(original, tmp_path, kind)))
    ]
    assert models[0].classes == models[1].classes and models[0].channels == models[1].channels
    assert_allclose(models[1].patterns, models[0].patterns, atol=2e-3)
