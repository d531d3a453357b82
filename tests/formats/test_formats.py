"""The model file and the recording, whole, damaged and from every released version."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import pyxdf
from processes import wait_for
from signals import decode, rows

from realtime_spd import Chunk, Pipeline, UserError, limits, load_model, save_model
from realtime_spd.interface.schema import json_schema
from realtime_spd.interface.settings import Settings
from realtime_spd.io.files.toml_file import read_toml
from realtime_spd.io.readers import read_recording
from realtime_spd.io.xdf import journal
from realtime_spd.io.xdf.container import XdfFile
from realtime_spd.io.xdf.writer import Recorder
from realtime_spd.service.calibration.protocol import Protocol
from realtime_spd.signal.eeg.stream import Channel, Source

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_a_saved_model_decides_the_same(model, model_path, run):
    loaded = load_model(model_path)
    assert loaded.info == model.info
    decisions = decode(loaded, samples := run.samples[rows(0, 20)])
    assert decisions == decode(model, samples) and len({each.label for each in decisions}) == 3


def test_saving_keeps_the_file_that_was_there(model, tmp_path):
    (tmp_path / "m.npz").write_bytes(b"precious")
    assert save_model(model, tmp_path / "m.npz").read_bytes() == b"precious"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m-old.npz", "m.npz"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a: a | {"header": str(a["header"]).replace('"version":4', '"version":9')}, "version 9, newer"),
        (lambda a: a | {"reference": a["reference"] * 2}, "checksum"),
        (lambda a: a | {"reference": a["reference"] * np.nan}, "NaN"),
        (lambda a: a | {"patterns": a["patterns"][:1]}, "do not fit"),
        (lambda a: a | {"reference": np.array([{}], dtype=object)}, "pickle"),
        (lambda a: {"reference": a["reference"]}, "lacks 'header'"),
    ],
)
def test_an_altered_model_is_refused_with_the_reason(model_path, tmp_path, change, message):
    with np.load(model_path) as arrays:
        np.savez(tmp_path / "m.npz", **change(dict(arrays)))
    with pytest.raises(UserError, match=message):
        load_model(tmp_path / "m.npz")


def test_a_cut_or_corrupted_model_is_refused(model_path, tmp_path):
    content = model_path.read_bytes()
    for damaged in (b"", content[:1000], content[:-30], content[:9000] + b"xx" + content[9002:]):
        (tmp_path / "m.npz").write_bytes(damaged)
        with pytest.raises(UserError, match="damaged"):
            load_model(tmp_path / "m.npz")


def test_a_flipped_bit_is_refused_or_harmless(tmp_path):
    content, expected = (FIXTURES / "model-v1-mdrm.npz").read_bytes(), load_model(FIXTURES / "model-v1-mdrm.npz")
    refused = 0
    for bit in np.random.default_rng(0).integers(8 * len(content), size=300):
        damaged = bytearray(content)
        damaged[bit // 8] ^= 1 << bit % 8
        (tmp_path / "m.npz").write_bytes(damaged)
        try:
            model = load_model(tmp_path / "m.npz")
        except UserError:
            refused += 1
        else:
            assert (model.id, model.info) == (expected.id, expected.info)
    assert refused > 200


def test_an_oversized_model_is_refused_before_it_is_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "m.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("header.npy", bytes(limits.MODEL_BYTES + 1))
    with pytest.raises(UserError, match="over the limit"):
        load_model(tmp_path / "m.npz")


SOURCE = Source("amp <&> \x07", 250.0, (Channel("C3", "EEG"), Channel("</label>", "EEG")), "int16")


def test_a_recording_cut_at_any_byte_gives_whole_chunks_only(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "TEXT_STREAMS", (journal.CUES,))  # The others would only repeat its header.
    samples, stamps = np.arange(24, dtype=np.int16).reshape(12, 2), 100 + np.arange(12) / 250
    recorder = Recorder(path := tmp_path / "whole.xdf")
    eeg = recorder.add_stream(SOURCE, "EEG")
    for part in (slice(0, 6), slice(6, 12)):
        size = path.stat().st_size
        recorder.samples(eeg, samples[part], stamps[part])
        recorder.text(recorder.streams[journal.CUES], 100.0, "a long marker")
        recorder.clock_offset(eeg, 100.0 + part.start, 0.5)
        wait_for(lambda size=size: path.stat().st_size > size and not recorder._queue, "a flush")
    recorder.close(wait=10)
    content, lengths = path.read_bytes(), []
    for cut in range(4, len(content) + 1):
        (tmp_path / "cut.xdf").write_bytes(content[:cut])
        file = XdfFile(tmp_path / "cut.xdf")
        for stream, (values, times) in zip(file.streams, file.load(file.streams, synchronize=False), strict=True):
            if stream.id == eeg:
                lengths.append(len(times))
                assert np.array_equal(values, samples[: len(times)]) and np.array_equal(times, stamps[: len(times)])
            else:
                assert all(row == ["a long marker"] for row in values)
    assert lengths == sorted(lengths) and set(lengths) == {0, 6, 12}
    assert XdfFile(path).streams[-1].source.channels == SOURCE.channels
    assert np.allclose(pyxdf.load_xdf(path)[0][-1]["time_stamps"], stamps + 0.5)


def test_a_recording_is_never_overwritten(tmp_path):
    (tmp_path / "a.xdf").write_bytes(b"precious")
    with pytest.raises(UserError, match="never overwritten"):
        Recorder(tmp_path / "a.xdf")
    assert (tmp_path / "a.xdf").read_bytes() == b"precious"


def test_a_disk_that_falls_behind_stops_the_recording_instead_of_filling_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORDER_QUEUE_BYTES", 10_000)
    recorder = Recorder(tmp_path / "a.xdf")
    eeg = recorder.add_stream(SOURCE, "EEG")
    for _ in range(1000):
        recorder.samples(eeg, np.zeros((100, 2), np.int16), np.zeros(100))
    recorder.close(wait=10)
    assert (recorder.status.state, recorder.status.reason) == ("stopped", "the disk does not keep up")
    assert 0 < len(pyxdf.load_xdf(tmp_path / "a.xdf", synchronize_clocks=False)[0][-1]["time_stamps"]) < 100_000


def test_a_newer_recording_is_refused(tmp_path):
    content = (FIXTURES / "recording-v1.xdf").read_bytes()
    (tmp_path / "a.xdf").write_bytes(content.replace(b"_recording>1<", b"_recording>9<"))
    with pytest.raises(UserError, match="format 9, newer"):
        read_recording(tmp_path / "a.xdf")


@pytest.mark.parametrize("decoder", ["tslda", "mdrm", "fgmdrm", "rjdrdl"])
def test_version_1_models_open_and_give_the_label_that_they_did(decoder):
    recording = read_recording(FIXTURES / "recording-v1.xdf")
    decisions = Pipeline(load_model(FIXTURES / f"model-v1-{decoder}.npz")).push(
        Chunk(recording.samples, recording.times)
    )
    expected = json.loads((FIXTURES / "last-decisions-v1.json").read_text())[decoder]
    assert decisions[-1].label == max(expected, key=expected.get)


def test_version_1_settings_and_protocols_open():
    assert read_toml(FIXTURES / "settings-v1.toml", Settings()).commands.threshold == 0.7
    assert read_toml(FIXTURES / "protocol-v1.toml", Protocol()).total == 40


def test_the_published_schema_is_the_code_s():
    published = json.loads((FIXTURES.parents[1] / "docs/schema.json").read_text("utf-8"))
    assert published == json.loads(json_schema()), "run: realtime-spd schema > docs/schema.json"
