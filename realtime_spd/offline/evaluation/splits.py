"""Dividing a dataset so that no sample is on both sides."""

from dataclasses import replace
from itertools import combinations, groupby, pairwise

import numpy as np

from ...errors import UserError
from ...interface.settings import is_rest
from ..training.dataset import Dataset, Span

_BLOCKS = 5
_MOST_HELD_OUT = 0.75  # A model of the few other trials would say nothing about the model of all.


def make_folds(dataset: Dataset) -> list[list[Span]]:
    """Each fold's held-out spans: whole runs if the others always hold enough of every class, else blocks of trials."""
    by_run, classes = [[run] for run in dataset.runs if run.trials], len(dataset.trained_classes)
    sizes = [len(run.trials) for run in dataset.runs]
    if _leaves_every_class(by_run, classes) and max(sizes) < _MOST_HELD_OUT * sum(sizes):
        return by_run
    for count in (_BLOCKS, 2 * _BLOCKS):
        blocks = [_blocks(run, count) for run in dataset.runs if run.trials]
        folds = [[own[index] for own in blocks if index < len(own)] for index in range(count)]
        if _leaves_every_class(folds := [fold for fold in folds if fold], classes):
            return folds
    raise UserError("The trials cannot be split so that every class is left to train on. Record more of each class.")


def confound(dataset: Dataset) -> str | None:
    """Why no split can give a score to trust, if two classes differ by when they were recorded."""
    for pair in combinations(range(len(dataset.trained_classes)), 2):
        orders = [[trial.label for trial in run.trials if trial.label in pair] for run in dataset.runs]
        changes = sum(first != second for order in orders for first, second in pairwise(order))
        names = [dataset.classes[label] for label in pair]
        both = " and ".join(names)
        if not changes:
            return f"{both} are never in the same file, so a difference between files passes for one between classes"
        if changes == 1 and not any(map(is_rest, names)):
            return f"{both} were recorded one after the other, so drift passes for a difference between classes"
    return None


def _leaves_every_class(folds: list[list[Span]], classes: int) -> bool:
    labels = [{trial.label for span in fold for trial in span.trials} for fold in folds]
    return all(len(set().union(*labels[:held], *labels[held + 1 :])) == classes for held in range(len(folds)))


def _blocks(run: Span, count: int) -> list[Span]:
    """Cut where a trial ends, so that the pause after it warms up the next block's window."""
    units = [
        list(own) for _, own in groupby(run.trials, lambda trial: trial.onset if trial.group is None else trial.group)
    ]
    shares = [share for share in np.array_split(np.arange(len(units)), count) if len(share)]
    blocks = [tuple(trial for index in share for trial in units[index]) for share in shares]
    ends = [min(before[-1].end, after[0].group or np.inf) for before, after in pairwise(blocks)]
    cuts = [run.start, *map(run.recording.index_at, ends), run.stop]
    return [
        replace(run, start=start, stop=stop, trials=own)
        for (start, stop), own in zip(pairwise(cuts), blocks, strict=True)
    ]
