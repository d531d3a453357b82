"""Whose cues the simulated participant follows."""

import threading
import uuid

import numpy as np
import pytest
from processes import wait_for

from realtime_spd import UserError
from realtime_spd.engine.registry import paradigms
from realtime_spd.io.lsl.outlets import open_marker_outlet
from realtime_spd.simulation.actor import Actor
from realtime_spd.simulation.amplifier import Amplifier, simulate
from realtime_spd.simulation.listener import CueListener
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.player import SimulatedPlayer
from realtime_spd.simulation.schedules import record_trials
from realtime_spd.simulation.settings import simulated_settings

LABELS = ["left", "right"]


class Noting(SimulatedParticipant):
    def __init__(self, **options):
        super().__init__(channels=2, **options)
        self.cues = []

    def cue(self, text, seconds=None):
        self.cues.append(text)
        super().cue(text, seconds)


def own_cues(actor, seconds):
    return [marker.text for marker in actor.generate(250 * seconds)[1]]


@pytest.mark.parametrize(
    ("marker", "meanings", "meant"),
    [
        ("2", {}, "right"),
        ("T1", {}, "left"),
        ("S  2", {}, "right"),
        ("769", {}, "left"),
        ("7", {}, "7"),
        ("2", {"2": "left"}, "left"),
    ],
)
def test_another_program_s_marker_is_obeyed_and_stops_the_own_cues(marker, meanings, meant):
    person = Noting()
    actor = Actor(person, person.response.trials(LABELS), LABELS, meanings)
    assert own_cues(actor, 3)
    actor.hear(marker)
    assert person.cues[-1] == meant and not own_cues(actor, 14)
    assert own_cues(actor, 2) == ["pause"]


def test_an_outside_marker_stream_is_heard_but_no_other_amplifier_s():
    person, stop, name = Noting(), threading.Event(), uuid.uuid4().hex
    neighbour = (Actor(Noting(), iter([("feet", 0.1)] * 900)), Amplifier(person.source, f"{name}-2", stop), tuple)
    other, listener = threading.Thread(target=simulate, args=neighbour), CueListener(name)
    ours = (Actor(person, None, LABELS), Amplifier(person.source, name, stop), listener.heard)
    own = threading.Thread(target=simulate, args=ours)
    outlet = open_marker_outlet("PsychoPy", name)
    try:
        other.start()
        own.start()
        wait_for(lambda: outlet.push_sample(["2"]) or person.cues.count("right") > 30, "the markers to be heard")
    finally:
        stop.set()
        own.join()
        other.join()
        listener.close()
    assert "feet" not in person.cues


def test_a_speller_flashes_for_itself_only_while_no_screen_does():
    actor = Actor(Noting(settings=simulated_settings({"paradigm": "p300"})), None)
    actor.hear("attend:A")
    assert own_cues(actor, 5)[0].startswith("flash:")
    actor.hear("flash:A,B")
    actor.hear("attend:B")
    assert not own_cues(actor, 10)


def test_the_player_does_what_is_intended_and_refuses_what_it_does_not_know():
    player = SimulatedPlayer(actor := Actor(Noting(), None), skill=1)
    player.intend("Left")
    player.set_fault("noise", True)
    assert [fault.kind for fault in player.catch_up()] == ["noise"] and own_cues(actor, 30) == ["left"]
    assert (player.status().intent, player.status().faults) == ("left", ["noise"])
    for mistake in (lambda: player.intend("lfet"), lambda: player.set_fault("fire", True)):
        with pytest.raises(UserError, match=r"The (labels|kinds) are"):
            mistake()


def response_of(paradigm, **options):
    """What attending adds to the EEG: the same person, noise and stimulus, attending and then looking away."""
    settings = simulated_settings({"paradigm": paradigm})
    attending, resting = (SimulatedParticipant(settings=settings, rate=128, drift=0, **options) for _ in range(2))
    label = attending.response.usual_labels()[0]
    attending.look_at(label)
    resting.look_at("rest")
    return np.subtract(*(record_trials(person, [label], 1).samples for person in (attending, resting)))


@pytest.mark.parametrize("paradigm", paradigms())
def test_the_response_moves_on_the_head_from_day_to_day_only_with_pattern_drift(paradigm):
    def pattern(**options):
        sizes = response_of(paradigm, **options).std(axis=0)
        return sizes / np.linalg.norm(sizes)

    first = pattern(pattern_drift=1)
    assert first @ pattern() == pytest.approx(1) and first @ pattern(session=1) > 0.999
    assert all(first @ pattern(session=day, pattern_drift=1) < 0.97 for day in (1, 2, 3))


def attended_flashes(actor, *markers):
    """The flashes among these markers that the person attended to."""
    attended = []
    actor.participant.response.see = lambda is_lit, lit, _: attended.extend(lit * is_lit)
    for marker in markers:
        actor.hear(marker)
    return attended


def test_the_person_looks_where_they_are_told_whoever_gives_the_stimulus():
    actor = Actor(Noting(settings=simulated_settings({"paradigm": "p300"})), None)
    flashes = ["flash:H", "flash:E", "flash:up"]
    assert attended_flashes(actor, "select", "prior:E=0.5", *flashes, "select", *flashes) == ["H", "E"]
    assert attended_flashes(actor, "attend:e", "select", *flashes) == ["E"]
    assert attended_flashes(actor, "look:up", "select", "level start", *flashes, "attend:H", *flashes) == ["up", "up"]
    assert attended_flashes(actor, "look:rest", "select", *flashes) == []
    assert attended_flashes(actor, "look:up", "ready", "attend:H", *flashes, "end", *flashes) == ["H", "up"]
    assert attended_flashes(actor, "look:", "attend:E", *flashes) == ["E"]


def test_the_player_is_steered_among_a_games_own_items_and_leaves_the_flashing_to_the_game():
    player = SimulatedPlayer(actor := Actor(Noting(settings=simulated_settings({"paradigm": "p300"})), None), skill=1)
    game = ["select", "flash:left", "flash:right", "flash:H"]
    assert attended_flashes(actor, *game) == []
    assert player.status().labels == ["H", "left", "right", "rest"]
    player.intend("right")
    player.catch_up()
    assert not own_cues(actor, 3) and attended_flashes(actor, "level start", *game) == ["right"]
    assert not own_cues(actor, 4) and "attend:right" in own_cues(actor, 4)


def test_a_games_own_marker_does_not_cancel_the_held_key():
    player = SimulatedPlayer(actor := Actor(person := Noting(), None), skill=1)
    player.intend("left")
    player.catch_up()
    actor.hear("level start")
    assert "level start" not in person.cues and person.gaze == "left"


def test_steering_does_not_break_into_a_calibration_s_trial():
    def signal(steered):
        actor = Actor(SimulatedParticipant(), None)
        for text in ("fixation", "left"):
            actor.hear(text)
        if steered:
            actor.steer("right")
        return actor.generate(500)[0]

    assert np.array_equal(signal(True), signal(False))
