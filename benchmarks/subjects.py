"""Simulated models and signals for the speed benchmarks."""

from functools import cache

from realtime_spd.data.settings import Settings, override
from realtime_spd.offline.dataset import build_dataset
from realtime_spd.offline.training import train
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record, record_trials

CLASSES = ("left", "right")


@cache
def model_for(channels, rate=250, decoder="tslda", window=2.0):
    changes = {"channels": "all", "decoder": decoder, "signal": {"window": window}}
    participant = SimulatedParticipant(channels=channels, rate=rate)
    schedule = [(text, seconds) for name in CLASSES * 6 for text, seconds in (("pause", 2.5), (name, window + 2))]
    settings = override(Settings(), changes | {"training": {"end": window + 2}})
    return train(build_dataset([record(participant, schedule)], settings))[0]


@cache
def next_day(channels, rate=250, trials=8):
    return record_trials(SimulatedParticipant(channels=channels, rate=rate, session=1), CLASSES, trials)
