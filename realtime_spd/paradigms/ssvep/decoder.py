"""Which flickering target is looked at, with or without training."""

from collections.abc import Mapping

import numpy as np

from ...config.constants import Constants
from ...decoder import ClassDecoder, ClassLesson, Examples, prefixed, under
from ...geometry import Array
from ...signal.observation import View
from ...signal.setup import Setup
from ..sustained.decoder import BandDecoder
from .background import BackgroundConstants
from .discriminant import PlainLDA


class FlickerConstants(Constants, frozen=True):
    flicker_bias: float = 2.0
    flicker_weights: tuple[float, float, float] = (0.5, 0.5, 0.5)  # Of the contrasts, the lines and the covariances.


class FlickerDecoder(ClassDecoder):
    """Untrained, a target's evidence against rest is its lines' contrast with the background, less a bias.

    Training adds two terms, as some people need one and some the other: a discriminant on the lines, and
    the narrow bands' covariances (Kalunga et al. 2016).
    """

    def __init__(self, setup: Setup) -> None:
        self._constants, targets = setup.constants(FlickerConstants), list(setup.settings.targets)
        self._is_target = np.array([[name == target for target in targets] for name in setup.classes], dtype=float)
        self._harmonics = np.array(setup.constants(BackgroundConstants).harmonic_weights)
        self._lines = PlainLDA()
        self._bands = BandDecoder(setup, range(1, len(setup.bands))) if len(setup.bands) > 1 else None

    @property
    def adapts(self) -> bool:
        return self._bands is not None and self._bands.adapts

    @property
    def centroids(self) -> Array:
        centroids = np.ones((len(self._is_target), 1, 1, 1)) if self._bands is None else self._bands.centroids
        unseen = np.broadcast_to(
            np.eye(centroids.shape[-1]), (len(self._is_target) - len(centroids), *centroids.shape[1:])
        )
        return np.concatenate([centroids, unseen])

    def fit(self, examples: Examples) -> None:
        assert examples.features is not None and self._bands is not None
        self._lines.fit(examples.features[:, 1].reshape(len(examples.labels), -1), examples.labels, examples.trials)
        self._bands.fit(examples)

    def evidence(self, view: View) -> list[float]:
        assert view.features is not None
        untrained = self._is_target.dot(view.features[0].dot(self._harmonics) - self._constants.flicker_bias)
        if self._bands is None:
            return untrained.tolist()
        own, lines, bands = self._constants.flicker_weights
        trained = lines * self._lines.scores(view.features[1].ravel())
        if view.settled:
            trained += bands * np.array(self._bands.evidence(view))
        if len(trained) < len(untrained):
            # Rest had no trials, so training can only say which target, not whether one.
            return (untrained + np.append(trained - trained.max(), 0.0)).tolist()
        return (own * untrained + trained).tolist()

    def learn(self, lesson: ClassLesson) -> None:
        if self._bands and lesson.label < len(self._lines.intercepts):
            self._bands.learn(lesson)

    def arrays(self) -> dict[str, Array]:
        if self._bands is None:
            return {}
        return prefixed("lines", self._lines.to_arrays()) | prefixed("bands", self._bands.arrays())

    def restore(self, arrays: Mapping[str, Array]) -> None:
        if self._bands:
            self._lines.restore(under("lines", arrays))
            self._bands.restore(under("bands", arrays))
