"""The session as a function of its events, with no service around it."""

import msgspec
import numpy as np
from signals import rows

from realtime_spd.engine.session import Adapting, ClockOffset, Connected, Interrupted, Marked, Paused, Reset, Session
from realtime_spd.signal.eeg.stream import Marker


def started(model, run):
    session = Session()
    session.load(model)
    session.apply(Connected(run.source))
    return session


def push(session, run, start, stop):
    return session.push(run.samples[rows(start, stop)], run.times[rows(start, stop)])[0]


def test_samples_count_on_while_nothing_decodes(model, run):
    session = Session()
    session.apply(Connected(run.source))
    assert push(session, run, 0, 2) == []
    session.load(model)
    assert push(session, run, 2, 5)[0].sample == 512
    session.apply(Paused(True))
    assert push(session, run, 5, 6) == []
    session.apply(Paused(False))
    assert push(session, run, 6, 7)[0].sample == 1512 and session.samples == 1750


def test_no_window_spans_an_interruption_and_times_are_the_service_s(model, run):
    session = started(model, run)
    assert push(session, run, 0, 3)[-1].state == "ok"
    session.apply(Interrupted())
    session.apply(ClockOffset(100.0))
    decisions = push(session, run, 3, 4.9)
    assert {each.state for each in decisions} == {"warming_up"} and 103 < decisions[0].time < 103.1


def test_a_source_that_does_not_fit_is_named_until_one_does(model, run):
    session = started(model, run)
    session.apply(Connected(msgspec.structs.replace(run.source, rate=500.0)))
    assert "500 Hz" in session.mismatch and push(session, run, 0, 3) == []
    session.apply(Connected(run.source))
    assert session.mismatch is None and push(session, run, 3, 6)


def test_marks_teach_under_supervised_until_a_reset(model, run):
    session = started(model, run)
    session.apply(Adapting("supervised"))
    session.apply(Marked(Marker(2.5, "left")))
    push(session, run, 0, 8)
    assert session.pipeline.adaptation().trials_learned == 1
    session.apply(Reset())
    assert np.array_equal(session.pipeline.adapted_model().patterns, model.patterns)
