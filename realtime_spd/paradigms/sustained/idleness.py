"""Telling the time outside the trials from any class that is held."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...classifiers import TSLDA
from ...classifiers.bands import BandDecoder
from ...classifiers.decoder import Examples, Prior
from ...classifiers.discriminant import usual_regularisation
from ...geometry import Array
from ...signal.setup import Setup

_SUREST_ODDS = 30.0  # As a logarithm. It keeps the classes' shares defined.


@dataclass(frozen=True)
class Idleness:
    """The log odds of being idle, which are linear in a window's logarithms.

    It does not learn in use, so the within-class covariance behind it, which is large on a dense cap, is not kept.
    """

    weights: Array
    intercept: float
    temperature: float = 1.0

    @classmethod
    def of(cls, decoder: BandDecoder, temperature: float = 1.0) -> Self:
        """From a linear decoder of trying against being idle."""
        assert decoder.linear is not None
        weights, intercepts = decoder.linear
        return cls(weights[1] - weights[0], float(intercepts[1] - intercepts[0]), temperature)

    @classmethod
    def fitted(cls, setup: Setup, cued: Examples, idle: Examples) -> Self:
        prior = cued.prior
        known = prior and prior.idle is not None and Prior(np.array([_mean_of_known(prior), prior.idle]), prior.trials)
        both = Examples(
            np.concatenate([cued.whitened, idle.whitened]),
            np.concatenate([cued.logarithms, idle.logarithms]),
            np.repeat([0, 1], [len(cued.labels), len(idle.labels)]),
            np.concatenate([cued.trials, idle.trials + cued.trials.max() + 1]),
        )
        (decoder := trying_or_idle(setup)).fit(replace(both, prior=known or None))
        return cls.of(decoder)

    def trying(self, logarithms: Array) -> float:
        """The probability that the person is not idle."""
        odds = (float(self.weights.dot(logarithms.ravel())) + self.intercept) / self.temperature
        return 1 / (1 + math.exp(min(odds, _SUREST_ODDS)))

    def arrays(self) -> dict[str, Array]:
        return {name: np.asarray(value) for name, value in vars(self).items()}

    @classmethod
    def restored(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(np.array(arrays["weights"]), arrays["intercept"].item(), arrays["temperature"].item())


def trying_or_idle(setup: Setup) -> BandDecoder:
    classifiers = {
        band: TSLDA(*usual_regularisation(setup.channels), centered=True) for band in range(len(setup.bands))
    }
    return BandDecoder(("trying", "idle"), classifiers, setup.settings.adaptation)


def _mean_of_known(prior: Prior) -> Array:
    return prior.patterns[[not np.isnan(each).all() for each in prior.patterns]].mean(axis=0)
