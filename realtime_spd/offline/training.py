"""Fitting a model on screened windows."""

from importlib.metadata import version
from platform import python_version

import numpy as np

from ..geometry import logm, symmetrize
from ..model import Model, ModelInfo, new_decoder
from ..version import __version__
from .collection import collect
from .dataset import Dataset
from .screening import Screened, screen


def fit_model(dataset: Dataset, screened: Screened, participant: str | None = None) -> Model:
    matrices = symmetrize(screened.matrices)
    decoder = new_decoder(dataset.settings).fit(matrices, screened.labels, groups=screened.trials)
    patterns = [logm(matrices[screened.labels == label]).mean(axis=0) for label in range(len(dataset.classes))]
    libraries = {name: version(name) for name in ("numpy", "scipy", "scikit-learn")}
    info = ModelInfo(
        dataset.settings,
        tuple(screened.channels),
        dataset.rate,
        dataset.class_markers,
        screened.typical_distance,
        participant,
        {"realtime-spd": __version__, "python": python_version(), **libraries},
    )
    return Model(info, screened.reference, np.array(patterns), decoder)


def train(dataset: Dataset, participant: str | None = None) -> tuple[Model, Screened]:
    screened = screen(dataset, [collect(dataset, run) for run in dataset.runs])
    return fit_model(dataset, screened, participant), screened
