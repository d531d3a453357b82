"""What lost packets cost a live board. BrainFlow's side is a fake, in simulated time."""

import time

import numpy as np
import pytest
from selecting import settings_of

from realtime_spd.engine.portable import fitted_to, untrained_model
from realtime_spd.engine.registry import settings_from
from realtime_spd.engine.session import Connected, Marked, Session
from realtime_spd.io.boards import live
from realtime_spd.io.boards.connection import Connection
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.signal.eeg.channels import names_of, with_names
from realtime_spd.signal.eeg.stream import Marker
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record_trials

RATE, BURST = 200, 50


class Ganglion(Connection):
    """Two samples in a packet, stamped as they arrive. `now` is the time of the last burst."""

    def __init__(self, samples, loss, counts=True):
        super().__init__("ganglion", [])
        numbers, self.now = np.arange(len(samples)), 0.0
        data = np.zeros((self.board.rows, len(samples)))
        data[0], data[1:5] = numbers // 2 % 100 * counts, samples.T
        data[self.board.time_row] = 1.7e9 + (numbers // 2 * 2 + 1) / RATE
        kept = np.random.default_rng(0).random(len(samples))[numbers // 2] >= loss
        self.bursts = [data[:, at : at + BURST][:, kept[at : at + BURST]] for at in range(0, len(samples), BURST)][::-1]

    def open(self):
        return RATE

    def read(self):
        if not self.bursts:
            time.sleep(0.05)  # Otherwise the reading thread would spin while its samples are decoded.
            return np.empty(0)
        self.now = (burst := self.bursts.pop())[self.board.time_row, -1] - 1.7e9
        return burst


def commands_of(model, run, monkeypatch, **faults):
    ganglion = Ganglion(run.samples, **faults)
    monkeypatch.setattr(live, "clock", lambda: ganglion.now)
    monkeypatch.setattr(live, "_POLL_SECONDS", 0)
    monkeypatch.setattr("realtime_spd.io.lsl.local.BUFFER_SECONDS", 1000)
    board, session, markers, commands = live.LiveBoard(ganglion), Session(), run.markers[::-1], []
    source = with_names(board.source, names_of(run.source))
    session.load(fitted_to(model, source))
    session.apply(Connected(source))
    while len((pulled := board.pull(1, 0.01))[1]) or ganglion.bursts:
        while markers and len(pulled[1]) and markers[-1].time <= pulled[1][-1]:
            session.apply(Marked(Marker(markers[-1].time, markers.pop().text)))
        commands += session.push(*pulled)[1] if len(pulled[1]) else []
    board.close()
    return commands


def hit_rate(commands, run, prefix):
    cues = [each for each in run.markers if each.text.startswith(prefix)]
    ends = [*(each.time for each in cues[1:]), np.inf]
    firsts = [
        next((c.label for c in commands if cue.time < c.time < end), "?") for cue, end in zip(cues, ends, strict=True)
    ]
    return np.mean([cue.text.endswith(first) for cue, first in zip(cues, firsts, strict=True)])


@pytest.mark.parametrize("paradigm", ["ssvep", "cvep"])
def test_three_percent_of_lost_packets_cost_at_most_a_tenth_of_the_hits(paradigm, monkeypatch):
    targets = {"target a": 13, "target b": 17, "target c": 21}
    settings = (
        settings_of("cvep", seconds=2)
        if paradigm == "cvep"
        else settings_from({"targets": targets, "signal": {"hop": 0.25}})
    )

    def recorded(labels, trials, day):
        person = SimulatedParticipant(channels=4, rate=RATE, session=day, settings=settings)
        person.response.skill = 0.7
        return record_trials(person, labels, trials, seed=day)

    if paradigm == "cvep":
        model, run, prefix = (
            train(build_dataset([recorded("BELCH", 5, 0)], settings))[0],
            recorded("FAKE", 10, 1),
            "att",
        )
    else:
        model, run, prefix = untrained_model(settings), recorded(list(targets), 10, 1), "target"
    assert hit_rate(commands_of(model, run, monkeypatch, loss=0.03), run, prefix) >= 0.9
    if paradigm == "ssvep":  # It is the counter that saves it.
        assert hit_rate(commands_of(model, run, monkeypatch, loss=0.03, counts=False), run, prefix) < 0.5
