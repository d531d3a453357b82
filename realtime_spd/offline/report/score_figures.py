"""Figures of held-out scores."""

import numpy as np
from matplotlib.figure import Figure

from ...interface.operating_point import point_within
from ..evaluation.summary import variant_name
from .subject import Subject, panel


def confusion(subject: Subject) -> Figure:
    figure, axes = panel()
    counts, classes = np.array(subject.scores.confusion), subject.scores.classes
    shares = counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    axes.pcolormesh(np.arange(counts.shape[1]), np.arange(len(counts)), shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        axes.text(column, row, f"{share:.0%}", ha="center", va="center", color="white" if share > 0.55 else "black")
    axes.set_xticks(range(counts.shape[1]), [*classes, "no decision"])
    axes.set_yticks(range(len(counts)), classes)
    axes.set(xlabel="Decoded", ylabel="Cued")
    axes.invert_yaxis()
    return figure


def timeline(subject: Subject) -> Figure | None:
    if not subject.scores.timeline:
        return None
    figure, axes = panel()
    settings, scores = subject.model.settings, subject.scores
    axes.axvspan(
        settings.training.start + settings.signal.window, settings.training.end, color="0.92", label="scored windows"
    )
    axes.axhline(1 / len(scores.classes), color="0.4", linestyle=":", label="chance")
    axes.plot(*zip(*scores.timeline, strict=True), marker="o", markersize=3)
    axes.set(xlabel="End of the window, seconds after the cue", ylabel="Accuracy", ylim=(0, 1.02))
    axes.legend(loc="lower right", framealpha=1)
    return figure


def control(subject: Subject) -> Figure | None:
    if not (curve := subject.scores.curve):
        return None
    figure, axes = panel()
    budget = subject.model.settings.commands.false_per_minute
    chosen = point_within(curve, budget)
    axes.plot([each.false_per_minute for each in curve], [each.hit_rate for each in curve], marker="o", markersize=3)
    axes.axvline(budget, color="0.4", linestyle=":", label="budget")
    axes.plot(chosen.false_per_minute, chosen.hit_rate, "D", label=f"threshold {chosen.threshold:.2f}")
    axes.set(xlabel="False commands a minute of rest", ylabel="Hit rate", ylim=(0, 1.02))
    axes.legend(loc="lower right", framealpha=1)
    return figure


def rounds(subject: Subject) -> Figure | None:
    if (selections := subject.scores.selections) is None or not selections.by_round:
        return None
    figure, axes = panel()
    axes.plot(range(1, len(selections.by_round) + 1), selections.by_round, marker="o", markersize=3)
    axes.plot(selections.rounds or 0, selections.accuracy, "D", label="stopping when sure")
    axes.set(xlabel="Rounds", ylabel="Selections that are right", ylim=(0, 1.04))
    axes.legend(loc="lower right", framealpha=1)
    return figure


def selection_times(subject: Subject) -> Figure | None:
    longest = max((row.delay or 0 for scores in subject.results for row in scores.by_trial), default=0)
    if subject.scores.selections is None or not longest:
        return None
    figure, axes = panel()
    for index, scores in enumerate(subject.results):
        rows, variant = scores.by_trial, f"{variant_name(scores)}: " * (len(subject.results) > 1)
        for name, right, style in ("right", True, "-"), ("wrong", False, ":"):
            delays = sorted(row.delay for row in rows if row.delay is not None and (row.command == row.label) == right)
            shares = np.r_[np.arange(len(delays) + 1), len(delays)] / len(rows)
            axes.step([0, *delays, 1.1 * longest], shares, f"C{index}{style}", where="post", label=variant + name)
    axes.set(xlabel="Seconds from the selection's start", ylabel="Selections ended", ylim=(-0.02, 1.04))
    axes.legend(loc="center right", framealpha=1)
    return figure
