"""Results in words, for the terminal and the report alike."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from ...engine.model import Model
from ...engine.registry import paradigm_of
from ...errors import listing
from ...signal.eeg.recording import Recording
from ..training.dataset import Dataset
from ..training.screening import Screened
from .scoring.scores import Scores

_Rows = dict[str, tuple[Callable[[Scores], float | None], str]]

_WINDOW_ROWS: _Rows = {
    "Accuracy per window": (lambda scores: scores.accuracy, ".3f"),
    "Accuracy per trial": (lambda scores: scores.trial_accuracy, ".3f"),
    "Chance bound (95%)": (lambda scores: scores.chance_bound, ".3f"),
    "Balanced accuracy": (lambda scores: scores.balanced_accuracy, ".3f"),
    "Kappa": (lambda scores: scores.kappa, ".3f"),
    "Abstentions": (lambda scores: scores.abstention, ".1%"),
    "Calibration error": (lambda scores: scores.calibration_error, ".3f"),
    "Command threshold": (lambda scores: scores.threshold, ".2f"),
    "Command hit rate": (lambda scores: scores.commands.hit_rate, ".2f"),
    "Wrong commands per cue": (lambda scores: scores.commands.wrong_rate, ".2f"),
    "Early commands per cue": (lambda scores: scores.commands.early_rate, ".2f"),
    "Cue to command (s)": (lambda scores: scores.commands.median_delay, ".2f"),
    "False commands per minute of rest": (lambda scores: scores.commands.false_per_minute, ".1f"),
    "Information transfer (bit/min)": (lambda scores: scores.commands.bits_per_minute, ".1f"),
    "Trials": (lambda scores: scores.trials, "d"),
}
_SHARED_ROWS = ("Chance bound (95%)", "Balanced accuracy", "Kappa", "Abstentions", "Calibration error")
_SELECTION_ROWS: _Rows = {
    "Selections": (lambda scores: scores.trials, "d"),
    "Selections right": (lambda scores: scores.commands.hit_rate, ".3f"),
    "Selections wrong": (lambda scores: scores.commands.wrong_rate, ".3f"),
    "Selections with no command": (lambda scores: scores.selections.unanswered if scores.selections else None, ".3f"),
    "Median time to a right command (s)": _WINDOW_ROWS["Cue to command (s)"],
    "Rounds per selection": (lambda scores: scores.selections.rounds if scores.selections else None, ".1f"),
    "False commands per minute of rest": _WINDOW_ROWS["False commands per minute of rest"],
    "Selections per minute": (lambda scores: scores.selections.per_minute if scores.selections else None, ".1f"),
    "Information transfer (bit/min)": _WINDOW_ROWS["Information transfer (bit/min)"],
}


def has_classes(scores: Scores) -> bool:
    """False if only whole selections are scored, and no window or flash is classified by itself."""
    return scores.selections is None or scores.auc is not None


def has_named_decoder(model: Model) -> bool:
    """False if the setting `decoder` says nothing, as the paradigm has only one, or brings its own."""
    return len(paradigm_of(model.settings).decoders) > 1 and type(model.decoder).__module__.startswith("realtime_spd.")


def variant_name(scores: Scores) -> str:
    return f"{scores.decoder}, {scores.adapt}" if has_classes(scores) else scores.adapt


def _event_rows(scores: Scores) -> _Rows:
    one, many = ("flash", "Flashes") if scores.selections else ("event", "Events")
    answered = not scores.selections and any(row.command for row in scores.by_trial)
    shared = (*_SHARED_ROWS, *("Command hit rate", "Wrong commands per cue") * answered)
    return {
        "AUC": (lambda scores: scores.auc, ".3f"),
        f"Accuracy per {one}": _WINDOW_ROWS["Accuracy per window"],
        **{name: _WINDOW_ROWS[name] for name in shared},
        many: (lambda scores: scores.windows, "d"),
    }


def score_rows(results: Sequence[Scores]) -> dict[str, list[str]]:
    """A row for each measure that applies, with a cell for each result."""
    first = results[0]
    measures = _WINDOW_ROWS if first.timeline else _event_rows(first) if has_classes(first) else {}
    rows = {
        name: ["-" if (value := pick(scores)) is None else format(value, style) for scores in results]
        for name, (pick, style) in (measures | (_SELECTION_ROWS if first.selections else {})).items()
    }
    curves = [scores.selections.by_round if scores.selections else [] for scores in results]
    for count in (count for count in (1, 2, 3, 5, 8, 10, 15) if count <= min(map(len, curves))):
        rows[f"Selections right after round {count}"] = [f"{curve[count - 1]:.2f}" for curve in curves]
    return {name: cells for name, cells in rows.items() if set(cells) != {"-"}}


def file_rows(results: Sequence[Scores]) -> dict[str, list[str]]:
    """Each file's share of selections, or else of windows, that were right. Nothing if there is only one file."""
    accuracies = [
        {row.file: f"{row.trial_accuracy if scores.selections else row.accuracy:.3f}" for row in scores.by_file}
        for scores in results
    ]
    return {file: [each.get(file, "-") for each in accuracies] for file in accuracies[0] if len(accuracies[0]) > 1}


def describe_trials(dataset: Dataset) -> str:
    """Such as "15 trials of left, 15 trials of right", or "5 selections"."""
    trials = [(run, trial) for run in dataset.runs for trial in run.trials]
    if selections := len({(run, trial.group) for run, trial in trials if trial.group is not None}):
        return f"{selections} selections" + f" of {len(trials)} flashes in all" * (len(trials) > selections)
    counts = Counter(dataset.classes[trial.label] for _, trial in trials)
    return ", ".join(f"{count} trials of {name}" for name, count in counts.items())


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
