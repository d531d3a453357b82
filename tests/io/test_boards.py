import subprocess
import sys
import time
from contextlib import closing, contextmanager

import numpy as np
import pytest
from numpy.testing import assert_allclose
from processes import wait_for
from recorders import read

from realtime_spd import UserError
from realtime_spd.interface.settings import Settings
from realtime_spd.io.boards import catalog, connection, live
from realtime_spd.io.boards.catalog import board_names
from realtime_spd.io.boards.connection import Connection
from realtime_spd.io.boards.live import LiveBoard
from realtime_spd.io.lsl.library import clock, pylsl
from realtime_spd.service.checkup import run_checkup
from realtime_spd.service.launch import searching
from realtime_spd.signal.eeg.channels import eeg_names, names_of


def saved(path, name, seconds):
    """A file as BrainFlow writes it, whose first electrode counts the samples. Returns the EEG."""
    board = catalog.eeg_board(name)
    count, rows = round(seconds * board.rate), list(board.electrodes)
    data = np.zeros((board.rows, count))
    data[rows] = np.random.default_rng(0).normal(0, 20, (len(rows), count))
    data[rows[0]], data[board.time_row] = np.arange(count), 1.7e9 + np.arange(count) / board.rate
    data[board.marker_row, 25::50] = 7
    np.savetxt(path, data.T, "%.6f", "\t")
    return data[rows].T


@contextmanager
def inlet_of(source_id):
    inlet = pylsl.StreamInlet(pylsl.resolve_byprop("source_id", source_id, timeout=10)[0], recover=False)
    inlet.open_stream(10)
    yield inlet
    inlet.close_stream()


def test_a_shared_board_is_an_lsl_stream_with_names_units_and_times():
    with (
        closing(LiveBoard(Connection("Synthetic", []), shared=True)) as board,
        inlet_of(board.listing.source_id) as inlet,
    ):
        info, (samples, stamps) = inlet.info(10), inlet.pull_chunk(10, 50)
        assert (info.type(), info.nominal_srate(), np.shape(samples)) == ("EEG", 250, (50, 16))
        assert info.get_channel_labels()[:3] == ["Fz", "C3", "Cz"] and set(info.get_channel_units()) == {"microvolts"}
        assert 0 < clock() - stamps[-1] < 5 and np.all(np.diff(stamps) >= -1e-3) and not any(board.notices())


def pulled(board, count):
    blocks = []
    wait_for(lambda: blocks.append(board.pull(count, 0.1)) or sum(len(each[1]) for each in blocks) >= count, "samples")
    return (np.concatenate(parts) for parts in zip(*blocks, strict=True))


def test_a_board_that_stops_is_named_and_connected_again(tmp_path, monkeypatch):
    monkeypatch.setattr(live, "_SILENT_SECONDS", 0.3)
    monkeypatch.setattr(live, "_RETRY_SECONDS", 0.2)
    eeg = saved(path := tmp_path / "a.csv", "cyton", 0.4)
    with closing(LiveBoard(Connection("playback", [f"file={path}", "Master-Board = CYTON_BOARD"]))) as board:
        assert "has stopped sending" in wait_for(lambda: board.notices()[0], "the notice").text
        samples, stamps = pulled(board, 3 * len(eeg))
    start = np.flatnonzero(samples[:, 0] == 0)[1]
    assert_allclose(samples[start : start + len(eeg), :8], eeg, atol=1e-3)
    assert np.diff(stamps).max() > 0.3


class FakeBoard(Connection):
    """A board whose every row holds the row's number, and whose clock is `ahead` of this machine's."""

    def __init__(self, name, ahead=0.0, keeps=lambda numbers: numbers):
        super().__init__(name, [])
        self._ahead, self._keeps, self._made = ahead, keeps, 0

    def open(self):
        self._began = time.time()
        return self.board.rate

    def read(self):
        made, self._made = self._made, int((time.time() - self._began) * self.board.rate)
        numbers = self._keeps(np.arange(made, self._made))
        data = np.tile(np.arange(self.board.rows, dtype=float)[:, None], len(numbers))
        data[self.board.counter_row] = numbers % 256
        data[self.board.time_row] = self._began + self._ahead + numbers / self.board.rate
        return data


@pytest.mark.parametrize("ahead", [-4.0, 0.7, 3600.0])
def test_a_board_with_a_clock_of_its_own_is_put_on_ours(ahead):
    with closing(LiveBoard(FakeBoard("crown", ahead))) as board:
        began = clock()
        _, stamps = pulled(board, 100)
    assert stamps[99] - 99 / 256 == pytest.approx(began, abs=0.1)


@pytest.mark.parametrize(
    ("name", "channel", "row", "unit"),
    [
        ("cyton", "Analog 1", 19, "microvolts"),
        ("muse-2", "AUX", 5, "microvolts"),
        ("ant-neuro-ee-430", "Other 1", 11, "volts"),
    ],
)
def test_auxiliary_channels_are_kept_apart_from_the_electrodes_which_have_their_true_unit(name, channel, row, unit):
    with closing(LiveBoard(fake := FakeBoard(name))) as board:
        samples, _ = pulled(board, 5)
    assert samples[0, names_of(board.source).index(channel)] == row and board.source.channels[0].unit == unit
    assert eeg_names(board.source) == list(fake.board.electrodes.values())
    assert fake._commands == ["p50"] * (name == "muse-2")


def test_check_tells_of_lost_packets_and_assumed_names_and_does_not_advise_a_board():
    fake = FakeBoard("cyton", keeps=lambda numbers: numbers[numbers % 50 != 7])
    with searching(Settings(), fake) as streams:
        checkup = run_checkup(streams, clock, time.sleep, Settings(), 4)
    notices = {each.code: each for each in checkup.signal.notices}
    assert "c-VEP would do better with Oz, POz too." in checkup.facts
    assert notices["packets_lost"].severity == "warning" and "O1, O2" in notices["names_assumed"].text
    assert not any("--board" in str(each) for each in notices.values())


@pytest.mark.parametrize(("names", "last"), [("TP9,AF7,AF8,Cz", "Cz"), ("TP9,AF7,AF8,TP10,POz", "POz")])
def test_names_are_for_the_electrodes_and_may_go_on_to_a_muse_s_extra_one(names, last):
    with searching(Settings(names=names), FakeBoard("muse-2")) as streams:
        source = streams.new_eeg.get(timeout=20).source
    assert eeg_names(source)[-1] == last and len(source.channels) == 6


@pytest.mark.parametrize(
    ("code", "log", "port", "remedy"),
    [
        ("GENERAL_ERROR", "[error] libdbus-1.so.3: cannot open shared object file", "", "library libdbus-1.so.3"),
        ("UNABLE_TO_OPEN_PORT_ERROR", "", "/dev/tty.usbserial-DM0", "as /dev/cu.usbserial-DM0"),
        ("UNABLE_TO_OPEN_PORT_ERROR", "", __file__, "permission"),
        ("BOARD_NOT_READY_ERROR", "[error] Failed to find Muse Device", "", "Failed to find Muse Device. Check that"),
    ],
)
def test_a_failure_to_connect_gets_the_remedy_for_its_cause(code, log, port, remedy, monkeypatch):
    monkeypatch.setattr(connection.os, "access", lambda path, mode: False)
    assert remedy in connection._remedy(code, log, port)


@pytest.mark.skipif(sys.platform != "linux", reason="BrainFlow has no driver for this board on Linux alone")
def test_brainflow_s_own_log_is_read(tmp_path):
    with pytest.raises(UserError, match="Callibri doesnt support Linux"):
        Connection("callibri-eeg", []).open()
    with pytest.raises(UserError, match="There is no port"):
        Connection("cyton", [f"serial_port={tmp_path / 'absent'}"]).open()


def test_a_board_starts_without_pkg_resources():
    code = (
        "import sys; sys.modules['pkg_resources'] = None\n"
        "from realtime_spd.io.boards.connection import Connection\n"
        "board = Connection('synthetic', []); print(board.open()); board.close()"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "250.0\n"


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
    with pytest.raises(UserError, match=message):
        Connection(name, options)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "brainflow", None)
    with pytest.raises(UserError, match=r"\.\[boards\]"):
        catalog.library.__wrapped__()


@pytest.mark.parametrize(
    ("name", "rate", "first"), [("cyton", 250, "Fp1"), ("cyton-daisy", 125, "Fp1"), ("synthetic", 250, "Fz")]
)
def test_a_saved_file_is_known_by_its_shape_and_rate(tmp_path, name, rate, first):
    eeg = saved(tmp_path / "a.csv", name, 3)
    recording = read(tmp_path / "a.csv")
    assert (recording.source.rate, eeg_names(recording.source)[0]) == (rate, first)
    assert_allclose(recording.samples[0 : len(eeg)][:, : eeg.shape[1]], eeg, atol=1e-5)
    assert [(each.text, recording.index_at(each.time)) for each in recording.markers[:2]] == [("7", 25), ("7", 75)]


def test_a_saved_file_that_fits_several_boards_asks_for_one(tmp_path):
    saved(tmp_path / "a.csv", "crown", 3)
    with pytest.raises(UserError, match=r"brainbit.*crown.*--stream"):
        read(tmp_path / "a.csv")
    assert eeg_names(read(tmp_path / "a.csv", stream="crown").source)[:2] == ["CP3", "C3"]
