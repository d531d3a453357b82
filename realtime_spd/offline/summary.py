"""Results in words, for the terminal and the report alike."""

from collections.abc import Callable, Sequence

from ..data.errors import listing
from .dataset import Dataset, describe_markers
from .metrics import Scores
from .screening import Screened

_ROWS: dict[str, tuple[Callable[[Scores], float | None], str]] = {
    "Accuracy per window": (lambda scores: scores.accuracy, ".3f"),
    "Accuracy per trial": (lambda scores: scores.trial_accuracy, ".3f"),
    "Chance bound (95%)": (lambda scores: scores.chance_bound, ".3f"),
    "Balanced accuracy": (lambda scores: scores.balanced_accuracy, ".3f"),
    "Kappa": (lambda scores: scores.kappa, ".3f"),
    "Abstentions": (lambda scores: scores.abstention, ".1%"),
    "Calibration error": (lambda scores: scores.calibration_error, ".3f"),
    "Command hit rate": (lambda scores: scores.commands.hit_rate, ".2f"),
    "Wrong commands per cue": (lambda scores: scores.commands.wrong_rate, ".2f"),
    "Cue to command (s)": (lambda scores: scores.commands.median_delay, ".2f"),
    "False commands per minute of rest": (lambda scores: scores.commands.false_per_minute, ".1f"),
    "Information transfer (bit/min)": (lambda scores: scores.commands.bits_per_minute, ".1f"),
    "Trials": (lambda scores: scores.trials, "d"),
}


def score_rows(results: Sequence[Scores]) -> dict[str, list[str]]:
    """A row for each measure, with a cell for each result."""
    return {
        name: ["-" if (value := pick(scores)) is None else format(value, style) for scores in results]
        for name, (pick, style) in _ROWS.items()
    }


def left_out_lines(dataset: Dataset, screened: Screened) -> list[str]:
    lines = []
    if channels := dataset.left_out | screened.dropped_channels:
        lines.append(f"Channels left out: {listing((f'{name} ({why})' for name, why in channels.items()), 30)}.")
    if rejected := screened.rejected_windows:
        total = sum(rejected.values()) + len(screened.labels)
        causes = listing(f"{count} for {cause}" for cause, count in rejected.items())
        lines.append(f"Of {total} training windows, left out: {causes}.")
    trials = sum(len(run.trials) for run in dataset.runs)
    if lost := trials - len(set(screened.trials.tolist())):
        lines.append(f"{lost} of {trials} trials had no usable window.")
    if dataset.lost_cues:
        lines.append(f"Cues left out, as they have no EEG for a whole window: {dataset.lost_cues}.")
    if dataset.other_markers:
        lines.append(f"Markers that are not classes: {describe_markers(dataset.other_markers)}.")
    return lines
