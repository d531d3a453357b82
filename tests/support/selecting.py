"""Small simulated models and runs of the two paradigms that select among items."""

from functools import cache

from realtime_spd.engine.registry import settings_from
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record_trials

GRID = ["ABCD", "EFGH", "IJKL"]


def settings_of(paradigm, **selection):
    small = {"grid": list(map(list, GRID)), "limit": 56, "flash": 0.06, "gap": 0.065, "seconds": 3}
    return settings_from({"paradigm": paradigm, "selection": small | selection})


def spelled(paradigm, word, day, skill=0.7, seed=0, pattern_drift=0.0, **selection):
    settings = settings_of(paradigm, **selection)
    person = SimulatedParticipant(seed, rate=128, session=day, settings=settings, pattern_drift=pattern_drift)
    person.response.skill = skill
    return record_trials(person, word, len(word), seed=day)


@cache
def speller(paradigm):
    return train(build_dataset([spelled(paradigm, "BELCH", 0)], settings_of(paradigm)))[0]


@cache
def word(paradigm):
    return spelled(paradigm, "FAKE", 1)
