"""Which class is held and, where the user named no rest class, whether any is."""

from collections.abc import Mapping
from typing import Any

from ...classifiers.bands import BandDecoder
from ...classifiers.decoder import ClassDecoder, Episode, Examples, Weights, prefixed, probabilities_of, under
from ...geometry import Array
from ...signal.observation import View
from ...signal.setup import Setup
from .idleness import Idleness


class HeldDecoder(ClassDecoder):
    """`classes` tells the user's classes apart. `idleness` tells all of them from the time outside the trials.

    The two are kept apart, so the user's classifier never sees a class that they did not name.
    """

    patience = BandDecoder.patience

    def __init__(self, setup: Setup) -> None:
        self._setup, self._count = setup, len(setup.classes)
        self.classes = BandDecoder.of(setup, range(len(setup.bands)))
        self.idleness: Idleness | None = None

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
        self.idleness = Idleness.fitted(self._setup, examples, examples.idle) if examples.idle else None

    def evidence(self, view: View) -> list[float]:
        return self.classes.evidence(view)

    def probabilities(self, view: View) -> list[float]:
        shares, trying = probabilities_of(self.classes.evidence(view)), 1.0
        if self.idleness:
            trying = self.idleness.trying(view.logarithms)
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
            self.idleness = Idleness.restored(own)
