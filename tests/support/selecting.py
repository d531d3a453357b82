"""Small simulated models and runs of the two paradigms that select among items."""

from functools import cache

import numpy as np
from scipy.io import loadmat
from sharing import shared_model

from realtime_spd.engine.registry import settings_from
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.signal.eeg.recording import Recording
from realtime_spd.signal.eeg.stream import Channel, Marker, Source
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


@shared_model
def speller(paradigm):
    return train(build_dataset([spelled(paradigm, "BELCH", 0)], settings_of(paradigm)))[0]


@cache
def word(paradigm):
    return spelled(paradigm, "FAKE", 1)


def seven_items(path):
    """A real menu at which half of the selections are idle. Those are cued as rest."""
    stored, items = loadmat(path, simplify_cells=True), ["On", "Left", "Right", "Up", "Down", "Close", "Open"]
    seconds, markers = stored["Signal"].shape[1] / 256, []
    for number, (codes, item) in enumerate(zip(stored["StimulusCode"], stored["TargetChar"], strict=True)):
        markers.append(Marker(number * seconds + 0.5, f"attend:{item if item in items else 'rest'}"))
        onsets = np.flatnonzero((codes > 0) & (np.r_[0, codes[:-1]] == 0))
        markers += [Marker(number * seconds + at / 256, f"flash:{items[codes[at] - 1]}") for at in onsets]
    samples = np.vstack([*stored["Signal"], stored["Signal"][-1][:-1025:-1]])
    source = Source(path.stem, 256.0, tuple(map(Channel, ["Fz", "Cz", "P3", "Pz", "P4", "PO7", "PO8", "Oz"])))
    return Recording(source, samples, np.arange(len(samples)) / 256, markers)
