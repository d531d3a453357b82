import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest
from brainflow.data_filter import DataFilter
from numpy.testing import assert_allclose

from realtime_spd import UserError
from realtime_spd.io.boards import board_names, catalog, published_board, publisher
from realtime_spd.io.lsl.library import clock, pylsl
from realtime_spd.io.readers import read_recording
from realtime_spd.signal.eeg.channels import eeg_names


def saved(path, name, seconds):
    """A file as BrainFlow writes it, whose first electrode counts the samples. Returns the EEG."""
    board = catalog.eeg_board(name)
    count, rows = round(seconds * board.rate), list(board.electrodes)
    data = np.zeros((board.rows, count))
    data[rows] = np.random.default_rng(0).normal(0, 20, (len(rows), count))
    data[rows[0]], data[board.time_row] = np.arange(count), 1.7e9 + np.arange(count) / board.rate
    data[board.marker_row, 25::50] = 7
    DataFilter.write_file(data, str(path), "w")
    return data[rows].T


@contextmanager
def inlet_of(source_id):
    inlet = pylsl.StreamInlet(pylsl.resolve_byprop("source_id", source_id, timeout=10)[0], recover=False)
    inlet.open_stream(10)
    yield inlet
    inlet.close_stream()


def test_the_synthetic_board_is_an_lsl_stream_with_names_units_and_times():
    with published_board("Synthetic") as board, inlet_of(board.source_id) as inlet:
        info, (samples, stamps) = inlet.info(10), inlet.pull_chunk(10, 50)
        assert (info.type(), info.nominal_srate(), np.shape(samples)) == ("EEG", 250, (50, 16))
        assert info.get_channel_labels()[:3] == ["Fz", "C3", "Cz"] and set(info.get_channel_units()) == {"microvolts"}
        assert 0 < clock() - stamps[-1] < 5 and np.all(np.diff(stamps) >= -1e-3) and board.problem is None


def test_a_board_that_stops_is_named_and_connected_again(tmp_path, monkeypatch):
    monkeypatch.setattr(publisher, "_SILENT_SECONDS", 0.3)
    monkeypatch.setattr(publisher, "_RETRY_SECONDS", 0.2)
    eeg = saved(path := tmp_path / "a.csv", "cyton", 0.4)
    with (
        published_board("playback", [f"file={path}", "Master-Board = CYTON_BOARD"]) as board,
        inlet_of(board.source_id) as inlet,
    ):
        deadline = time.monotonic() + 20
        while board.problem is None and time.monotonic() < deadline:
            time.sleep(0.01)
        assert "has stopped sending" in board.problem
        samples, stamps = map(np.array, inlet.pull_chunk(20, 3 * len(eeg)))
        start = np.flatnonzero(samples[:, 0] == 0)[-2]
        assert_allclose(samples[start : start + len(eeg)], eeg, atol=1e-3)
        assert np.diff(stamps).max() > 0.3


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("cytom", [], "Did you mean cyton"),
        ("emotibit", [], "no EEG channels"),
        ("synthetic", ["port=COM3"], "The keys are serial_port"),
        ("synthetic", ["timeout=soon"], "whole number"),
        ("playback-file", [], "master_board=cyton"),
        ("-3", ["master_board=0", "file=nothing.csv"], "nothing.csv does not exist"),
    ],
)
def test_a_wrong_name_or_option_is_explained(name, options, message):
    assert "muse-2" in board_names()
    with pytest.raises(UserError, match=message), published_board(name, options):
        pass


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "brainflow", None)
    with pytest.raises(UserError, match=r"\.\[boards\]"):
        catalog.library.__wrapped__()


@pytest.mark.parametrize(
    ("name", "rate", "first"), [("cyton", 250, "Fp1"), ("cyton-daisy", 125, "Fp1"), ("synthetic", 250, "Fz")]
)
def test_a_saved_file_is_known_by_its_shape_and_rate(tmp_path, name, rate, first):
    eeg = saved(tmp_path / "a.csv", name, 3)
    recording = read_recording(tmp_path / "a.csv")
    assert (recording.source.rate, eeg_names(recording.source)[0]) == (rate, first)
    assert_allclose(recording.samples[0 : len(eeg)], eeg, atol=1e-5)
    assert [(each.text, recording.index_at(each.time)) for each in recording.markers[:2]] == [("7", 25), ("7", 75)]


def test_a_saved_file_that_fits_several_boards_asks_for_one(tmp_path):
    saved(tmp_path / "a.csv", "crown", 3)
    with pytest.raises(UserError, match=r"brainbit.*crown.*--stream"):
        read_recording(tmp_path / "a.csv")
    assert eeg_names(read_recording(tmp_path / "a.csv", stream="crown").source)[:2] == ["CP3", "C3"]
