"""What happened in and between the trials of one span."""

from dataclasses import dataclass

from ....geometry import Array


@dataclass(frozen=True)
class TrialOutcome:
    """`probabilities` has a row for each scored observation, NaN where the decoder abstained.

    `timeline` holds (seconds after the cue, right or not) for every window from the cue to its end.
    `command` is the class of the first command for the cue, and `delay` its time after the cue.
    """

    label: int
    probabilities: Array
    timeline: Array
    command: int | None = None
    delay: float | None = None
    onset: float = 0.0


@dataclass(frozen=True)
class SpanOutcome:
    trials: list[TrialOutcome]
    false_commands: int
    rest_seconds: float
    seconds: float
    file: str = ""
