"""Streaming held-out spans through the pipeline, and noting what it did in and between trials."""

from dataclasses import dataclass

import numpy as np

from ..data.messages import AdaptMode, Command
from ..data.settings import is_rest
from ..geometry import Array
from ..model import Model
from ..pipeline import Pipeline
from ..signal.framing import Framing
from .collection import TrialFinder
from .dataset import Span
from .replay import stream_recording


@dataclass(frozen=True)
class TrialOutcome:
    """`probabilities` has a row for each scored window, NaN where the decoder abstained.

    `timeline` holds (seconds after the cue, right or not) for every window from the cue to its end.
    `command` is the class of the first command during the cue, and `delay` its time after the cue.
    """

    label: int
    probabilities: Array
    timeline: Array
    command: int | None
    delay: float | None


@dataclass(frozen=True)
class Outcome:
    trials: list[TrialOutcome]
    false_commands: int
    rest_seconds: float
    seconds: float


def score_span(model: Model, span: Span, adapt: AdaptMode | None = None) -> Outcome:
    framing = Framing.of(model.settings.signal, model.rate)
    abstention = [np.nan] * len(model.classes)
    stamps: list[float] = []
    rows: list[list[float]] = []
    commands: list[Command] = []
    for decisions, fired in stream_recording(Pipeline(model, adapt), span.recording, span.start, span.stop):
        commands += fired
        for decision in decisions:
            # The span's first window is not the decoder's to miss: its samples belong to the other side.
            if decision.sample >= framing.window:
                stamps.append(decision.time)
                rows.append(list(decision.probabilities.values()) if decision.probabilities else abstention)
    times, probabilities = np.array(stamps), np.array(rows).reshape(-1, len(abstention))
    owners = np.fromiter(map(TrialFinder(span, framing.span), stamps), dtype=int)
    predicted = np.where(np.isnan(probabilities[:, 0]), -1, probabilities.argmax(axis=1))

    outcomes = []
    resting = np.ones(len(times), dtype=bool)
    for index, trial in enumerate(span.trials):
        if not is_rest(model.classes[trial.label]):
            # A window still holds imagery for its own length after the cue's end.
            resting &= (times < trial.onset) | (times >= trial.end + framing.window_seconds)
        during = (times >= trial.onset) & (times < trial.stop)
        timeline = np.column_stack([times[during] - trial.onset, predicted[during] == trial.label])
        first = next((command for command in commands if trial.onset <= command.time < trial.end), None)
        command, delay = (model.classes.index(first.label), first.time - trial.onset) if first else (None, None)
        if (owners == index).any():
            outcomes.append(TrialOutcome(trial.label, probabilities[owners == index], timeline, command, delay))
    false_commands = int(np.isin([command.time for command in commands], times[resting]).sum())
    return Outcome(outcomes, false_commands, resting.sum() * framing.hop_seconds, len(times) * framing.hop_seconds)
