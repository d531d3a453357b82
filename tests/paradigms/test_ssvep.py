import json
from dataclasses import replace

import numpy as np
import pytest
from signals import cli, commands, rows, said, saved, steps

from realtime_spd import Pipeline, UserError, load_model, save_model
from realtime_spd.engine.pipeline import LivePipeline
from realtime_spd.engine.portable import fitted_to, untrained_model
from realtime_spd.engine.registry import settings_from
from realtime_spd.io.readers import read_recording
from realtime_spd.offline.evaluation.cross_validation import evaluate, evaluate_model
from realtime_spd.offline.report.page import render_report
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.signal.eeg.stream import Chunk
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record, record_trials

TARGETS = {"left": 13, "right": 17, "up": 21}
COARSE = {"signal": {"hop": 0.125}}
SETTINGS = settings_from({"targets": TARGETS, **COARSE})
LABELS = [*TARGETS, "rest"]
UNTRAINED = untrained_model(SETTINGS)


def person(settings=SETTINGS, **options):
    return SimulatedParticipant(settings=settings, **{"session": 1, **options})


@pytest.fixture(scope="module")
def looking():
    return record_trials(person(), LABELS, 8)


@pytest.fixture(scope="module")
def calibration():
    return build_dataset([record_trials(person(session=3), LABELS, 24, seed=3)], SETTINGS)


def cued(recording):
    return [marker.text for marker in recording.markers if marker.text in TARGETS]


def test_with_no_model_each_look_gives_its_command_and_rest_none(looking):
    seen = steps(untrained_model(settings_from({"targets": TARGETS})), looking)
    assert [step.command.label for step in seen if step.command] == cued(looking)
    first = next(step.decision for step in seen if step.decision.label)
    assert first.time < 2.05 and list(first.probabilities) == LABELS


@pytest.mark.parametrize(("channels", "rate", "scale"), [(2, 128, 1e-6), (8, 100, 1), (21, 500, 1e3), (64, 256, 45)])
def test_it_stays_quiet_at_rest_with_hum_and_strong_alpha(channels, rate, scale):
    rest = record(person(channels=channels, rate=rate), [("", 120)])
    rng, times = np.random.default_rng(0), rest.times[:, None]
    alpha = 30 * (1 + np.sin(times)) * np.sin(2 * np.pi * 10 * times + np.sin(1.7 * times)) * rng.random(channels)
    hum = 100 * np.sin(2 * np.pi * 60 * times + rng.random(channels))
    model = fitted_to(UNTRAINED, rest.source, "all")
    pipeline = Pipeline(model)
    decisions = pipeline.push(Chunk((rest.samples + alpha + hum) * scale, rest.times))
    assert not pipeline.commands
    assert np.mean([decision.label == "rest" for decision in decisions]) > 0.6
    assert np.mean([decision.state == "ok" for decision in decisions]) > 0.97


def test_two_channels_that_are_really_one_stay_quiet():
    rest = record(person(channels=2), [("", 600)])
    referenced = replace(rest, samples=rest.samples - rest.samples.mean(axis=1, keepdims=True))
    assert len(commands(UNTRAINED, referenced)) <= 2


@pytest.mark.parametrize("wobble", [0, 2], ids=["sharp", "broad"])
def test_a_target_on_a_rhythm_is_named(wobble):
    rest = record(person(), [("", 60)])
    phases = np.cumsum(np.random.default_rng(0).normal(0, wobble / 12, (len(rest.times), 3)), axis=0)
    rhythm = 8 * np.sin(2 * np.pi * 17 * rest.times[:, None] + phases) @ np.random.default_rng(1).normal(size=(3, 8))

    def notice(samples):
        pipeline = LivePipeline(fitted_to(UNTRAINED, rest.source))
        pipeline.push(Chunk(samples, rest.times))
        return said(pipeline) or None

    assert notice(rest.samples) is None
    assert "Target right sits on one of this person's own rhythms" in notice(rest.samples + rhythm)


@pytest.mark.parametrize("fault", [0.0, np.nan, "noise"])
@pytest.mark.parametrize("start", [0, 10])
def test_a_dead_electrode_is_named_and_decoding_goes_on(looking, fault, start):
    samples = looking.samples.copy()
    spoiled = samples[rows(start, 99), 1]
    spoiled[:] = np.random.default_rng(0).normal(0, 300, len(spoiled)) if fault == "noise" else fault
    seen = steps(UNTRAINED, replace(looking, samples=samples))
    assert seen[-1].decision.bad_channels == ["O1"]
    assert [step.command.label for step in seen if step.command] == cued(looking)


def test_an_artifact_gives_bad_signal_and_no_command():
    rest = record(person(), [("", 20)])
    rest.samples[rows(10, 12)] += 200 * np.sin(2 * np.pi * 13 * rest.times[rows(10, 12), None]) * np.arange(8)
    rest.samples[rows(10, 12)] += np.random.default_rng(0).normal(0, 100, (500, 8))
    seen = steps(UNTRAINED, rest)
    assert {step.decision.state for step in seen if 10.2 < step.decision.time < 13.5} == {"bad_signal"}
    assert not any(step.command for step in seen) and seen[-1].decision.state == "ok"


def test_twelve_close_targets_are_told_apart():
    settings = settings_from({"targets": {f"t{index}": 12.25 + index / 2 for index in range(12)}, **COARSE})
    keen = person(settings)
    keen.response.skill = 0.8
    (scores,) = evaluate_model(untrained_model(settings), [record_trials(keen, list(settings.targets), 24)], {})
    assert scores.commands.hit_rate > 0.8 and scores.commands.wrong_rate < 0.1


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ({"a": 13}, "two or more"),
        ({"a": 13, "b": 13.2}, "too close.*0.5 Hz or more apart, or lengthen signal.window to 5 s"),
        ({"a": 13, "b": 13}, "too close"),
        ({"a": 26.2, "b": 13}, "harmonic"),
        ({"a": 10, "b": 30}, "harmonic"),
        ({"a": 13, "b": 50}, "mains"),
        ({"a": 13, "b": 59.5}, "mains"),
        ({"a": 13, "Rest": 17}, "cannot be named rest"),
        ({"a": 13, "b": 1}, "Choose 4 to 90 Hz"),
        ({str(index): 20 + index for index in range(13)}, "over the limit of 12"),
    ],
)
def test_targets_that_would_be_confused_are_refused(targets, message):
    with pytest.raises(UserError, match=message):
        settings_from({"targets": targets})


def test_auto_channels_are_at_the_back_and_a_slow_rate_is_refused():
    assert {name[0] for name in fitted_to(UNTRAINED, person(channels=64).source).channels} == set("OPI")
    fast = untrained_model(settings_from({"targets": {"a": 13, "b": 70}}))
    with pytest.raises(UserError, match="cannot carry a target at 70 Hz"):
        fitted_to(fast, person(rate=128).source)


@pytest.mark.parametrize("decoder", ["tslda", "mdrm"])
def test_a_calibrated_model_is_saved_decodes_and_keeps_its_centroids_current(calibration, looking, decoder, tmp_path):
    settings = settings_from({"targets": TARGETS, "decoder": decoder, **COARSE})
    save_model(train(build_dataset([calibration.runs[0].recording], settings))[0], tmp_path / "m.npz")
    model = load_model(tmp_path / "m.npz")
    assert model.settings.signal.bank[0] == (12.5, 13.5)
    assert evaluate_model(model, [looking], {})[0].accuracy > 0.95
    pipeline = Pipeline(model, "supervised")
    for marker in looking.markers:
        pipeline.mark(marker.text, marker.time)
    pipeline.push(Chunk(looking.samples, looking.times))
    assert min(pipeline.adaptation().centroid_shifts.values()) > 0.05


def test_a_calibration_without_rest_can_still_rest(looking):
    model, _ = train(build_dataset([record_trials(person(session=3), list(TARGETS), 12)], SETTINGS))
    assert model.classes == LABELS and [each.label for each in commands(model, looking)] == cued(looking)


def test_the_report_shows_the_spectra_and_the_budget(calibration):
    page = render_report(calibration, *train(calibration), evaluate(calibration, jobs=1)).decode()
    assert all(text in page for text in ("spectrum against rest", "Hits against false", "Kalunga", "in 10 commands"))


def test_replay_takes_targets_in_place_of_a_model(looking, tmp_path):
    flags = [word for name, hertz in TARGETS.items() for word in ("--target", f"{name}={hertz}")]
    lines = cli("replay", saved(looking, tmp_path / "a_raw.fif"), *flags, "--commands").splitlines()
    assert [(each["seq"], each["label"]) for each in map(json.loads, lines)] == list(enumerate(cued(looking), 1))


@pytest.mark.parametrize(
    ("subject", "accuracy", "hit_rate"), [("subject03", 0.9, 0.8), ("subject05", 0.7, 0.5)], ids=["best", "weakest"]
)
def test_real_flicker_with_and_without_calibration(data, subject, accuracy, hit_rate):
    recordings = [read_recording(path) for path in sorted((data / "ssvep" / subject).glob("*_raw.fif"))]
    classes = {"rest": 1, "left": 2, "up": 3, "right": 4}
    settings = settings_from({"targets": TARGETS, "classes": classes, "signal": {"hop": 0.25}})
    model, _ = train(build_dataset(recordings[:1], settings))
    (uncalibrated,) = evaluate_model(untrained_model(settings), recordings, classes, in_order=True)
    for scores in (uncalibrated, *evaluate_model(model, recordings[1:], classes)):
        assert scores.accuracy > accuracy and scores.commands.hit_rate > hit_rate
        assert scores.commands.false_per_minute * scores.rest_seconds / 60 < 1.5  # One command at most.
