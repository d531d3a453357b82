from dataclasses import replace
from itertools import combinations

import msgspec
import numpy as np
import pytest
from realtime_spd.offline.figures import power_changes
from realtime_spd.offline.metrics import summarise, verdict_of
from signals import RATE, accuracy, decode, rows, simulated_dataset

from realtime_spd import UserError
from realtime_spd.data.settings import Settings, override
from realtime_spd.data.stream import Channel, Marker
from realtime_spd.io.readers import read_recording
from realtime_spd.offline.dataset import build_dataset
from realtime_spd.offline.evaluation import evaluate
from realtime_spd.offline.report import render_report
from realtime_spd.offline.scoring import Outcome, TrialOutcome, score_span
from realtime_spd.offline.splits import make_folds
from realtime_spd.offline.summary import left_out_lines
from realtime_spd.offline.training import train
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record_trials


def dataset_of(*recordings, **changes):
    return build_dataset(recordings, override(Settings(), changes))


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
    dataset = simulated_dataset(trials=16, electrodes=8)
    results = evaluate(dataset, ["tslda", "mdrm"], ["off", "supervised"], jobs=1)
    assert [(each.decoder, each.adapt) for each in results[1:3]] == [("tslda", "supervised"), ("mdrm", "off")]
    assert evaluate(dataset, ["tslda"], ["supervised"], jobs=2) == results[1:2]
    assert verdict_of(results[0]).above_chance


def test_shuffled_labels_score_at_chance():
    recording = record_trials(SimulatedParticipant(channels=8), ("left", "right"), 80)
    cues = [marker for marker in recording.markers if marker.text != "pause"]
    texts = np.random.default_rng(0).permutation([cue.text for cue in cues]).tolist()
    shuffled = replace(recording, markers=[Marker(cue.time, text) for cue, text in zip(cues, texts, strict=True)])
    for scores in evaluate(dataset_of(shuffled), modes=["recenter", "supervised"], jobs=1):
        assert scores.accuracy == pytest.approx(0.5, abs=0.1)
        assert "no better than chance" in verdict_of(scores).text


def test_scores_worked_by_hand():
    def trial(label, probabilities, command=None, delay=None):
        return TrialOutcome(label, np.array(probabilities), np.array([[1.0, 1.0]]), command, delay)

    trials = [
        trial(0, [[0.95, 0.05]] * 4, 0, 2.0),
        trial(0, [[0.95, 0.05], [np.nan, np.nan]], 0, 3.0),
        trial(1, [[0.05, 0.95], [0.05, 0.95]], 1, 1.0),
        trial(1, [[0.65, 0.35], [0.65, 0.35]]),
    ]
    scores = summarise([Outcome(trials, false_commands=3, rest_seconds=90, seconds=120)], ["a", "b"], "", "")
    assert scores.confusion == [[5, 0, 1], [2, 2, 0]]
    assert (scores.accuracy, scores.trial_accuracy, scores.chance_bound) == (0.7, 0.75, 1.0)
    assert (scores.abstention, scores.balanced_accuracy, scores.kappa) == pytest.approx((0.1, 2 / 3, 0.4))
    assert scores.calibration_error == pytest.approx((7 * 0.05 + 2 * 0.65) / 9)
    assert msgspec.structs.astuple(scores.commands) == pytest.approx((0.75, 0, 2.0, 2.0, 1.5))


def test_report_is_self_contained_keeps_names_as_text_and_shows_the_right_side(run):
    dataset = dataset_of(run, classes={"<b>$x^$</b>": "left", "_right": "right"})
    model, screened = train(dataset)
    page = render_report(dataset, model, screened, evaluate(dataset, jobs=1)).decode()
    assert "&lt;b&gt;$x^$" in page and "<b>" not in page
    assert page.count('src="data:image/png') == page.count("src=") == 4
    left = dict(zip(model.channels, power_changes(model, screened)[0], strict=True))
    assert left["C4"] < 0 < left["C3"]


def test_physionet_run_14_from_runs_6_and_10(data):
    runs = [read_recording(data / f"eegmmidb/S001/S001R{number:02}.edf") for number in (6, 10, 14)]
    dataset = dataset_of(*runs, classes={"fists": "T1", "feet": "T2"})
    model, _ = train(replace(dataset, runs=dataset.runs[:2]))
    scores = summarise([score_span(model, dataset.runs[2])], model.classes, "", "")
    assert scores.accuracy >= 0.9
    assert scores.abstention < 0.02
