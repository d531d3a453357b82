"""Stimulus timing, which P300 and c-VEP share, under the faults of real screens, links and marker streams."""

from dataclasses import replace

import numpy as np
import pytest
import timing_faults as faults
from selecting import settings_of, spelled, speller, word
from signals import commands, said
from spellers import speller_words

from realtime_spd import Chunk
from realtime_spd.engine.pipeline import LivePipeline
from realtime_spd.engine.registry import settings_from, with_overrides
from realtime_spd.offline.evaluation.cross_validation import evaluate
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.paradigms.p300.epochs import RULES
from realtime_spd.paradigms.selection.lag import LagBelief
from realtime_spd.paradigms.selection.log import StimulusLog
from realtime_spd.signal.clock import EvenClock
from realtime_spd.signal.eeg.stream import Marker
from realtime_spd.signal.framing import Framing

both = pytest.mark.parametrize("paradigm", ["p300", "cvep"])
LAG = {"p300": 0.11, "cvep": 0.05}


def text_of(model, recording):
    return "".join(each.label for each in commands(model, recording))


def run_live(pipeline, recording, delay=0.0):
    """Give each marker so much later than its sample. Returns the commands' labels and every notice."""
    waiting, labels, notices = list(recording.markers), "", set()
    for start in range(0, len(recording.times), 16):
        chunk = Chunk(recording.samples[start : start + 16], recording.times[start : start + 16])
        while waiting and waiting[0].time + delay <= chunk.times[-1]:
            pipeline.mark(waiting[0].text, waiting.pop(0).time)
        labels += "".join(step.command.label for step in pipeline.steps(chunk) if step.command)
        notices.add(said(pipeline))
    return labels, " ".join(notices)


@both
@pytest.mark.parametrize("sign", [1, -1])
def test_another_lag_is_followed_and_reported(paradigm, sign):
    pipeline, lag = LivePipeline(speller(paradigm)), sign * LAG[paradigm]
    labels, notices = run_live(pipeline, faults.lagged(word(paradigm), lag))
    assert labels == "FAKE" and ("later than" if sign > 0 else "sooner than") in notices
    assert pipeline.adaptation().lag_ms == pytest.approx(1000 * lag, rel=0.25)
    assert LivePipeline(pipeline.adapted_model()).adaptation().lag_ms == pipeline.adaptation().lag_ms


@both
def test_a_decoder_that_believes_in_one_fixed_lag_fails_there(paradigm, monkeypatch):
    model = speller(paradigm)
    monkeypatch.setattr(LagBelief, "prior", lambda lag, *_: np.eye(2 * lag.reach + 1)[[lag.reach]])
    assert text_of(model, word(paradigm)) == "FAKE"
    # The classes are frozen, since a response that learns takes up some of a lag by itself.
    answers = faults.answers(model, faults.lagged(word(paradigm), LAG[paradigm]), mode="recenter")
    assert sum(each.right for each in answers) <= 1


def test_a_drifting_clock_is_followed_beyond_the_reach_of_one_selection_and_forgotten_at_a_restart():
    pipeline, recording = LivePipeline(speller("cvep")), spelled("cvep", "ABCDEFGHIJ", 1)
    steps = [
        faults.lagged(replace(recording, markers=own), 0.02 * n) for n, own in enumerate(faults.selections(recording))
    ]
    assert (
        run_live(pipeline, replace(recording, markers=[m for each in steps for m in each.markers]))[0] == "ABCDEFGHIJ"
    )
    assert pipeline.adaptation().lag_ms == pytest.approx(180, abs=10) and not pipeline.adapted_model().learned
    pipeline.restart()
    assert pipeline.adaptation().lag_ms == 0


@both
@pytest.mark.parametrize("fault", [faults.in_bursts, lambda run: faults.losing(run, 0.02)], ids=["bursts", "lost"])
def test_bursts_and_lost_markers_cost_nothing(paradigm, fault):
    assert text_of(speller(paradigm), fault(word(paradigm))) == "FAKE"


def even_times(stamps, hop=10):
    clock = EvenClock(Framing(200, 200, hop), memory=3)
    return np.concatenate([clock.push(each) for each in stamps.reshape(-1, hop)])


def test_samples_stamped_on_arrival_get_even_times():
    times = np.arange(4000) / 200 * 1.0007
    late = even_times(faults.in_bursts(replace(word("cvep"), times=times)).times) - times
    assert np.abs(late[600:]).max() < 0.015  # As stamped, they are up to 0.22 s late.


def test_right_timestamps_pass_unchanged_even_where_samples_were_lost():
    times = np.delete(np.arange(4040) / 200, [*range(1003, 1023), *range(2500, 2520)])
    np.testing.assert_allclose(even_times(times), times, atol=1e-9)


def test_a_marker_on_each_lit_frame_counts_once():
    clean, repeated = (commands(speller("p300"), each) for each in (word("p300"), faults.on_each_frame(word("p300"))))
    assert clean and repeated == clean


def test_a_selection_ends_when_its_flashes_stop_short_of_the_limit():
    never_sure = with_overrides(speller("p300"), {"selection": {"limit": 500, "confidence": 1 - 1e-16}})
    recording = spelled("p300", ["F", "A", "rest"], 1, limit=21)
    assert text_of(never_sure, recording)[:2] == "FA"


@both
def test_evidence_from_before_a_break_in_the_markers_is_dropped(paradigm):
    """The second selection gets only its start, and the third loses the marker that begins it."""
    first, second, third, fourth = faults.selections(word(paradigm))
    broken = replace(word(paradigm), markers=[*first, *second[:3], *third[1:], *fourth])
    labels = text_of(speller(paradigm), broken)
    assert (labels[0], set(labels[1:-1]), labels[-1]) == ("F", {"K"}, "E")


@both
def test_markers_from_the_future_block_nothing_and_are_named(paradigm, monkeypatch):
    monkeypatch.setattr("realtime_spd.limits.WAITING_MARKERS", 300)
    pipeline, recording = LivePipeline(speller(paradigm)), word(paradigm)
    pipeline.push(Chunk(recording.samples[:64], recording.times[:64] - 0.5))
    for _ in range(2):
        for marker in recording.markers:
            pipeline.mark(marker.text, marker.time + 3600)
    labels, notices = run_live(pipeline, recording)
    assert labels == "FAKE" and "another clock" in notices


@both
def test_a_command_that_rests_on_late_markers_is_held_back_with_a_notice(paradigm):
    labels, notices = run_live(LivePipeline(speller(paradigm)), word(paradigm), delay=8)
    assert not labels and "seconds late" in notices
    assert run_live(LivePipeline(speller(paradigm)), word(paradigm), delay=0.5)[0] == "FAKE"


def test_a_selection_without_its_stimulus_markers_gets_a_notice():
    silent = replace(word("cvep"), markers=[Marker(1.0, "select")])
    assert "no light: markers" in run_live(LivePipeline(speller("cvep")), silent)[1]


@pytest.mark.parametrize(
    ("markers", "attended"),
    [
        ([(1, "attend:L"), (1.01, "select")], "L"),
        ([(1, "select"), (1.5, "attend:L")], "L"),
        ([(1, "select"), (1, "attend:L")], "L"),
        ([(1, "ATTEND: l")], "L"),
        ([(1, "attend:m")], "m"),
        ([(1, "attend:L"), (1.2, "flash:K"), (1.5, "select")], None),
        ([(1, "attend:L"), (1.2, "void"), (1.5, "select")], None),
        ([(-20, "attend:L"), (1.5, "select")], None),
    ],
)
def test_a_selection_keeps_its_truth(markers, attended):
    log = StimulusLog(RULES, {})
    for time, text in [*markers, (2, "flash:L,M,m")]:
        log.mark(Marker(time, text))
    while log.next_time < 2:
        log.pop()
    assert log.pop().selection.attended == attended


@both
def test_runs_from_screens_with_different_lags_train_one_model(paradigm):
    runs = [spelled(paradigm, "BELCH", 0), spelled(paradigm, "JIG", 2)]
    mixed = [faults.lagged(runs[0], LAG[paradigm]), runs[1]]
    pipeline = LivePipeline(train(build_dataset(mixed, settings_of(paradigm)))[0])
    assert run_live(pipeline, word(paradigm))[0] == "FAKE"
    assert abs(pipeline.adaptation().lag_ms) < 300 * LAG[paradigm]  # The last run sets the zero, not the longer one.


def test_the_verdict_names_an_unsteady_lag():
    steady = spelled("cvep", "BELCH", 0)
    verdicts = [
        evaluate(build_dataset([run], settings_of("cvep")), jobs=1)[0].verdict.text
        for run in (steady, faults.lagged(steady, 0, jitter=0.03))
    ]
    assert ["Timing limits" in text for text in verdicts] == [False, True]


def test_a_real_speller_under_every_fault_at_once(data):
    calibration, water = speller_words(data / "speller/s8.mat")
    model = train(build_dataset([calibration], settings_from({"paradigm": "p300"})))[0]
    troubled = faults.on_each_frame(faults.losing(faults.drifting(faults.lagged(water, 0.08), 0.0007), 1 / 180))
    assert text_of(model, faults.in_bursts(troubled)) == "WATER"


@both
@pytest.mark.parametrize("restarts", [False, True])
def test_decoding_goes_on_when_the_clock_starts_again(paradigm, restarts):
    pipeline, recording = LivePipeline(speller(paradigm)), word(paradigm)
    assert run_live(pipeline, replace(faults.lagged(recording, -500), times=recording.times + 500))[0] == "FAKE"
    if restarts:
        pipeline.restart()
    assert run_live(pipeline, recording)[0] == "FAKE"


@both
def test_a_hole_in_one_selection_s_markers_gives_no_second_command(paradigm):
    long = {"limit": 112, "seconds": 7}
    recording, model = spelled(paradigm, "FA", 1, **long), with_overrides(speller(paradigm), {"selection": long})
    hole = commands(model, recording)[0].time + np.array([0.1, 3])
    kept = [each for each in recording.markers if not hole[0] < each.time < hole[1]]
    assert text_of(model, replace(recording, markers=kept)) == "FA"


def test_a_select_that_arrives_after_its_first_lights_gives_one_command():
    arrivals = sorted(word("cvep").markers, key=lambda each: each.time + 1.3 * faults.begins(each))
    late = [Marker(each.time + 1 - 1e-3, each.text) if faults.begins(each) else each for each in arrivals]
    pipeline, recording, labels = LivePipeline(speller("cvep")), word("cvep"), ""
    for start in range(0, len(recording.times), 16):
        while late and late[0].time + 0.3 * faults.begins(late[0]) <= recording.times[start]:
            pipeline.mark(late[0].text, late.pop(0).time)
        pipeline.push(Chunk(recording.samples[start : start + 16], recording.times[start : start + 16]))
        labels += "".join(each.label for each in pipeline.commands)
    assert labels == "FAKE"
