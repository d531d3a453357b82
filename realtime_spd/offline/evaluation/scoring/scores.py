"""The scores of an evaluation. docs/accuracy.md defines each."""

from msgspec import Struct

from ....interface.feed import Verdict
from ....interface.operating_point import OperatingPoint


class CommandScores(Struct):
    """The rates are shares of the cues. An early command came too soon for its cue to have caused it."""

    hit_rate: float
    wrong_rate: float
    median_delay: float | None
    false_per_minute: float | None
    bits_per_minute: float
    early_rate: float = 0.0


class TrialRow(Struct):
    """`onset` is in seconds from the file's start. `decoded` is the trial as a whole, and `accuracy` its windows."""

    file: str
    onset: float
    label: str
    decoded: str | None
    accuracy: float
    command: str | None
    delay: float | None


class FileRow(Struct):
    file: str
    trials: int
    accuracy: float
    trial_accuracy: float


class SelectionScores(Struct):
    """With early stopping. `by_round` is the share that would be right if each stopped after 1, 2, ... rounds.

    Only flashes come in rounds. `seconds` is the mean length of a selection, answered or not.
    """

    count: int
    accuracy: float
    unanswered: float
    rounds: float | None
    per_minute: float
    bits_per_minute: float
    by_round: list[float]
    seconds: float


class Scores(Struct):
    """`confusion` has a row for each true class, and a last column for abstentions."""

    decoder: str
    adapt: str
    accuracy: float
    trial_accuracy: float
    balanced_accuracy: float
    kappa: float
    abstention: float
    chance_bound: float
    calibration_error: float | None
    trials: int
    windows: int
    classes: list[str]
    confusion: list[list[int]]
    commands: CommandScores
    timeline: list[tuple[float, float]] = []
    verdict: Verdict | None = None
    threshold: float | None = None
    rest_seconds: float | None = None
    curve: list[OperatingPoint] = []
    auc: float | None = None
    selections: SelectionScores | None = None
    by_file: list[FileRow] = []
    by_trial: list[TrialRow] = []
