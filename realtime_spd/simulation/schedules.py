"""Cue schedules for the simulated participant, and whole simulated recordings."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from ..data.recording import Recording
from ..data.stream import Marker
from .participant import SimulatedParticipant

Schedule = Iterable[tuple[str, float]]


def endless_trials(classes: Sequence[str], seed: int = 0) -> Iterator[tuple[str, float]]:
    """(marker, seconds) for ever: a pause, then a cue, in a balanced random order."""
    rng = np.random.default_rng(seed)
    while True:
        for index in rng.permutation(2 * len(classes)):
            yield "pause", 2.5
            yield classes[index % len(classes)], 4.0


def record(participant: SimulatedParticipant, schedule: Schedule) -> Recording:
    rate = participant.source.rate
    blocks, markers, samples = [], [], 0
    for text, seconds in schedule:
        participant.cue(text)
        size = round(seconds * rate)
        markers.append(Marker(samples / rate, text, size / rate))
        blocks.append(participant.generate(size))
        samples += size
    return Recording(participant.source, np.concatenate(blocks), np.arange(samples) / rate, markers)


def record_trials(participant: SimulatedParticipant, classes: Sequence[str], trials: int, seed: int = 0) -> Recording:
    return record(participant, islice(endless_trials(classes, seed), 2 * trials + 1))
