"""Figures of how the model changed while it was used."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..evaluation.scoring.scores import Scores
from ..evaluation.streaming import Moment
from .subject import panels

_RUNNING_TRIALS = 10
_STILL = 1e-6


def course(moments: Sequence[Moment]) -> Figure | None:
    """A panel for each thing that moved."""
    statuses = [moment.status for moment in moments]
    wanted: list[tuple[object, Callable[[Axes], None]]] = [
        (
            any(max([s.reference_shift, *s.centroid_shifts.values()]) > _STILL for s in statuses),
            lambda axes: _shifts(axes, moments),
        ),
        (any(each.score is not None for each in statuses), lambda axes: _scores(axes, moments)),
        (any(each.lag_ms for each in statuses), lambda axes: _lag(axes, moments)),
    ]
    if not (drawings := [draw for shown, draw in wanted if shown]):
        return None
    figure, all_axes = panels(len(drawings), columns=2)
    for draw, axes in zip(drawings, all_axes, strict=True):
        draw(axes)
    return figure


def _shifts(axes: Axes, moments: Sequence[Moment]) -> None:
    minutes = _over_time(axes, moments, "Distance from the loaded model")
    for name in dict.fromkeys(name for each in moments for name in each.status.centroid_shifts):
        if np.nanmax(shifts := [each.status.centroid_shifts.get(name, np.nan) for each in moments]) > _STILL:
            axes.plot(minutes, shifts, label=f" {name}")
    axes.plot(minutes, [each.status.reference_shift for each in moments], "--", color="0.4", label=" the reference")
    axes.set(ylabel="Riemannian distance", ylim=(0, None))
    axes.legend(framealpha=1)


def _scores(axes: Axes, moments: Sequence[Moment]) -> None:
    minutes = _over_time(axes, moments, "Score on recent signal")
    scores = np.array([(each.status.score, each.status.frozen_score) for each in moments], dtype=float)
    axes.plot(minutes, scores[:, 0], label="learning")
    axes.plot(minutes, scores[:, 1], color="0.4", label="frozen")
    if falls := [b.seconds / 60 for a, b in pairwise(moments) if b.status.fallbacks > a.status.fallbacks]:
        axes.plot(falls, np.zeros(len(falls)), "^", color="firebrick", clip_on=False, label="learning undone")
    axes.set(ylim=(0, 1.02))
    axes.legend(loc="lower right", framealpha=1)


def _lag(axes: Axes, moments: Sequence[Moment]) -> None:
    minutes = _over_time(axes, moments, "Lag against the calibration's")
    axes.plot(minutes, np.array([each.status.lag_ms for each in moments], dtype=float))
    axes.set(ylabel="ms")


def _over_time(axes: Axes, moments: Sequence[Moment], title: str) -> list[float]:
    for before, after in pairwise(moments):
        if before.file != after.file:
            axes.axvline(after.seconds / 60, color="0.85", linewidth=1, zorder=0)
    axes.set(title=title, xlabel="Minutes")
    return [each.seconds / 60 for each in moments]


def running_accuracy(results: Sequence[Scores]) -> Figure | None:
    if len(results[0].by_trial) < 2 * _RUNNING_TRIALS:
        return None
    figure, (axes,) = panels(1)
    for scores in results:
        means = np.convolve([row.accuracy for row in scores.by_trial], np.ones(_RUNNING_TRIALS), "valid")
        axes.plot(np.arange(len(means)) + _RUNNING_TRIALS, means / _RUNNING_TRIALS, label=scores.adapt)
    for count, (before, after) in enumerate(pairwise(results[0].by_trial), 1):
        if before.file != after.file:
            axes.axvline(count + 0.5, color="0.85", linewidth=1, zorder=0)
    axes.set(xlabel="Trial", ylabel=f"Accuracy of the last {_RUNNING_TRIALS}", ylim=(0, 1.02))
    axes.locator_params("x", integer=True)
    axes.legend(title="Adaptation", loc="lower right", framealpha=1)
    return figure
