"""One run, as recorders save it, must give the same EEG and the same cues."""

import gc
import pickle

import mne
import numpy as np
import pytest
from numpy.testing import assert_allclose
from recorders import (
    CUES,
    EEG,
    NAMES,
    RATE,
    TIMES,
    cues_of,
    read,
    signal_stream,
    trigger,
    write_edf,
    write_table,
    write_xdf,
)

from realtime_spd import UserError
from realtime_spd.io.readers import csv_cells, rows
from realtime_spd.signal.eeg.channels import eeg_names, map_channels
from realtime_spd.signal.eeg.trials import marker_key

SIGNALS = dict(zip(NAMES, EEG.T, strict=True))
CODES = {round(time * RATE): code for time, code in CUES}


def assert_is_the_run(recording, cues=CUES, names=NAMES):
    assert (recording.source.rate, eeg_names(recording.source), cues_of(recording)) == (RATE, names, cues)
    samples = map_channels(recording.source, names, RATE).apply(recording.samples[0 : len(recording.times)])
    assert_allclose(samples, EEG, atol=1e-3)


def as_raw(**extra):
    info = mne.create_info([*NAMES, *extra], RATE, ["eeg"] * 3 + ["misc"] * len(extra))
    return mne.io.RawArray(np.vstack([EEG.T.astype(float) * 1e-6, *extra.values()]), info, 700, verbose="error")


def test_cues_after_a_pause_stay_on_their_samples(tmp_path):
    late = [(time + 8 * (time > 10), text) for time, text in CUES]
    onsets = [second + 8 * (second >= 10) for second in range(30)]
    recording = read(write_edf(tmp_path / "a.EDF", SIGNALS, late, onsets))
    assert_is_the_run(recording, late)
    assert [recording.index_at(each.time) for each in recording.markers] == list(CODES)


def test_the_rate_is_the_eeg_s(tmp_path):
    others = {"Sound": np.arange(4 * len(EEG)) % 7, "Belt": EEG[::10, 0], "Trigger": np.repeat(trigger(), 2)}
    others |= {f"Sensor {number}": EEG[::RATE, 0] for number in range(5)}
    assert_is_the_run(read(write_edf(tmp_path / "a.edf", SIGNALS | others)))


@pytest.mark.parametrize(("rest", "added"), [(0, 0), (255, 0), (-1, 0), (100, 0), (0, 0xFF00), (0, 0x180000)])
@pytest.mark.parametrize("suffix", [".bdf", ".xdf", ".csv", ".fif"])
def test_triggers_at_any_resting_level(tmp_path, suffix, rest, added):
    path, codes = tmp_path / f"a_raw{suffix}", trigger(rest, added)
    if suffix == ".bdf":
        write_edf(path, SIGNALS | {"EXG1": EEG[:, 0], "Status": codes})
    elif suffix == ".xdf":
        write_xdf(path, signal_stream(np.c_[codes, EEG], names=["Trig1", *NAMES]))
    elif suffix == ".csv":
        write_table(path, ["time", *NAMES, "TRG"], *np.c_[TIMES, EEG, codes])
    else:
        as_raw(DIN=codes).save(path, verbose="error")
    assert_is_the_run(read(path))


def test_a_trigger_under_an_unknown_name_is_found_by_its_behaviour(tmp_path, caplog):
    path = write_edf(tmp_path / "a.edf", SIGNALS | {"Port A": trigger(), "Battery": 99 - TIMES // 12})
    assert cues_of(read(path)) == CUES and "taken from channel Port A" in caplog.text


def test_without_cues_the_places_that_could_hold_them_are_named(tmp_path):
    path = write_edf(tmp_path / "a.edf", SIGNALS | {"AUX 1": trigger()})
    (tmp_path / "log_events.tsv").write_text("onset\tvalue\n2\t1\n")
    hints = " ".join(read(path).marker_hints)
    assert '--markers "AUX 1"' in hints and "log_events.tsv" in hints
    assert cues_of(read(path, markers="AUX 1")) == CUES
    assert cues_of(read(path, markers=str(tmp_path / "log_events.tsv"))) == CUES[:1]
    rows = [
        [time, *row, CODES.get(at, "").replace("1", "x").replace("2", "y")]
        for at, (time, row) in enumerate(zip(TIMES, EEG, strict=True))
    ]
    table = write_table(tmp_path / "b.csv", ["time", *NAMES, "condition"], *rows)
    assert "Column condition holds 'x', 'y': use --markers condition." in read(table).marker_hints


EVENTS = "onset\tduration\ttrial_type\tvalue\n" + "".join(f"{t}\t1.5\tflash:A,{c}\t{c}\n" for t, c in CUES)
EVENTS_SAVED_AS = {
    "clean": EVENTS,
    "excel in Europe": "\ufeff" + EVENTS.replace("\t", ";").replace(".", ",").replace("\n", "\r\n"),
    "title, blank and unknown rows": "Run 1\n\n" + EVENTS.replace("onset", " Onset") + "\t\t\t\nn/a\tn/a\tx\t3\n",
}


@pytest.mark.parametrize("form", EVENTS_SAVED_AS)
def test_bids_events(tmp_path, form):
    path = write_edf(tmp_path / "sub-p01_task-a_eeg.edf", SIGNALS | {"Vertical": EEG[:, 0]})
    (tmp_path / "sub-p01_task-a_events.tsv").write_bytes(EVENTS_SAVED_AS[form].encode())
    (tmp_path / "sub-p01_task-a_channels.tsv").write_text("name\ttype\nC3\tEEG\nVertical\tVEOG\n")
    recording = read(path)
    assert_is_the_run(recording, [(time, f"flash:A,{code}") for time, code in CUES])
    assert (recording.participant, recording.markers[0].duration) == ("p01", 1.5)
    assert "--markers value" in recording.marker_hints[0]
    assert cues_of(read(path, markers="value")) == CUES


def test_a_bad_onset_is_named(tmp_path):
    (tmp_path / "a_events.tsv").write_text(EVENTS.replace("6.5", "soon"))
    with pytest.raises(UserError, match="line 3: 'soon' in column onset"):
        read(write_edf(tmp_path / "a.edf", SIGNALS))


def test_an_mne_event_file_and_an_mne_object(tmp_path):
    raw = as_raw(STI=trigger())
    assert_is_the_run(read(raw))
    assert_is_the_run(read(raw, names="F3,Fz,F4,-", markers="STI"), names=["F3", "Fz", "F4"])
    raw.info["subject_info"] = {"his_id": "S7"}
    raw.pick(NAMES).save(tmp_path / "run-[1.2]_raw.fif", verbose="error")
    mne.write_events(tmp_path / "run-[1.2]-eve.fif", np.array([(700 + at, 0, int(c)) for at, c in CODES.items()]))
    assert_is_the_run(recording := read(tmp_path / "run-[1.2]_raw.fif"))
    assert recording.participant == "S7"


def test_an_encoding_is_asked_for_and_followed(tmp_path):
    path = write_edf(tmp_path / "a.edf", SIGNALS, [(1.0, "geöffnet")], encoding="latin-1")
    with pytest.raises(UserError, match="--encoding latin-1"):
        read(path)
    with pytest.raises(UserError, match="not a text encoding"):
        read(path, encoding="hex")
    recording = read(path, encoding="latin-1")
    assert (cues_of(recording), recording.participant) == ([(1.0, "geöffnet")], None)


def test_brainvision_comments_and_renamed_files(tmp_path):
    as_raw().set_annotations(mne.Annotations(2, 0, "left")).export(tmp_path / "old.vhdr", verbose="error")
    assert cues_of(read(tmp_path / "old.vhdr")) == [(2.0, "left")]
    assert marker_key("Comment/left") == marker_key("left")
    for path in list(tmp_path.iterdir()):
        path.rename(path.with_stem("new"))
    with pytest.raises(UserError, match=r"DataFile=old\.eeg.*renamed"):
        read(tmp_path / "new.vhdr")


def test_openvibe_with_several_events_to_a_cell(tmp_path):
    events = {at - 5: [f"768:{code}", f"{TIMES[at - 5]}:{TIMES[at]}", "0:0"] for at, code in CODES.items()}
    lines = [[TIMES[at], at // 32, *row, *events.get(at, [""] * 3)] for at, row in enumerate(EEG)]
    head = ["Time:100Hz", "Epoch", *NAMES, "Event Id", "Event Date", "Event Duration"]
    cues = [cue for time, code in CUES for cue in ((round(time - 0.05, 3), "768"), (time, code))]
    assert_is_the_run(read(write_table(tmp_path / "a.csv", head, *lines)), cues)


def test_emotivpro(tmp_path):
    head = ["Timestamp", "EEG.Counter", "EEG.Interpolated", *(f"EEG.{name}" for name in NAMES), "EEG.RawCq"]
    head += ["MarkerIndex", "MarkerType", "MarkerValueInt", "EEG.MarkerHardware", "CQ.C3", "POW.C3.Alpha", "New.Metric"]
    lines = [
        [1.7e9 + TIMES[at], at % 128, 0, *row, 480, *([at, 1, CODES[at]] if at in CODES else [""] * 3), 0, 4]
        + ["" if at % 16 else row[0]] * 2
        for at, row in enumerate(EEG)
    ]
    title = ["title:a", " start timestamp:1700000000.0", " sampling rate:eeg_100;pow_8"]
    assert_is_the_run(read(write_table(tmp_path / "a.csv", title, head, *lines)))


def mind_monitor(path, step):
    lines = [["2025-07-01 10:00:00.000", *[""] * 7, "/muse/event/connected"]]
    for at in range(0, len(EEG), step):
        stamp = f"2025-07-01 10:00:{TIMES[at]:06.3f}"
        lines += [[stamp, *[""] * 7, f"/Marker/{CODES.get(at)}"]] * (at in CODES)
        lines.append([stamp, at % 11 / 7, *EEG[at], EEG[at, 0], 1, 1])
    head = ["TimeStamp", "Alpha_TP9", "RAW_TP9", "RAW_AF7", "RAW_AF8", "AUX_RIGHT", "HeadBandOn", "HSI_TP9", "Elements"]
    return write_table(path, head, *lines)


def test_mind_monitor(tmp_path):
    recording = read(mind_monitor(tmp_path / "a.csv", 1))
    assert_is_the_run(recording, [(time, f"/Marker/{code}") for time, code in CUES], ["TP9", "AF7", "AF8"])
    with pytest.raises(UserError, match="interval to Constant"):
        read(mind_monitor(tmp_path / "a.csv", RATE))


def test_flash_markers_survive_a_table(tmp_path):
    lines = [[TIMES[at], *row, f'"flash:{CODES[at]},7"' if at in CODES else ""] for at, row in enumerate(EEG)]
    recording = read(write_table(tmp_path / "a.csv", ["time", *NAMES, "marker"], *lines))
    assert_is_the_run(recording, [(time, f"flash:{code},7") for time, code in CUES])


def test_a_short_header_is_called_short(tmp_path):
    with pytest.raises(UserError, match=r"header is shorter than its rows, with 3 names .* 4 values of line 2"):
        read(write_table(tmp_path / "a.csv", NAMES, *np.c_[TIMES, EEG]))


@pytest.mark.parametrize("suffix", [".csv", ".xdf"])
def test_a_long_recording_is_read_from_disk_and_leaves_nothing_behind(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(rows, "_BYTES_IN_MEMORY", 10_000)
    monkeypatch.setattr(csv_cells, "_CELLS_PER_BLOCK", 1000)
    path, values, names = tmp_path / f"a{suffix}", np.c_[EEG, trigger()], [*NAMES, "marker"]
    if suffix == ".csv":
        write_table(path, ["time", *names], *np.c_[TIMES, values])
    else:
        write_xdf(path, signal_stream(values, names=names))
    recording = read(path)
    sent = pickle.dumps(recording.samples)
    assert len(sent) < 1000
    assert_allclose(pickle.loads(sent)[2990:4000][:, :3], EEG[2990:])
    assert_is_the_run(recording)
    kept = recording.samples.path
    del recording
    gc.collect()
    assert not kept.parent.exists()


def test_an_events_file_may_be_named_in_capitals(tmp_path):
    (tmp_path / "cues.TSV").write_text("onset\tvalue\n2\tleft\n")
    assert read(write_edf(tmp_path / "a.edf", SIGNALS), markers="cues.TSV").markers[0].text == "left"


@pytest.mark.parametrize("first_row", [5, 1000])
def test_a_marker_column_without_a_name_is_pointed_out_wherever_it_starts(tmp_path, first_row):
    codes = [[] if row < first_row else [row // 500 % 3] for row in range(len(TIMES))]
    rows = [["time", *NAMES], *([time, *row, *code] for time, row, code in zip(TIMES, EEG, codes, strict=True))]
    (path := tmp_path / "a.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    if first_row > 200:
        with pytest.raises(UserError, match=r"line 1002.*add the name marker"):
            read(path)
    else:
        assert '--markers "#5"' in read(path).marker_hints[0]
        assert [marker.text for marker in read(path, markers="#5").markers] == ["1", "2", "1", "2"]
