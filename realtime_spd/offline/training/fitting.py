"""Fitting a model on screened observations."""

from dataclasses import replace
from datetime import datetime
from platform import python_version

import numpy as np
import scipy
import sklearn

from ...classifiers import CLASSIFIERS
from ...classifiers.decoder import Examples
from ...engine.model import Model, ModelInfo
from ...interface.settings import override
from ...version import __version__
from .dataset import Dataset
from .head_start import prior_from
from .observations import collect
from .screening import Screened, screen


def fit_model(dataset: Dataset, screened: Screened, participant: str | None = None) -> Model:
    settings, examples, reference = dataset.settings, screened.examples, screened.reference
    if settings.signal.bank and dataset.paradigm.bank_is_optional and not CLASSIFIERS[settings.decoder].banks:
        settings, reference = override(settings, {"signal": {"bank": []}}), reference[:1]
        examples = _in_one_band(examples)
    libraries = {"numpy": np.__version__, "scipy": scipy.__version__, "scikit-learn": sklearn.__version__}
    info = ModelInfo(
        settings,
        tuple(screened.channels),
        dataset.rate,
        dataset.class_markers,
        screened.typical_distance,
        participant,
        dataset.people,
        idles=examples.idle is not None,
        versions={"realtime-spd": __version__, "python": python_version(), **libraries},
        created=datetime.now().astimezone().isoformat(timespec="seconds"),
    )
    patterns = np.zeros((len(dataset.classes), *reference.shape))
    for label in np.unique(examples.labels):
        patterns[label] = examples.logarithms[examples.labels == label].mean(axis=0)
    if examples.idle:
        patterns = np.concatenate([patterns, examples.idle.logarithms.mean(axis=0)[None]])
    examples = replace(examples, prior=prior_from(dataset.start_from, info))
    decoder = dataset.paradigm.decoder(info.setup(dataset.estimator))
    decoder.fit(replace(examples, people=dataset.people))
    return Model(info, reference, patterns, decoder)


def _in_one_band(examples: Examples) -> Examples:
    idle = examples.idle and _in_one_band(examples.idle)
    return replace(examples, whitened=examples.whitened[:, :1], logarithms=examples.logarithms[:, :1], idle=idle)


def train(dataset: Dataset, participant: str | None = None) -> tuple[Model, Screened]:
    screened = screen(dataset, [collect(dataset, run) for run in dataset.runs])
    return fit_model(dataset, screened, participant), screened
