"""Holding out runs, for the accuracy benchmarks."""

from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed

from realtime_spd.geometry import geodesic, whiten
from realtime_spd.offline.training.dataset import Span
from realtime_spd.offline.training.fitting import fit_model
from realtime_spd.offline.training.observations import collect
from realtime_spd.offline.training.screening import screen

COMMAND_COLUMNS = ["Hit rate", "Wrong", "False a minute", "Delay (s)"]
# Fewer decisions a second than the default 20, to save time. The windows are the same.
COARSE = {"signal": {"hop": 0.125}}
COARSER = {"signal": {"hop": 0.25}}


def in_parallel(function, cases):
    return Parallel(-1)(delayed(function)(*case) for case in cases)


def folds(dataset):
    """Each run with the model of the others."""
    collections = [collect(dataset, run) for run in dataset.runs]
    for held, run in enumerate(dataset.runs):
        yield fit_model(dataset, screen(dataset, collections[:held] + collections[held + 1 :])), run


def recentered_online(matrices):
    """For a peer: each matrix whitened by the Riemannian mean of those up to it."""
    mean, whitened = matrices[0], []
    for count, matrix in enumerate(matrices, 1):
        mean = geodesic(mean, matrix, 1 / count)
        whitened.append(whiten(matrix, mean))
    return np.array(whitened)


def without_cues(recording):
    return Span(recording, 0, len(recording.times), ())


def with_samples(run, samples):
    return replace(run, recording=replace(run.recording, samples=samples))


def command_row(commands):
    return [commands.hit_rate, commands.wrong_rate, commands.false_per_minute, commands.median_delay]
