import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from signals import cli, commands, rows, saved, steps

from realtime_spd import Chunk, Pipeline, UserError, load_model, save_model
from realtime_spd.engine.registry import settings_from, with_overrides
from realtime_spd.io.readers import read_recording
from realtime_spd.offline.evaluation.cross_validation import evaluate, evaluate_model
from realtime_spd.offline.evaluation.splits import make_folds
from realtime_spd.offline.report.page import render_report
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.paradigms.selection.extractor import Showing
from realtime_spd.signal.eeg.stream import Marker
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record_trials

SETTINGS = settings_from({"paradigm": "p300", "selection": {"limit": 120}})


def spelled(word, day, settings=SETTINGS, **options):
    return record_trials(SimulatedParticipant(session=day, settings=settings, **options), word, len(word), seed=day)


def remarked(recording, change):
    return replace(recording, markers=[Marker(each.time, change(each.text)) for each in recording.markers])


def blind(recording):
    return remarked(recording, lambda text: "select" if text.startswith("attend:") else text)


def flash_steps(model, recording):
    return [step for step in steps(model, recording) if isinstance(step.observation.stimulus, Showing)]


@pytest.fixture(scope="module")
def calibration():
    return build_dataset([spelled("BRAIN", 0)], SETTINGS)


@pytest.fixture(scope="module")
def speller(calibration, tmp_path_factory):
    save_model(train(calibration)[0], path := tmp_path_factory.mktemp("p300") / "model.npz")
    return load_model(path)


@pytest.fixture(scope="module")
def word():
    return spelled("Y3S", 2)


def test_it_stops_once_sure_and_ignores_the_rest_of_the_selection(speller, word):
    seen = flash_steps(speller, word)
    chosen = [step for step in seen if step.command]
    assert [(step.command.label, step.command.confidence >= 0.99) for step in chosen] == [
        (each, True) for each in "Y3S"
    ]
    for last in chosen:
        own = [step for step in seen if step.observation.stimulus.selection == last.observation.stimulus.selection]
        assert len(own) == 120 and [step for step in own if step.decision][-1] is last is not own[-1]
    assert len(seen[0].decision.probabilities) == 6 and len(chosen[0].decision.probabilities) == 36


def test_the_truth_changes_no_decision_unless_supervised(speller, word):
    def decisions(recording, mode):
        return [step.decision for step in steps(speller, recording, mode) if step.decision]

    assert decisions(word, "recenter") == decisions(blind(word), "recenter")
    taught, untaught = decisions(word, "supervised"), decisions(blind(word), "supervised")
    second = next(marker.time for marker in word.markers if marker.text == "attend:3")
    assert [d for d in taught if d.time < second] == [d for d in untaught if d.time < second] and taught != untaught


@pytest.mark.parametrize(("size", "delay"), [(7, 0), (250, 0), (60, 5)])
def test_chunking_and_late_markers_change_no_probability(speller, word, size, delay):
    frozen, waiting, found = Pipeline(speller, "off"), list(word.markers), []
    for start in range(0, 7000, size):
        while waiting[0].time + delay <= word.times[start + size]:
            frozen.mark(waiting[0].text, waiting.pop(0).time)
        found += frozen.push(Chunk(word.samples[start : start + size], word.times[start : start + size]))
    expected = [step.decision for step in steps(speller, word, "off") if step.decision]
    if delay:  # A late command is held back, so the selection goes on.
        sure = next(step.decision.sample for step in steps(speller, word, "off") if step.command)
        found = found[: sum(each.sample <= sure for each in expected)]
    assert len(found) > 20
    assert [each.probabilities for each in found] == [each.probabilities for each in expected[: len(found)]]


def test_someone_who_looks_away_gets_no_choice(speller):
    away = spelled(["rest"] * 10, 3, settings_from({"paradigm": "p300"}))
    speller = with_overrides(speller, {"selection": {"limit": 180}})
    assert sum(marker.text == "attend:" for marker in away.markers) == 10 and len(commands(speller, away)) <= 1


def test_at_the_limit_the_best_item_comes_with_its_true_confidence(speller, word):
    hasty = with_overrides(speller, {"selection": {"limit": 36, "confidence": 0.999999}})
    chosen = [step for step in steps(hasty, word) if step.command]
    assert chosen and all(0 < s.command.confidence <= s.decision.probabilities[s.command.label] < 1 for s in chosen)


def test_a_menu_of_words_that_flash_one_by_one(speller):
    menu = settings_from({"paradigm": "p300", "selection": {"grid": [["new game", "load", "quit", "終"]], "limit": 40}})
    speller = with_overrides(speller, {"selection": {"limit": 40}})
    assert [each.label for each in commands(speller, spelled(["終", "new game"], 2, menu))] == ["終", "new game"]


def test_a_blink_a_hole_and_a_dead_electrode_cost_only_what_they_touch(speller, word):
    samples, kept = word.samples.copy(), (word.times < 30) | (word.times > 30.5)
    samples[rows(5, 5.3)] += np.outer(np.hanning(75), [400, 900, 100, 100, 50, 300, 300, 3000])
    samples[rows(50, 99), 5] = 0
    seen = flash_steps(speller, replace(word, samples=samples[kept], times=word.times[kept]))
    touched = {
        state: [step.observation.stimulus.time for step in seen if step.aligned.state == state]
        for state in ("bad_signal", "warming_up", "degraded")
    }
    assert all(4.2 < time < 8 or 49 < time < 53 for time in touched["bad_signal"])
    assert touched["warming_up"] and all(29.05 < time < 30.7 for time in touched["warming_up"])  # With its lags.
    assert seen[-1].aligned.bad_channels == ["P3"]
    assert "".join(step.command.label for step in seen if step.command) == "Y3S"


def test_folds_hold_whole_selections_and_share_no_sample(calibration):
    spans = [span for fold in make_folds(calibration) for span in fold]
    assert [len({trial.group for trial in span.trials}) for span in spans] == [1] * 5
    assert all(first.stop <= second.start for first, second in pairwise(spans))


def test_evaluation_and_its_report(calibration):
    (scores,) = results = evaluate(calibration, jobs=1)
    assert scores.auc > 0.8 and scores.windows == 600 and scores.selections.accuracy >= 0.8
    assert len(scores.selections.by_round) == 10 and scores.selections.bits_per_minute > 10
    page = render_report(calibration, *train(calibration), results).decode()
    assert "non-target waveforms" in page and "Sosulski" in page


def test_shuffled_markers_are_at_chance(calibration):
    recording = calibration.runs[0].recording
    flashes = iter(np.random.default_rng(0).permutation([m.text for m in recording.markers if "flash" in m.text]))
    shuffled = remarked(recording, lambda text: str(next(flashes)) if "flash" in text else text)
    (scores,) = evaluate(build_dataset([shuffled], SETTINGS), jobs=1)
    assert scores.auc == pytest.approx(0.5, abs=0.08) and not scores.verdict.above_chance


def test_mdrm_spells_too(calibration, word):
    settings = settings_from({"paradigm": "p300", "decoder": "mdrm"})
    model, _ = train(build_dataset([calibration.runs[0].recording], settings))
    assert evaluate_model(model, [word], {}, ["supervised"])[0].selections.accuracy == 1


def test_flashes_with_no_truth_cannot_train(word):
    with pytest.raises(UserError, match="no attend:ITEM"):
        build_dataset([blind(word)], SETTINGS)


def test_replay_needs_no_flag(speller, word, tmp_path):
    save_model(speller, tmp_path / "m.npz")
    lines = cli("replay", saved(blind(word), tmp_path / "a_raw.fif"), "--model", tmp_path / "m.npz", "--commands")
    assert [json.loads(line)["label"] for line in lines.splitlines()] == list("Y3S")


def test_a_real_oddball_on_a_muse(data):
    paths = sorted((data / "oddball").glob("*.csv"))
    model, _ = train(build_dataset([read_recording(path) for path in paths[:4]], settings_from({"paradigm": "p300"})))
    assert model.info.class_markers == {"nontarget": ("1",), "target": ("2",)}
    (scores,) = evaluate_model(model, [read_recording(path) for path in paths[4:]], {})
    assert scores.auc > 0.74 and scores.selections is None
