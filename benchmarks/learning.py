"""What imagery and SSVEP gain by learning from use, each beside the model that does not learn."""

from dataclasses import replace

import numpy as np
from flicker import load, subjects
from folds import COARSE, COARSER, in_parallel
from physionet import TASKS, load_a09, load_task
from tables import print_table

from realtime_spd import MDRM, TSLDA, Adaptive
from realtime_spd.engine.portable import untrained_model
from realtime_spd.offline.evaluation.scoring.windows import score_traces
from realtime_spd.offline.evaluation.streaming import traces
from realtime_spd.offline.training.fitting import train

MODES = ("off", "recenter", "self", "supervised")


def last_of(model, runs, mode):
    """The last run's scores, after all were streamed in order."""
    return score_traces([traces(model, runs, mode, in_order=True)[0][-1:]])


def learning_a09(data):
    first_x, first_y, second_x, second_y = load_a09(data)
    days, rows = {1: (first_x, first_y), 2: (second_x, second_y)}, {}
    for classifier in (TSLDA, MDRM):
        for count in (40, 288):
            for trained, tested in ((1, 2), (2, 1)):
                adaptive = Adaptive(classifier()).fit(*(each[:count] for each in days[trained]))
                name = f"`{classifier.__name__}`, {count} trials of day {trained}"
                rows[name] = [adaptive.set_params(mode=mode).score(*days[tested]) for mode in MODES[:3]]
    print_table("A09, scored on the other day", MODES[:3], rows)


def physionet_task(data, subject, runs):
    dataset = load_task(data, subject, runs, **COARSER)
    model, _ = train(replace(dataset, runs=dataset.runs[:1]))
    return [last_of(model, dataset.runs[1:], mode).accuracy for mode in MODES]


def learning_physionet(data):
    scores = np.array(in_parallel(physionet_task, [(data, *task) for task in TASKS]))
    errors = (scores - scores[:, 1:2]).std(axis=0, ddof=1) / np.sqrt(len(scores))
    rows = {"12 tasks of four people": scores.mean(axis=0), "Standard error against `recenter`": errors}
    print_table("Train on run 1, stream runs 2 and 3, score run 3", MODES, rows)


def flicker_task(folder):
    dataset, settings = load(folder, COARSE)
    scores = (last_of(untrained_model(settings), dataset.runs, mode) for mode in MODES[:3])
    return [[each.accuracy, each.commands.hit_rate, each.commands.false_per_minute] for each in scores]


def learning_ssvep(data):
    means = np.mean(in_parallel(flicker_task, [(each,) for each in subjects(data)]), axis=0)
    rows = dict(zip(("Accuracy", "Hit rate", "False a minute"), means.T, strict=True))
    print_table("SSVEP with no labels, six people's second recording", MODES[:3], rows)


TABLES = (learning_a09, learning_physionet, learning_ssvep)
