import re
from base64 import b64decode
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import msgspec
import numpy as np
import pytest
from signals import RATE, accuracy, decode, rows

from realtime_spd import UserError, load_model
from realtime_spd.engine.registry import settings_from
from realtime_spd.interface.settings import override
from realtime_spd.io.readers import read_recording
from realtime_spd.offline.evaluation import workflow
from realtime_spd.offline.evaluation.cross_validation import evaluate, evaluate_model
from realtime_spd.offline.evaluation.scoring.held import held_table
from realtime_spd.offline.evaluation.scoring.metrics import command_scores, summarise
from realtime_spd.offline.evaluation.scoring.table import Cue, Decided, Fired, Table
from realtime_spd.offline.evaluation.splits import make_folds
from realtime_spd.offline.evaluation.summary import left_out_lines
from realtime_spd.offline.report.page import render_report
from realtime_spd.offline.report.signal_figures import power_changes
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.signal.eeg.stream import Channel, Marker
from realtime_spd.signal.eeg.trials import Trial
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record, record_trials

QUICK = {"hop": 0.5, "bank": []}


def dataset_of(*recordings, **changes):
    return build_dataset(recordings, settings_from({"signal": QUICK} | changes))


def simulated(trials, channels=3, **changes):
    recording = record_trials(SimulatedParticipant(channels=channels, rate=100), ("left", "right"), trials)
    return dataset_of(recording, **changes)


def with_channels(recording, channels, samples):
    return replace(recording, source=msgspec.structs.replace(recording.source, channels=channels), samples=samples)


def renamed(recording, names):
    return replace(
        recording, markers=[Marker(m.time, names.get(m.text, m.text), m.duration) for m in recording.markers]
    )


def test_the_default_channels_are_the_sensorimotor_ones(run):
    assert len(dataset_of(run).channels) == 17
    assert len(dataset_of(run, channels="ALL").channels) == 22
    assert dataset_of(run, channels="c4, C3").channels == ["C4", "C3"]


def test_triggers_counters_and_sensors_never_reach_the_model(run):
    label = np.zeros(len(run.times))
    for marker in run.markers:
        label[rows(marker.time, marker.time + 4)] = {"left": 1, "right": 2}.get(marker.text, 0)
    extras = {"TRG": label, "Ch23": label, "Ch24": np.arange(len(label)) % 256, "AccX": run.samples[:, 0]}
    channels = (*run.source.channels, *(Channel(name, "EEG") for name in extras))
    recording = with_channels(run, channels, np.column_stack([run.samples, *extras.values()]))
    dataset = dataset_of(recording, channels="all")
    assert (len(dataset.channels), list(dataset.left_out)) == (22, list(extras))
    with pytest.raises(UserError, match="Ch23"):
        dataset_of(recording, channels="C3,C4,Ch23")


def test_files_may_differ_in_channel_order_and_spelling(run):
    other = record_trials(SimulatedParticipant(), ("left", "right"), 8)
    channels = tuple(Channel(f"EEG {channel.name.upper()}-REF") for channel in reversed(other.source.channels))
    reordered = with_channels(other, channels, other.samples[:, ::-1])
    assert train(dataset_of(run, reordered))[0].id == train(dataset_of(run, other))[0].id


def test_a_run_with_one_class_is_not_centred_on_itself(run):
    participant = SimulatedParticipant(session=5, drift=0)
    runs = [record_trials(participant, [name], 12) for name in ("left", "right")]
    dataset = dataset_of(*runs, channels="all")
    assert accuracy(decode(train(dataset)[0], run.samples), run.markers) > 0.7
    assert len(make_folds(dataset)) == 5


def test_a_long_file_is_not_scored_by_a_model_of_a_short_one(run):
    dataset = dataset_of(run, record_trials(SimulatedParticipant(session=5), ("left", "right"), 4))
    held_out = [sum(len(span.trials) for span in fold) for fold in make_folds(dataset)]
    assert sum(held_out) == sum(len(each.trials) for each in dataset.runs) and max(held_out) < sum(held_out) / 2


def no_imagery(day, texts):
    recording = record(SimulatedParticipant(channels=6, session=day), [("", 5)] * len(texts))
    return replace(recording, markers=[Marker(5 * index, text) for index, text in enumerate(texts)])


@pytest.mark.parametrize("files", [[["a"] * 10, ["b"] * 10], [["a"] * 10 + ["b"] * 10]], ids=["by file", "by time"])
def test_classes_that_were_recorded_apart_get_no_trust(files):
    recordings = [no_imagery(day, texts) for day, texts in enumerate(files)]
    for recording in recordings:
        for marker in (marker for marker in recording.markers if marker.text == "b"):
            recording.samples[rows(marker.time, marker.time + 5), 0] *= 1.3
    verdict = evaluate(dataset_of(*recordings), jobs=1)[0].verdict
    assert verdict.accuracy > 0.7 and not verdict.trusted
    assert "can't be trusted" in verdict.text and "good enough" not in verdict.text


def test_a_chance_verdict_names_a_montage_that_cannot_serve():
    recording = no_imagery(3, ["a", "b", "b", "a"] * 4)
    muse = with_channels(recording, tuple(map(Channel, ("TP9", "AF7", "AF8", "TP10"))), recording.samples[:, :4])
    assert "likely cause is the montage" in evaluate(dataset_of(muse), jobs=1)[0].verdict.text


def test_very_many_distinct_markers_are_no_trouble(run):
    noise = [Marker(index / 1000, f"frame {index}") for index in range(30_000)]
    assert dataset_of(replace(run, markers=[*run.markers, *noise])).classes == ["left", "right"]


@pytest.mark.parametrize("broken", ["evaluate", "write_atomically"])
def test_no_later_failure_loses_the_model(tmp_path, monkeypatch, broken):
    monkeypatch.setattr(workflow, broken, lambda *_, **__: np.linalg.cholesky(-np.eye(2)))
    dataset = simulated(6)
    trained = workflow.train_and_score(dataset, tmp_path / "m.npz", report=tmp_path / "m.html", jobs=1)
    assert "could not be" in trained.notes[-1] and trained.report is None
    assert load_model(tmp_path / "m.npz").info == trained.model.info
    assert [path.name for path in tmp_path.iterdir()] == ["m.npz"]


def test_the_bank_keeps_to_the_band_and_to_decoders_that_can_use_it():
    def bank(signal=(), **changes):
        return train(simulated(4, signal={"hop": 0.5, **dict(signal)}, **changes))[0].settings.signal.bank

    assert bank() == ((8, 13), (13, 20), (20, 30))
    assert bank(signal={"band": [7, 20]}) == ((8, 13), (13, 20))
    assert bank(signal={"bank": []}) == bank(decoder="rjdrdl", rjdrdl={"alternations": 1}) == ()


@pytest.mark.parametrize(
    ("names", "classes", "expected"),
    [
        ({"left": "1", "right": "2"}, {}, ["1", "2"]),
        ({"left": "1", "right": "2"}, {"b": 2, "a": 1}, ["b", "a"]),
        ({"left": "T1", "right": "T2", "pause": "T0"}, {}, r"'T0' \(13\), 'T\d' \(6\)"),
        ({}, {"left": "left", "up": "7"}, r"Class up has no trials.*'right' \(6\)"),
        ({}, {"left": "left", "right": "LEFT"}, "more than one class"),
    ],
)
def test_classes_come_from_the_markers_only_when_that_is_plain(run, names, classes, expected):
    if isinstance(expected, list):
        assert dataset_of(renamed(run, names), classes=classes).classes == expected
    else:
        with pytest.raises(UserError, match=expected):
            dataset_of(renamed(run, names), classes=classes)


def test_training_reports_what_it_left_out(run):
    samples = run.samples.copy()
    samples[rows(20, 80), 1] = 0
    samples[rows(9, 13)] += np.random.default_rng(0).normal(0, 300, (4 * RATE, 22))
    dataset = dataset_of(replace(run, samples=samples, markers=[*run.markers, Marker(1, "")]))
    model, screened = train(dataset)
    text = " ".join(left_out_lines(dataset, screened))
    assert "FC3" not in model.channels
    assert all(part in text for part in ("FC3 (flat)", "for artifact", "1 of 12 trials", "'' (1)"))


def test_no_sample_is_on_both_sides_of_a_split(run):
    spans = [span for fold in make_folds(dataset_of(run)) for span in fold]
    assert all(first.stop <= second.start for first, second in combinations(spans, 2))
    assert sum(len(span.trials) for span in spans) == 12
    assert all(span.start / RATE <= t.onset and t.end <= span.stop / RATE for span in spans for t in span.trials)


def test_evaluation_compares_variants_the_same_in_parallel():
    dataset = simulated(16, channels=5)
    results = evaluate(dataset, ["tslda", "mdrm"], ["off", "supervised"], jobs=1)
    assert [(each.decoder, each.adapt) for each in results[1:3]] == [("tslda", "supervised"), ("mdrm", "off")]
    assert evaluate(dataset, ["tslda"], ["supervised"], jobs=2) == results[1:2]
    assert results[0].verdict.above_chance


def test_shuffled_labels_score_at_chance():
    recording = record_trials(SimulatedParticipant(channels=5, rate=100), ("left", "right"), 80)
    cues = [marker for marker in recording.markers if marker.text != "pause"]
    texts = np.random.default_rng(0).permutation([cue.text for cue in cues]).tolist()
    shuffled = replace(recording, markers=[Marker(cue.time, text) for cue, text in zip(cues, texts, strict=True)])
    for scores in evaluate(dataset_of(shuffled, signal=QUICK | {"hop": 1}), modes=["recenter", "supervised"], jobs=1):
        assert scores.accuracy == pytest.approx(0.5, abs=0.1)
        assert "no better than chance" in scores.verdict.text


def test_scores_worked_by_hand(model):
    rows = [[[0.95, 0.05]] * 4, [[0.95, 0.05], None], [[0.05, 0.95]] * 2, [[0.65, 0.35]] * 2]
    cues = [Cue(label, 10 * at, 10 * at + 4) for at, label in enumerate(["left", "left", "right", "right"])]
    decisions = [Decided(10 * at + 3, 0, row, at, at // 2) for at, own in enumerate(rows) for row in own]
    commands = [Fired(2, "left", 0), Fired(13, "left", 1), Fired(21, "right", 2), *[Fired(50, "left", false=True)] * 3]
    scores = summarise([Table(model.info, cues, decisions, commands, rest_seconds=90, seconds=120)])
    assert scores.confusion == [[5, 0, 1], [2, 2, 0]]
    assert (scores.accuracy, scores.trial_accuracy, scores.chance_bound) == (0.7, 0.75, 1.0)
    assert (scores.abstention, scores.balanced_accuracy, scores.kappa) == pytest.approx((0.1, 2 / 3, 0.4))
    assert scores.calibration_error == pytest.approx((7 * 0.05 + 2 * 0.65) / 9)
    assert msgspec.structs.astuple(scores.commands) == pytest.approx((0.75, 0, 2.0, 2.0, 1.5, 0))


def test_a_command_that_its_cue_cannot_have_caused_is_early_and_false_and_never_a_hit(model):
    trials = [Trial(0, onset, onset + 0.5, onset + 4, onset + 4) for onset in (10, 20, 30, 40)]
    decisions = [Decided(step / 5, step, [0.9, 0.1]) for step in range(250)]
    commands = [(10.05, "left"), (20.45, "right"), (23, "left"), (30.55, "left"), (42, "right")]
    info = model.with_info(settings=override(model.settings, {"signal": {"hop": 0.2}})).info
    table = held_table(info, trials, decisions, commands)
    assert [each.delay for each in table.outcomes] == [None, 3, pytest.approx(0.55), 2]
    scores = command_scores([table])
    assert (scores.hit_rate, scores.wrong_rate, scores.early_rate) == (0.5, 0.25, 0.5)
    assert scores.false_per_minute == pytest.approx(2 / (50 - 4 * 5.5) * 60, rel=0.02)


def test_report_is_self_contained_keeps_names_as_text_and_shows_the_right_side(run, recwarn):
    dataset = dataset_of(run, classes={"<b>$x^$</b>": "left", "_右\x1b": "right"})
    model, screened = train(dataset)
    page = render_report(dataset, model, screened, evaluate(dataset, jobs=1)).decode()
    assert "&lt;b&gt;$x^$" in page and "<b>" not in page
    images = [ElementTree.fromstring(b64decode(each)) for each in re.findall(r'src="data:[^,]*,([^"]*)', page)]
    assert len(images) == page.count("src=") >= 3 and "_右\ufffd" in list(images[0].itertext())
    assert "Barachant et al. 2012" in page and "IEEE Transactions" in page and not recwarn
    left = dict(zip(model.channels, power_changes(model, screened)[0], strict=True))
    assert left["C4"] < 0 < left["C3"]


def test_physionet_run_14_from_runs_6_and_10(data):
    runs = [read_recording(data / f"eegmmidb/S001/S001R{number:02}.edf") for number in (6, 10, 14)]
    dataset = dataset_of(*runs, classes={"fists": "T1", "feet": "T2"}, signal={"hop": 0.5})
    model, _ = train(replace(dataset, runs=dataset.runs[:2]))
    (scores,) = evaluate_model(model, runs[2:], {})
    assert scores.accuracy >= 0.9
    assert scores.abstention < 0.02


def test_a_calibration_that_ended_early_is_told_that_it_has_too_few_trials(run):
    with pytest.raises(UserError, match="too few trials: 0 of left, 2 of right"):
        early = [marker for marker in run.markers if marker.text == "right"][:2]
        dataset_of(replace(run, markers=early), classes={"left": "left", "right": "right"})


def test_a_decoder_that_cannot_learn_is_compared_under_recenter():
    changes = {"adaptation": {"mode": "self"}, "rjdrdl": {"alternations": 1}}
    results = evaluate(simulated(4, **changes), ["tslda", "rjdrdl"], jobs=1)
    assert [each.adapt for each in results] == ["self", "recenter"]


@pytest.mark.parametrize(("electrodes", "bank", "bands"), [(128, None, 3), (129, None, 0), (129, [[8, 13]], 1)])
def test_a_very_dense_cap_gets_no_bank_unless_asked(electrodes, bank, bands):
    recording = record_trials(SimulatedParticipant(channels=electrodes, rate=100), ("left", "right"), 4)
    dataset = build_dataset([recording], settings_from({"channels": "all", "signal": {"bank": bank}}))
    assert len(dataset.settings.signal.bank) == bands
