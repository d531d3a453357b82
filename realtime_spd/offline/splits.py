"""Dividing a dataset so that no sample is on both sides."""

from itertools import pairwise

import numpy as np

from ..data.errors import UserError
from .dataset import Dataset, Span

_BLOCKS = 5


def make_folds(dataset: Dataset) -> list[list[Span]]:
    """Each fold's held-out spans: whole runs if the others always hold every class, else blocks of trials."""
    by_run = [[run] for run in dataset.runs if run.trials]
    if _leaves_every_class(by_run, len(dataset.classes)):
        return by_run
    for count in (_BLOCKS, 2 * _BLOCKS):
        blocks = [_blocks(run, count) for run in dataset.runs if run.trials]
        folds = [[own[index] for own in blocks if index < len(own)] for index in range(count)]
        if _leaves_every_class(folds := [fold for fold in folds if fold], len(dataset.classes)):
            return folds
    raise UserError("The trials cannot be split so that every class is left to train on. Record more of each class.")


def _leaves_every_class(folds: list[list[Span]], classes: int) -> bool:
    labels = [{trial.label for span in fold for trial in span.trials} for fold in folds]
    return all(len(set().union(*labels[:held], *labels[held + 1 :])) == classes for held in range(len(folds)))


def _blocks(run: Span, count: int) -> list[Span]:
    """Cut where a trial ends, so that the pause after it warms up the next block's window."""
    groups = [group for group in np.array_split(np.arange(len(run.trials)), count) if len(group)]
    cuts = [run.start, *(run.recording.index_at(run.trials[group[-1]].end) for group in groups[:-1]), run.stop]
    return [
        Span(run.recording, start, stop, run.trials[group[0] : group[-1] + 1])
        for (start, stop), group in zip(pairwise(cuts), groups, strict=True)
    ]
