"""Builds the shipped starter: python benchmarks/starter.py FOLDER...

Each folder holds one person of PhysioNet's EEG Motor Movement/Imagery data set (Schalk et al. 2004, ODC-By 1.0), and
any number of people will do. The starter keeps only their mean patterns, with no recording.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from realtime_spd import save_model
from realtime_spd.classifiers.held_out import fit_temperature
from realtime_spd.engine.model import Model
from realtime_spd.engine.portable import uncalibrated_info
from realtime_spd.engine.registry import paradigm_of, settings_from
from realtime_spd.geometry import Array, riemannian_mean
from realtime_spd.io.files.starter import STARTER
from realtime_spd.offline.evaluation.scoring import score
from realtime_spd.offline.evaluation.scoring.thresholds import within_budget
from realtime_spd.offline.evaluation.streaming import stream
from realtime_spd.offline.training.dataset import Dataset, build_dataset
from realtime_spd.offline.training.fingerprints import fingerprints
from realtime_spd.offline.training.observations import collect
from realtime_spd.offline.training.reading import read_all
from realtime_spd.offline.training.screening import screen
from realtime_spd.paradigms.imagery.others import from_patterns, temperatures_of

CHANNELS = [f"{row}{column}" for row in ("FC", "C", "CP") for column in "531z246"]
MIRRORED = np.arange(len(CHANNELS)).reshape(3, -1)[:, ::-1].ravel()
IMAGINED, EXECUTED = (4, 8, 12), (3, 7, 11)
RATE = 160.0
LEAST_THRESHOLD = 0.3  # With no calibration the probabilities stay modest, and a higher one would hardly ever fire.
COARSE = settings_from({"classes": {"left": "T1", "right": "T2"}, "channels": CHANNELS, "signal": {"hop": 0.25}})


class Person(NamedTuple):
    """`labels` are 0 for left, 1 for right and 2 for the time between trials."""

    reference: Array
    logarithms: Array
    labels: Array
    trials: Array


def dataset_of(folder: Path, runs: tuple[int, ...]) -> Dataset:
    return build_dataset(read_all([folder / f"{folder.name}R{run:02}.edf" for run in runs], COARSE), COARSE)


def person_in(folder: Path) -> Person:
    """Executed movements weaken the same rhythms as imagined ones, so both count."""
    dataset = dataset_of(folder, IMAGINED + EXECUTED)
    screened = screen(dataset, [collect(dataset, run) for run in dataset.runs])
    cued, idle = screened.examples, screened.examples.idle
    if idle is None or len(screened.channels) < len(CHANNELS):
        raise SystemExit(f"{folder} has bad channels or no pauses. Leave it out.")
    return Person(
        screened.reference / screened.reference[0].diagonal().mean(),
        np.concatenate([cued.logarithms, idle.logarithms]).astype(np.float32),
        np.concatenate([cued.labels, idle.labels + 2]),
        np.concatenate([cued.trials, idle.trials + cued.trials.max() + 1]),
    )


def mirrored(matrices: Array) -> Array:
    return matrices[..., MIRRORED[:, None], MIRRORED]


def patterns_of(people: list[Person]) -> Array:
    """Each person counts a second time with the hemispheres and the hands swapped, which halves the noise."""
    means = np.mean([[each.logarithms[each.labels == k].mean(axis=0) for k in range(3)] for each in people], axis=0)
    return (means + mirrored(means[[1, 0, 2]])).astype(float) / 2


def starter_of(people: list[Person]) -> Model:
    """Its probabilities are scaled on each person in turn, by the patterns of the others."""
    stacks = np.array([each.reference for each in people]).swapaxes(0, 1)
    reference = np.array([riemannian_mean(np.concatenate([own, mirrored(own)]), tolerance=1e-4) for own in stacks])
    settings = paradigm_of(COARSE).completed(settings_from({}).decoding(), RATE)
    info = uncalibrated_info(settings, CHANNELS, RATE, ("left", "right"))
    hands, idleness = [], []
    for person in people:
        others = from_patterns(info, reference, patterns_of([each for each in people if each is not person]), (1, 1))
        rows, (weights, intercepts) = person.logarithms.reshape(len(person.labels), -1), others.decoder.classes.linear
        hands.append(rows @ weights.T + intercepts)
        odds = rows @ others.decoder.idleness.weights + others.decoder.idleness.intercept
        idleness.append(np.column_stack([np.zeros_like(odds), odds]))
    labels = np.concatenate([each.labels for each in people])
    trials = np.concatenate([each.trials * len(people) + number for number, each in enumerate(people)])
    temperatures = (
        fit_temperature(np.concatenate(hands)[labels < 2], labels[labels < 2], trials[labels < 2]),
        fit_temperature(np.concatenate(idleness), labels // 2, trials),
    )
    return from_patterns(info, reference, patterns_of(people), temperatures)


def with_thresholds(starter: Model, folders: list[Path], people: list[Person]) -> Model:
    """What each threshold gives, with every person decoded by the patterns of the others."""
    temperatures = temperatures_of(starter)
    tables = []
    for folder, person in zip(folders, people, strict=True):
        dataset = dataset_of(folder, IMAGINED)
        info = starter.with_info(settings=dataset.settings, class_markers=dataset.class_markers).info
        others = from_patterns(
            info, starter.reference, patterns_of([p for p in people if p is not person]), temperatures
        )
        tables += stream(others, dataset.runs, "recenter")
    runs = [run for folder in folders for run in dataset_of(folder, IMAGINED + EXECUTED).runs]
    print(f"Leaving each of {len(people)} people out: {score([tables]).accuracy:.3f} of the windows are right.")
    curve = tuple(within_budget([tables], LEAST_THRESHOLD)[2])
    return starter.with_info(curve=curve, fingerprints=fingerprints(replace(dataset, runs=runs), CHANNELS))


def build(folders: list[Path]) -> Model:
    people = [person_in(folder) for folder in folders]
    return with_thresholds(starter_of(people), folders, people)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("-o", "--output", type=Path, default=STARTER)
    arguments = parser.parse_args()
    if len(arguments.folders) < 3:
        parser.error("give three or more people")
    threadpool_limits(1)
    save_model(build(arguments.folders), arguments.output)
