"""Results in words, for the terminal and the report alike."""

from collections.abc import Callable, Iterable, Sequence

from ..eeg.recording import Recording
from ..errors import listing
from ..training.dataset import Dataset
from ..training.screening import Screened
from .scoring.scores import Scores

_ROWS: dict[str, tuple[Callable[[Scores], float | None], str]] = {
    "AUC": (lambda scores: scores.auc, ".3f"),
    "Accuracy per window": (lambda scores: scores.accuracy, ".3f"),
    "Accuracy per trial": (lambda scores: scores.trial_accuracy, ".3f"),
    "Chance bound (95%)": (lambda scores: scores.chance_bound, ".3f"),
    "Balanced accuracy": (lambda scores: scores.balanced_accuracy, ".3f"),
    "Kappa": (lambda scores: scores.kappa, ".3f"),
    "Abstentions": (lambda scores: scores.abstention, ".1%"),
    "Calibration error": (lambda scores: scores.calibration_error, ".3f"),
    "Command threshold": (lambda scores: scores.threshold, ".2f"),
    "Command hit rate": (lambda scores: scores.commands.hit_rate if _has_commands(scores) else None, ".2f"),
    "Wrong commands per cue": (lambda scores: scores.commands.wrong_rate if _has_commands(scores) else None, ".2f"),
    "Cue to command (s)": (lambda scores: scores.commands.median_delay, ".2f"),
    "False commands per minute of rest": (lambda scores: scores.commands.false_per_minute, ".1f"),
    "Rounds per selection": (lambda scores: scores.selections.rounds if scores.selections else None, ".1f"),
    "Selections per minute": (lambda scores: scores.selections.per_minute if scores.selections else None, ".1f"),
    "Information transfer (bit/min)": (
        lambda scores: scores.commands.bits_per_minute if _has_commands(scores) else None,
        ".1f",
    ),
    "Trials": (lambda scores: scores.trials, "d"),
}


def _has_commands(scores: Scores) -> bool:
    return scores.threshold is not None or scores.selections is not None


def score_rows(results: Sequence[Scores]) -> dict[str, list[str]]:
    """A row for each measure that applies, with a cell for each result."""
    rows = {
        name: ["-" if (value := pick(scores)) is None else format(value, style) for scores in results]
        for name, (pick, style) in _ROWS.items()
    }
    curves = [scores.selections.by_round if scores.selections else [] for scores in results]
    for count in (count for count in (1, 2, 3, 5, 8, 10, 15) if count <= min(map(len, curves))):
        rows[f"Selections right after round {count}"] = [f"{curve[count - 1]:.2f}" for curve in curves]
    return {name: cells for name, cells in rows.items() if set(cells) != {"-"}}


def file_rows(results: Sequence[Scores]) -> dict[str, list[str]]:
    """Each file's accuracy, with a cell for each result. Nothing if there is only one file."""
    accuracies = [{row.file: f"{row.accuracy:.3f}" for row in scores.by_file} for scores in results]
    return {file: [each.get(file, "-") for each in accuracies] for file in accuracies[0] if len(accuracies[0]) > 1}


def mixed_participants(recordings: Iterable[Recording]) -> str | None:
    names = sorted({each.participant for each in recordings if each.participant})
    if len(names) < 2:
        return None
    return (
        f"These files come from different participants ({listing(names)}), so the result is no one person's. "
        "To learn from other people, use `pool`, which holds out whole people."
    )


def left_out_lines(dataset: Dataset, screened: Screened, pooled: bool = False) -> list[str]:
    lines = []
    if not pooled and (mixed := mixed_participants(run.recording for run in dataset.runs)):
        lines.append(mixed)
    if channels := dataset.left_out | screened.dropped_channels:
        lines.append(f"Channels left out: {listing((f'{name} ({why})' for name, why in channels.items()), 30)}.")
    if rejected := screened.rejected_windows:
        total = sum(rejected.values()) + len(screened.examples.labels)
        causes = listing(f"{count} for {cause}" for cause, count in rejected.items())
        lines.append(f"Of {total} training windows, left out: {causes}.")
    trials = sum(len(run.trials) for run in dataset.runs)
    if lost := trials - len(set(screened.examples.trials.tolist())):
        lines.append(f"{lost} of {trials} trials had no usable window.")
    return lines + dataset.notes
