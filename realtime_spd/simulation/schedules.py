"""Whole simulated recordings, from a schedule of cues."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..engine.response import Schedule
from ..signal.eeg.recording import Recording
from ..signal.eeg.stream import Marker
from ..signal.eeg.trials import FREE_REST
from .participant import SimulatedParticipant

_TRIALS_BETWEEN_RESTS = 10


def first_trials(schedule: Schedule, trials: int, free_rest: float = 0.0) -> Iterator[tuple[str, float]]:
    """Up to the pause after so many trials, with `free_rest` seconds of it after every tenth."""
    pauses = 0
    for text, seconds in schedule:
        yield text, seconds
        if text == "pause":
            if free_rest and pauses and pauses % _TRIALS_BETWEEN_RESTS == 0:
                yield from ((FREE_REST, free_rest), (text, seconds))
            if (pauses := pauses + 1) > trials:
                return


def record(participant: SimulatedParticipant, schedule: Iterable[tuple[str, float]]) -> Recording:
    rate = participant.source.rate
    blocks, markers, samples = [], [], 0
    for text, seconds in schedule:
        participant.cue(text)
        size = round(seconds * rate)
        markers.append(Marker(samples / rate, text, size / rate))
        blocks.append(participant.generate(size))
        samples += size
    return Recording(participant.source, np.concatenate(blocks), np.arange(samples) / rate, markers)


def record_trials(
    participant: SimulatedParticipant, classes: Sequence[str], trials: int, seed: int = 0, free_rest: float = 0.0
) -> Recording:
    return record(participant, first_trials(participant.response.trials(classes, seed), trials, free_rest))
