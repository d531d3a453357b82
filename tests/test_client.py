"""The Python client and `listen`."""

import sys

from processes import wait_for
from scripted import Cable, ScriptedService

from realtime_spd import Client
from realtime_spd.cli.clients import listen


def test_the_client_comes_back_from_a_dead_link_and_keeps_scores():
    with ScriptedService() as service, Cable(service.pub) as cable, Client(cable.address, service.control) as client:
        wait_for(lambda: client.alive, "the service")
        cable.cut()
        service.set(participant="p2")
        wait_for(lambda: not client.alive, "the loss to show")
        assert wait_for(client.status, "the link to be replaced").participant == "p2"
        service.score(1, True, 1, 1, 1)
        service.score(2, False, 1, 1, 2)
        service.command("left")
        wait_for(client.commands, "the command")
        assert [(score.trial, score.label, score.hit) for score in client.scores()] == [
            (1, "left", True),
            (2, "left", False),
        ]
        assert client.scores() == []


def test_the_axis_is_zero_unless_a_fresh_decision_has_one():
    with ScriptedService() as service, Client(service.pub, service.control) as client:
        service.decide({"left": 0.9, "right": 0.1}, axis=-0.5)
        assert wait_for(client.axis, "the axis") == -0.5
        service.decide(state="bad_signal")
        wait_for(lambda: client.axis() == 0, "the axis to let go")


def test_listen_shows_a_spellers_decision_and_a_score_in_a_line_each(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    with ScriptedService() as service:
        service.decide(dict.fromkeys("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", 0.005) | {"Q": 0.6, "7": 0.23})
        listen(service.pub, topic=["decision"], count=1)
        totals = {"block": 2, "block_trials": 5, "block_hits": 4, "block_done": False}
        service.repeat("score", {"trial": 9, "total": 20, "class": "feet", "hit": True, "accuracy": 0.75} | totals)
        listen(service.pub, topic=["score"], count=1)
    decision, score = capsys.readouterr().out.splitlines()
    assert len(decision) <= 100 and "Q ######.... 0.60  7 ##........ 0.23" in decision and "(+33)" in decision
    assert score.endswith("feet: hit, 75% right; block 2: 4 of 5")
