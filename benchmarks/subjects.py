"""Simulated models and signals for the speed benchmarks."""

from dataclasses import replace
from functools import cache

from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record_trials
from realtime_spd.simulation.settings import simulated_settings

CLASSES = ("left", "right")


def person(paradigm, channels, rate=250, session=0, **changes):
    settings = simulated_settings({"paradigm": paradigm, "channels": "all", **changes})
    return SimulatedParticipant(channels=channels, rate=rate, session=session, settings=settings), settings


@cache
def model_for(channels, rate=250, decoder="tslda", window=2.0, bank=True, paradigm="imagery", trials=12):
    changes = {"decoder": decoder, "signal": {} if bank else {"bank": []}}
    if window != 2:
        changes |= {"signal": changes["signal"] | {"window": window}, "training": {"end": window + 2}}
    participant, settings = person(paradigm, channels, rate, **changes)
    recording = record_trials(participant, participant.response.usual_labels(), trials)
    return train(build_dataset([recording], settings))[0]


@cache
def next_day(channels, rate=250, trials=8, paradigm="imagery"):
    participant, _ = person(paradigm, channels, rate, session=1)
    return record_trials(participant, participant.response.usual_labels(), trials)


@cache
def endless_flicker(channels, rate=250):
    """A minute of c-VEP without turns, so that every hop is decoded."""
    participant, _ = person("cvep", channels, rate, session=1, selection={"seconds": 60})
    recording = record_trials(participant, ["H"], 1)
    return replace(recording, markers=[each for each in recording.markers if each.text.startswith("light:")])
