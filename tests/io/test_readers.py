import mne
import numpy as np
import pytest
from numpy.testing import assert_allclose
from recorders import read

from realtime_spd import UserError
from realtime_spd.interface.settings import Settings, override
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.signal.eeg.channels import eeg_names, map_channels, names_of

PUBLIC = {
    "eegmmidb/S001/S001R06.edf": (160, 64, 30),
    "formats/multiple_annotation_chans.bdf": (125, 12, 10),
    "formats/test_bdf_stim_channel.bdf": (500, 3, 9),
    "formats/subject01_record-[2012.07.06-19.02.16].gdf": (256, 8, 97),
    "formats/test_raw.set": (128, 32, 154),
    "formats/test_raw.fdt": (128, 32, 154),
    "formats/test_reduced.edf": (512, 124, 5),  # Twelve more are sampled slower.
    "xdf/clock_resets.xdf": (100, 8, 175),
    "xdf/ssvep_example.xdf": (300, 7, 258),
    "xdf/task-MISwitch_run-001_eeg.xdf": (256, 16, 71),
    "csv/data_2017-09-14-21.20.04.csv": (256, 4, 32),
}


@pytest.mark.parametrize("name", PUBLIC)
def test_public_recordings_load(data, name):
    recording = read(data / name)
    rate, channels, markers = PUBLIC[name]
    assert (recording.source.rate, len(eeg_names(recording.source))) == (rate, channels)
    assert len(recording.markers) >= markers
    assert recording.samples[0:100].shape == (100, len(recording.source.channels))


@pytest.mark.parametrize("name", ["formats/Analyzer_nV_Export.vhdr", "xdf/minimal.xdf", "xdf/empty_streams.xdf"])
def test_files_without_usable_eeg_say_so(data, name):
    with pytest.raises(UserError, match=r"(formats|xdf).\w+\.\w+.* no usable EEG"):
        read(data / name)


@pytest.mark.parametrize(
    ("pattern", "classes", "channels"),
    [
        ("xdf/task-MISwitch*", {"a": "switch,3,0,2", "b": "switch,3,1,2", "c": "switch,3,2,2"}, 12),
        ("formats/*.gdf", {"rest": 33024, "slow": 33025, "fast": 33026}, 8),
        ("csv/*.csv", {}, 4),
    ],
)
def test_public_recordings_train(data, pattern, classes, channels):
    recordings = [read(path) for path in sorted(data.glob(pattern))]
    model, screened = train(
        build_dataset(recordings, override(Settings(), {"classes": classes, "signal": {"hop": 0.5, "bank": []}}))
    )
    assert len(model.channels) == channels
    assert sum(screened.rejected_windows.values()) < 0.1 * len(screened.examples.labels)


def test_fif_with_a_trigger_channel_and_a_late_first_sample(tmp_path, run):
    trigger = np.zeros(5000)
    trigger[[1000, 3000]] = 7, 9
    info = mne.create_info(["C3", "C4", "STI 014"], 250, ["eeg", "eeg", "stim"])
    raw = mne.io.RawArray(np.vstack([run.samples[:5000, :2].T * 1e-6, trigger]), info, first_samp=900, verbose="error")
    raw.set_annotations(mne.Annotations(2.0, 1.0, "hello")).save(tmp_path / "a_raw.fif", verbose="error")
    recording = read(tmp_path / "a_raw.fif")
    assert [(round(each.time, 3), each.text) for each in recording.markers] == [(2, "hello"), (4, "7"), (12, "9")]
    assert_allclose(recording.samples[0:5000][:, :2], run.samples[:5000, :2], atol=1e-3)


def test_brainvision_in_nanovolts(tmp_path, run):
    (run.samples[:1000, :2] * 1000).astype("<f4").tofile(tmp_path / "a.eeg")
    (tmp_path / "a.vhdr").write_text(
        "Brain Vision Data Exchange Header File Version 1.0\n[Common Infos]\nDataFile=a.eeg\nMarkerFile=a.vmrk\n"
        "DataFormat=BINARY\nDataOrientation=MULTIPLEXED\nNumberOfChannels=2\nSamplingInterval=4000\n"
        "[Binary Infos]\nBinaryFormat=IEEE_FLOAT_32\n[Channel Infos]\nCh1=C3,,1,nV\nCh2=C4,,1,nV\n"
    )
    (tmp_path / "a.vmrk").write_text(
        "Brain Vision Data Exchange Marker File, Version 1.0\n[Marker Infos]\nMk1=Stimulus,S  1,251,1,0\n"
    )
    recording = read(tmp_path / "a.vhdr")
    assert [(marker.time, marker.text) for marker in recording.markers] == [(1.0, "Stimulus/S  1")]
    assert_allclose(recording.samples[0:1000], run.samples[:1000, :2], atol=1e-3)


VALUES = np.random.default_rng(0).normal(0, 20, (500, 2)).round(2)
ROWS = [f"{row / 250:.3f},{a},{b},{'left' if row == 50 else ''}" for row, (a, b) in enumerate(VALUES)]
CLEAN = "\n".join(["time,C3,C4,marker", *ROWS]) + "\n"
SAVED_AS = {
    "clean": CLEAN,
    "excel in Europe": "\ufeff" + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "title and empty rows": "Session 1, 2 May\n\n" + CLEAN.replace("\n0.400", "\n,,,\n\n0.400") + "\n\n",
    "other spellings": CLEAN.replace("time,C3,C4,marker", " Time (s), C3 (uV), C4 (uV), MARKER"),
    "quoted": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "dates": CLEAN.replace("\n0.", "\n2024-05-02 10:00:00.").replace("\n1.", "\n2024-05-02 10:00:01."),
    "a slip in one time": CLEAN.replace("\n0.100", "\n9.100"),
    "milliseconds": CLEAN.replace("\n0.", "\n0").replace("\n1.", "\n1"),
}


def read_text(tmp_path, text, **options):
    (tmp_path / "eeg.csv").write_bytes(text.encode())
    return read(tmp_path / "eeg.csv", **options)


@pytest.mark.parametrize("form", SAVED_AS)
def test_csv_as_people_save_it(tmp_path, form):
    recording = read_text(tmp_path, SAVED_AS[form])
    assert (recording.source.rate, names_of(recording.source)) == (250, ["C3", "C4"])
    assert_allclose(recording.samples, VALUES)
    assert [(round(marker.time, 3), marker.text) for marker in recording.markers] == [(0.2, "left")]


def test_a_row_of_units_under_the_header_is_applied(tmp_path):
    recording = read_text(tmp_path, CLEAN.replace("\n", "\n[s],[mV],[µV],-\n", 1))
    assert_allclose(map_channels(recording.source, ["C3", "C4"], 250).apply(recording.samples[:]), VALUES * [1000, 1])


@pytest.mark.parametrize("header", [True, False])
def test_openbci_gui_files(tmp_path, header):
    names = "Sample Index, " + ", ".join(f"EXG Channel {index}" for index in range(4))
    names += ", Accel Channel 0, Other, Other, Timestamp, Marker Channel, Timestamp (Formatted)"
    lines = ["%OpenBCI Raw EXG Data", "%Number of channels = 4", "%Sample Rate = 200 Hz", *[names] * header]
    for row, (a, b) in enumerate(VALUES):
        lines.append(
            f"{row % 201}, {a}, {b}, {b}, {a}, 0.1, 0, 0, {1.7e9 + row // 10 / 20}, {2.0 * (row == 100)}, 10:00:00"
        )
    (tmp_path / "OpenBCI-RAW.txt").write_text("\n".join(lines))
    recording = read(tmp_path / "OpenBCI-RAW.txt")
    assert eeg_names(recording.source) == [f"EXG Channel {index}" for index in range(4)]
    assert_allclose(map_channels(recording.source, ["EXG Channel 0"], 200).apply(recording.samples[:]), VALUES[:, :1])
    assert [marker.text for marker in recording.markers] == ["2"] * header


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace(ROWS[9], "0.036,oops,1,"), "line 11: 'oops' in column C3"),
        ("\n".join(ROWS), "no header row"),
        ("\n".join(line.partition(",")[2] for line in CLEAN.splitlines()), "--rate"),
        ("", "no usable EEG"),
        (SAVED_AS["dates"] + "Total,1,2,\n", "line 502: 'Total' in the time column"),
        ("time,C3,C4,Cz\n" + '0.1,"1,200.5",2,3\n' * 9, "line 2: '1,200.5' in column C3 .* thousands"),
    ],
    ids=["stray text", "no header", "no time", "empty", "a row of totals", "grouped digits"],
)
def test_ambiguous_csv_names_the_cause(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read_text(tmp_path, text)


@pytest.mark.parametrize("name", ["a.edf", "a.xdf", "a.set", "a.fif", "a.vhdr", "a.csv", "a.docx"])
def test_a_file_of_noise_is_refused_by_name(tmp_path, name):
    (tmp_path / name).write_bytes(np.random.default_rng(0).bytes(5000))
    with pytest.raises(UserError, match=name):
        read(tmp_path / name)
