"""What files say beside their samples: bad channels and spans, cuts, trials, true labels and packet counts."""

import gzip

import mne
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from recorders import CUES, EEG, NAMES, RATE, cues_of, marker_stream, read, signal_stream, write_xdf
from scipy.io import savemat

from realtime_spd import UserError
from realtime_spd.engine.registry import settings_from
from realtime_spd.io import export
from realtime_spd.io.readers.graz import with_true_labels
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.signal.eeg.channels import eeg_names, map_channels, names_of

ONSETS = [2.0, 6.5, 11.0, 15.5, 20.0, 24.5]
CUED = [(onset, 0, str(1 + at % 2)) for at, onset in enumerate(ONSETS)]
SETTINGS = settings_from({"classes": {"a": 1, "b": 2}})


def raw_with(*notes):
    raw = mne.io.RawArray(EEG.T * 1e-6, mne.create_info(NAMES, RATE, "eeg"), verbose="error")
    return raw.set_annotations(mne.Annotations(*zip(*notes, strict=True)))


def trials_of(recording, settings=SETTINGS):
    return [(trial.onset, round(trial.stop, 2)) for trial in build_dataset([recording], settings).runs[0].trials]


def write_eeglab(path, data, events, first=0.0):
    """Each event is its type, its time in the joined data, and its duration in seconds."""
    rows = np.array(
        [(kind, time * RATE + 1, length * RATE) for time, length, kind in events],
        [(field, "O") for field in ("type", "latency", "duration")],
    )
    sizes = {"nbchan": len(data), "pnts": data.shape[1], "trials": np.atleast_3d(data).shape[2], "srate": RATE}
    times = {"xmin": first, "xmax": first + (data.shape[1] - 1) / RATE}
    savemat(
        path,
        {
            "EEG": {
                **sizes,
                **times,
                "data": data,
                "event": rows,
                "chanlocs": np.rec.fromarrays([NAMES], [("labels", "O")]),
            }
        },
    )
    return path


def test_a_channel_that_is_marked_bad_in_any_file_is_not_used_and_stays_marked_in_an_export(tmp_path):
    raw = raw_with(*CUED)
    raw.info["bads"] = ["Cz"]
    marked = read(export.write_file(export.on_a_grid(read(raw)), tmp_path / "a_raw.fif"))
    dataset = build_dataset([read(raw_with(*CUED)), marked], SETTINGS)
    assert (dataset.channels, dataset.left_out) == (["C3", "C4"], {"Cz": "marked as bad"})
    assert_allclose(marked.samples[:], EEG, atol=1e-4)
    mapped = map_channels(marked.source, NAMES, RATE, may_lack=1).apply(marked.samples[:10])
    assert np.isnan(mapped).all(axis=0).tolist() == [False, True, False]


def test_bids_tables_mark_channels_and_spans_as_bad(tmp_path):
    raw_with(*CUED).save(path := tmp_path / "a_eeg.fif", verbose="error")
    (tmp_path / "a_channels.tsv").write_text("name\ttype\tstatus\nC3\tEEG\tgood\nC4\tEEG\tBad\n")
    (tmp_path / "a_events.tsv").write_text("onset\tduration\ttrial_type\n7\t1\tBAD_blink\n3\t0\tbeep\n")
    recording = read(path)
    assert eeg_names(recording.source) == ["C3", "Cz"] and len(trials_of(recording)) == 5


@pytest.mark.parametrize("note", ["BAD_muscle", "bad_muscle", "bad blink", "boundary", "BAD boundary", "New Segment/"])
def test_a_trial_ends_where_a_bad_span_or_a_cut_begins(note, tmp_path):
    recording = read(raw_with(*CUED, (0, 0, note), (7.5, 0.5, note), (14.2, 0.5, note)))
    assert trials_of(recording) == [(2, 6), (11, 14.2), (15.5, 19.5), (20, 24), (24.5, 28.5)]
    assert "marks them as bad or was cut during them: 1" in build_dataset([recording], SETTINGS).notes[0]
    exported = export.write_file(export.on_a_grid(recording), tmp_path / "a_raw.fif")
    assert trials_of(read(exported)) == trials_of(recording)


def test_eeglab_s_boundary_has_no_length_and_its_numbers_are_whole(tmp_path):
    events = [*((onset, 0, float(code)) for onset, _, code in CUED), (7.0, 20, "boundary")]
    recording = read(write_eeglab(tmp_path / "a.set", EEG.T, sorted(events)))
    assert [onset for onset, _ in trials_of(recording)] == [2, 11, 15.5, 20, 24.5]


@pytest.mark.parametrize("kind", ["set", "fif"])
def test_a_file_of_epochs_gives_each_trial_its_own_samples(tmp_path, kind):
    trials, codes = EEG.T.reshape(3, 6, 500), [1, 2, 2, 1, 1, 2]
    if kind == "set":
        events = [e for at, code in enumerate(codes) for e in ((5 * at + 1, 0, str(code)), (5 * at + 2, 0, "response"))]
        path = write_eeglab(tmp_path / "a.set", trials.transpose(0, 2, 1), events, first=-1.0)
    else:
        info, events = mne.create_info(NAMES, RATE, "eeg"), np.c_[np.arange(6), np.zeros(6, int), codes]
        epochs = mne.EpochsArray(trials.transpose(1, 0, 2) * 1e-6, info, events, tmin=-1, verbose="error")
        epochs.save(path := tmp_path / "a-epo.fif", verbose="error")
    (run,) = build_dataset([read(path)], SETTINGS).runs
    assert [trial.label + 1 for trial in run.trials] == codes
    for at, trial in enumerate(run.trials):
        assert_allclose(run.samples_of(trial), trials[:, at, 150:].T, atol=1e-4)


def test_a_graz_file_loses_its_rejected_trials_and_gets_its_true_labels(tmp_path):
    notes = [note for onset in ONSETS for note in ((onset - 0.4, 0, "768"), (onset, 0, "783"))]
    raw = raw_with(*notes, (ONSETS[1] - 0.4, 0, "1023"))
    (path := tmp_path / "A01E.gdf").touch()
    raw.filenames = [path]
    recording, settings = read(raw), settings_from({"classes": {"a": 769, "b": 770}})
    with pytest.raises(UserError, match=r"beside it as A01E\.mat"):
        trials_of(with_true_labels(recording, path), settings)
    savemat(tmp_path / "A01E.mat", {"classlabel": [[1], [1], [2], [2], [1], [2]]})
    (run,) = build_dataset([with_true_labels(recording, path)], settings).runs
    assert [(trial.onset, trial.label) for trial in run.trials] == [(2, 0), (11, 1), (15.5, 1), (20, 0), (24.5, 1)]
    savemat(tmp_path / "A01E.mat", {"classlabel": [[1], [2]]})
    with pytest.raises(UserError, match=r"2 labels, but A01E\.gdf has 6"):
        with_true_labels(recording, path)


@pytest.mark.parametrize("name", ["a.xdf.gz", "a.XDFZ"])
def test_a_gzipped_xdf_file_is_read_as_the_plain_one(tmp_path, name):
    plain = write_xdf(tmp_path / "a.xdf", signal_stream(), marker_stream()).read_bytes()
    (path := tmp_path / name).write_bytes(gzip.compress(plain))
    recording = read(path)
    assert (recording.source.name, cues_of(recording)) == (name, CUES) and (recording.samples[:] == EEG).all()
    path.write_bytes(plain)
    with pytest.raises(UserError, match="Cannot unpack"):
        read(path)


@pytest.mark.parametrize(("loss", "saver"), [(0, "pandas"), (0, "pandas with index"), (0.03, "board"), (0.35, "board")])
def test_a_brainflow_table_is_placed_by_its_counter_and_keeps_its_other_channels(tmp_path, caplog, loss, saver):
    """A Ganglion sends packets of two samples, which are stamped when they arrive."""
    numbers = np.arange(2000)
    wave = np.sin(2 * np.pi * 3 * numbers / 200)[:, None] * [10, 20, 30, 40]
    rows = np.zeros((2000, 15))
    rows[:, 0], rows[:, 1:5], rows[:, 5], rows[:, 13] = numbers % 200, wave, 0.5, 1.7e9 + (numbers // 2 * 2 + 1) / 200
    rows[[500, 1500], 14] = 1, 2
    arrives = np.random.default_rng(0).random(1000) >= loss
    arrives[[0, 250, 750, 999]] = True
    table = pd.DataFrame(rows[arrives.repeat(2)])
    options = {"sep": "\t", "header": False} if saver == "board" else {}
    table.to_csv(tmp_path / "a.csv", index="index" in saver, **options)
    recording = read(tmp_path / "a.csv", names="O1,Oz,O2,POz")
    assert (recording.source.rate, len(recording.times), eeg_names(recording.source)) == (
        200,
        2000,
        ["O1", "Oz", "O2", "POz"],
    )
    assert np.std(recording.samples[:][:, :4] - wave) < 0.01 + 3 * loss
    assert [recording.index_at(each.time) for each in recording.markers] == [500, 1500]
    assert (recording.samples[:][:, names_of(recording.source).index("Accel 1")] == 0.5).all()
    assert (f"loss of {100 * (1 - arrives.mean()):g}%" in caplog.text) == bool(loss)
