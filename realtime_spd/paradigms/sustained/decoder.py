"""Which class is held and, where the user named no rest class, whether any is."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...classifiers import TSLDA
from ...classifiers.bands import BandDecoder
from ...classifiers.decoder import ClassDecoder, Episode, Examples, Prior, Weights, prefixed, probabilities_of, under
from ...classifiers.discriminant import usual_regularisation
from ...geometry import Array
from ...signal.observation import View
from ...signal.setup import Setup

_SUREST_ODDS = 30.0  # As a logarithm. It keeps the classes' shares defined.


class HeldDecoder(ClassDecoder):
    """`classes` tells the user's classes apart. `idleness` tells all of them from the time outside the trials.

    The two are kept apart, so the user's classifier never sees a class that they did not name.
    """

    patience = BandDecoder.patience

    def __init__(self, setup: Setup) -> None:
        self._setup, self._count = setup, len(setup.classes)
        self.classes = BandDecoder.of(setup, range(len(setup.bands)))
        self.idleness: BandDecoder | None = None

    def new_idleness(self) -> BandDecoder:
        classifiers = {
            band: TSLDA(*usual_regularisation(self._setup.channels), centered=True)
            for band in range(len(self._setup.bands))
        }
        return BandDecoder(("trying", "idle"), classifiers, self._setup.settings.adaptation)

    @property
    def adapts(self) -> bool:
        return self.classes.adapts

    @property
    def estimator(self) -> Any:
        return self.classes.estimator

    @property
    def centroids(self) -> Array:
        return self.classes.centroids

    def fit(self, examples: Examples) -> None:
        self.classes.fit(examples)
        if idle := examples.idle:
            prior = examples.prior
            known = (
                prior
                and prior.idle is not None
                and Prior(np.array([_mean_of_known(prior.patterns), prior.idle]), prior.trials)
            )
            both = Examples(
                np.concatenate([examples.whitened, idle.whitened]),
                np.concatenate([examples.logarithms, idle.logarithms]),
                np.repeat([0, 1], [len(examples.labels), len(idle.labels)]),
                np.concatenate([examples.trials, idle.trials + examples.trials.max() + 1]),
            )
            self.idleness = self.new_idleness()
            self.idleness.fit(replace(both, prior=known or None))

    def evidence(self, view: View) -> list[float]:
        return self.classes.evidence(view)

    def probabilities(self, view: View) -> list[float]:
        shares, trying = probabilities_of(self.classes.evidence(view)), 1.0
        if self.idleness:
            for_trying, for_idle = self.idleness.evidence(view)
            trying = 1 / (1 + math.exp(min(for_idle - for_trying, _SUREST_ODDS)))
            shares = [trying * each for each in shares]
        # A paradigm may end the classes with a rest class that had no trials.
        return shares if len(shares) == self._count else [*shares, 1 - trying]

    def score(self, episode: Episode) -> float | None:
        return self.classes.score(episode)

    def partial_fit(self, episode: Episode, weights: Weights) -> None:
        self.classes.partial_fit(episode, weights)

    def arrays(self) -> dict[str, Array]:
        return self.classes.arrays() | (prefixed("idleness", self.idleness.arrays()) if self.idleness else {})

    def restore(self, arrays: Mapping[str, Array]) -> None:
        self.classes.restore(arrays)
        if own := under("idleness", arrays):
            self.idleness = self.new_idleness()
            self.idleness.restore(own)


def _mean_of_known(patterns: Array) -> Array:
    return patterns[[not np.isnan(each).all() for each in patterns]].mean(axis=0)
