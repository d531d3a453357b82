import gzip
import logging
from pathlib import Path

import numpy as np
import pytest
import pyxdf
from numpy.testing import assert_allclose, assert_array_equal
from recorders import CUES, EEG, RATE, TIMES, cues_of, marker_stream, signal_stream, trigger, write_xdf

from realtime_spd import UserError
from realtime_spd.engine.registry import settings_from
from realtime_spd.io.readers import read_recording
from realtime_spd.io.xdf.container import XdfFile

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def read(tmp_path):
    def read(*streams, epoch=1000.0, offsets=None, **settings):
        return read_recording(
            write_xdf(tmp_path / "a.xdf", *streams, epoch=epoch, offsets=offsets), settings_from(settings)
        )

    return read


@pytest.mark.parametrize("name", ["minimal", "empty_streams", "clock_resets", "ssvep_example"])
def test_public_files_load_as_pyxdf_loads_them(data, name, caplog):
    file = XdfFile(data / f"xdf/{name}.xdf")
    assert "damaged" not in caplog.text
    theirs, _ = pyxdf.load_xdf(file.path, dejitter_timestamps=False)
    for (values, times), expected in zip(file.load(file.streams, synchronize=True), theirs, strict=True):
        assert_array_equal(values, expected["time_series"])
        assert_allclose(times, expected["time_stamps"], rtol=0, atol=1e-3)


def test_unix_timestamps_keep_their_cues(read):
    assert cues_of(read(signal_stream(), marker_stream(), epoch=1.79e9)) == CUES


def test_offsets_are_interpolated_held_and_cleared_of_garbage(read):
    offsets = [(1005, 5.0), (1010, 5.01), (1015, 5.02), (1020, 5.03), (3e6, -7e5)]
    times = read(signal_stream(), offsets=offsets).times
    assert_allclose((times - 1000 - TIMES)[[0, 1250, -1]], [5.0, 5.015, 5.03])


def test_parts_of_a_restarted_stream_are_one_recording(read):
    second = signal_stream(EEG[1300:, ::-1], TIMES[1300:], ["C4", "Cz", "C3"])
    again = signal_stream(EEG[2000:, ::-1], TIMES[2000:], ["C4", "Cz", "C3"])
    recording = read(
        signal_stream(EEG[:0], []), second, signal_stream(EEG[:1200], TIMES[:1200]), again, marker_stream()
    )
    assert cues_of(recording) == CUES
    assert_array_equal(recording.samples[:, ::-1], np.r_[EEG[:1200], EEG[1300:]])


def test_two_amplifiers_of_one_name_are_not_joined(read):
    with pytest.raises(UserError, match="Several streams fit"):
        read(signal_stream(), signal_stream(EEG[::-1]))


def test_other_sensors_under_the_same_name_are_left(read):
    motion = signal_stream(EEG[::2], TIMES[::2], "xyz", kind="ACC", rate=50)
    assert read(motion, signal_stream(), stream="amp").source.rate == RATE


def test_marker_streams_are_joined_unless_they_disagree(read):
    own = marker_stream([(1.0, "battery"), *((time + 0.02, code) for time, code in CUES)], "amp-port")
    assert cues_of(read(signal_stream(), marker_stream([], "idle"), marker_stream(), own)) == [(1, "battery"), *CUES]
    other = marker_stream([(time + 1, code) for time, code in CUES], "other game")
    with pytest.raises(UserError, match="Several marker streams fit: task, other game"):
        read(signal_stream(), marker_stream(), other)
    assert cues_of(read(signal_stream(), marker_stream(), other, markers="task")) == CUES


def test_a_few_notes_do_not_hide_the_trigger_channel(read):
    eeg = signal_stream(np.c_[EEG, trigger()], names=["C3", "Cz", "C4", "TRG"])
    assert cues_of(read(eeg, marker_stream([(0.0, "start")]))) == [(0, "start"), *CUES]
    recording = read(eeg, marker_stream([(time, "trial") for time, _ in CUES]))
    assert recording.marker_hints == ("Channel TRG could hold cues: use --markers TRG.",)
    assert cues_of(read(eeg, marker_stream(), markers="TRG")) == CUES


@pytest.mark.parametrize("rate", [0, 1, 500])
@pytest.mark.parametrize("names", [["MarkerTime", "MarkerValue", "CurrentTime"], ["", "", ""]])
def test_one_channel_of_a_numeric_marker_stream(read, rate, names):
    rows, times = [(time, int(code), time) for time, code in CUES], [time for time, _ in CUES]
    assert cues_of(read(signal_stream(), signal_stream(rows, times, names, "codes", "Markers", rate))) == CUES


def test_a_marker_stream_that_is_sampled_like_a_signal(read):
    assert cues_of(read(signal_stream(), signal_stream(trigger()[:, None], TIMES, ["x"], "port", "Markers"))) == CUES
    sensors = signal_stream(np.c_[trigger(), TIMES], TIMES, ["Light", "Other"], "box", "AUX")
    assert "--markers box:Light" in read(signal_stream(), sensors).marker_hints[0]
    assert cues_of(read(signal_stream(), sensors, markers="box:Light")) == CUES


@pytest.mark.parametrize("wild", [1e30, np.nan, 7.0, -40.0])
def test_a_wild_timestamp_costs_nothing(read, caplog, wild):
    times = np.where(np.arange(len(TIMES)) == 500, wild, TIMES)
    assert (
        cues_of(read(signal_stream(times=times), marker_stream())) == CUES and "timestamps are damaged" in caplog.text
    )


def chunk_starts(content):
    position = 4
    while position < len(content):
        yield position
        width = content[position]
        position += 1 + width + int.from_bytes(content[position + 1 :][:width], "little")


def test_a_flipped_bit_costs_one_chunk_and_is_never_silent(tmp_path, caplog):
    def load(content):
        (tmp_path / "a.xdf").write_bytes(content)
        caplog.clear()
        file = XdfFile(tmp_path / "a.xdf")
        return {each.id: len(file.load([each], False)[0][1]) for each in file.streams}

    content = (FIXTURES / "recording-v1.xdf").read_bytes()
    whole, starts, rng = load(content), list(chunk_starts(content)), np.random.default_rng(0)
    losses = []
    for start in rng.choice(starts, 150):
        damaged = bytearray(content)
        damaged[start + rng.integers(12 + 7 * (content[start] == 8))] ^= 1 << rng.integers(8)
        counts = load(damaged)
        if counts != whole:
            assert any(record.levelno == logging.WARNING for record in caplog.records)
        losses += [1 - counts[key] / count for key, count in whole.items() if count > 900 and key in counts]
    assert 0 < max(losses) < 0.1


def test_damage_in_a_session_leaves_the_rest_and_its_participant(tmp_path, caplog):
    content = bytearray(gzip.decompress((FIXTURES / "release-1/session.xdf.gz").read_bytes()))
    (tmp_path / "a.xdf").write_bytes(content)
    whole = read_recording(tmp_path / "a.xdf")
    content[500_000:505_000] = bytes(5000)
    (tmp_path / "a.xdf").write_bytes(content)
    damaged = read_recording(tmp_path / "a.xdf")
    assert len(damaged.times) > 0.95 * len(whole.times) and "damaged" in caplog.text
    assert (whole.participant, damaged.participant) == ("p1", "p1")
