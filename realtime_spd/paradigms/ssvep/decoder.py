"""Which flickering target is looked at, with or without training."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...classifiers.bands import BandDecoder
from ...classifiers.decoder import ClassDecoder, Episode, Examples, Weights, prefixed, under
from ...geometry import Array
from ...signal.observation import View
from ...signal.setup import Setup
from .background import HARMONIC_WEIGHTS
from .discriminant import PlainLDA
from .lines import CONTRAST, LINE, STEADY, TRUST
from .response import FlickerResponse

_FLICKER_BIAS = 2.0
_FLICKER_WEIGHTS = (0.8, 0.3, 0.3)  # Of the contrasts, the lines and the covariances.


class Contrasts:
    """The evidence that needs no training: a target's lines against the background, less a bias."""

    def __init__(self, setup: Setup) -> None:
        targets = list(setup.settings.targets)
        self.is_target = np.array([[name == target for target in targets] for name in setup.classes], dtype=float)
        self._harmonics = np.array(HARMONIC_WEIGHTS)

    def by_target(self, features: Array) -> Array:
        return features[CONTRAST].dot(self._harmonics) - _FLICKER_BIAS

    def by_class(self, by_target: Array) -> Array:
        """Rest has an evidence of zero."""
        return self.is_target.dot(by_target)


class FlickerDecoder(ClassDecoder):
    """Begins with the `Contrasts`, and blends in the person's `FlickerResponse` as looks are learned.

    A calibration adds two terms, as some people need one and some the other: a discriminant on the lines, and
    the narrow bands' covariances (Kalunga et al. 2016).
    """

    def __init__(self, setup: Setup) -> None:
        self._contrasts = Contrasts(setup)
        self._classes, self._is_target = setup.classes, self._contrasts.is_target
        self._response = FlickerResponse(setup)
        self._lines = PlainLDA()
        self._bands = BandDecoder.of(setup, range(1, len(setup.bands))) if len(setup.bands) > 1 else None

    @property
    def adapts(self) -> bool:
        return self._bands is None or self._bands.adapts

    @property
    def estimator(self) -> Any:
        """That of the first target's band."""
        return self._bands and self._bands.estimator

    @property
    def centroids(self) -> Array:
        parts = []
        if self._bands:
            known = self._bands.centroids
            unseen = np.broadcast_to(np.eye(known.shape[-1]), (len(self._is_target) - len(known), *known.shape[1:]))
            parts.append(np.concatenate([known, unseen]))
        identity = np.eye((own := self._response.centroids).shape[-1])
        parts.append(identity + np.tensordot(self._is_target, own - identity, 1))
        return np.concatenate(parts, axis=1)

    def fit(self, examples: Examples) -> None:
        assert examples.features is not None and examples.samples is not None and self._bands
        lines = examples.features[:, LINE].reshape(len(examples.labels), -1)
        self._lines.fit(lines, examples.labels, examples.trials)
        self._bands.fit(examples)
        self._response.fit(examples.samples, examples.logarithms, self._is_target[examples.labels], examples.trials)

    def evidence(self, view: View) -> list[float]:
        features = view.features
        assert features is not None
        targets = self._contrasts.by_target(features)
        if view.samples is not None:
            targets = self._response.mixed(targets, view.samples, view.logarithms, features[TRUST])
        evidence = self._contrasts.by_class(targets)
        if self._bands:
            evidence = self._with_calibration(evidence, view, self._bands, features)
        return evidence.tolist()

    def _with_calibration(self, evidence: Array, view: View, decoder: BandDecoder, features: Array) -> Array:
        own, lines, bands = _FLICKER_WEIGHTS
        trained = lines * self._lines.scores(features[LINE].ravel())
        if view.settled:
            trained += bands * np.array(decoder.evidence(view))
        if len(trained) < len(evidence):
            # Rest had no trials, so training can only say which target, not whether one.
            return evidence + np.append(trained - trained.max(), 0.0)
        if min(steady := features[STEADY, :, 0]) < 1:
            # These terms would take any power at a target's frequency for a look.
            over_rest = np.maximum(trained - trained[self._is_target.sum(axis=1).argmin()], 0)
            trained -= over_rest * self._is_target.dot(1 - steady)
        return own * evidence + trained

    def partial_fit(self, episode: Episode, weights: Weights) -> None:
        samples, logarithms = (
            np.array([getattr(view, name) for view in episode.views]) for name in ("samples", "logarithms")
        )
        looks = weights.by_class(self._classes).dot(self._is_target)
        self._response.learn(samples, logarithms, looks, weights.least_step(episode.seconds))
        if self._bands:
            self._bands.partial_fit(episode, weights)

    def score(self, episode: Episode) -> float | None:
        """With no cue, the target that was found stands for the truth, since the contrasts alone can find it."""
        if (name := episode.truth or max(episode.guess, key=episode.guess.__getitem__, default=None)) is None:
            return None
        return float(np.mean([self.probabilities(view)[self._classes.index(name)] for view in episode.views]))

    def arrays(self) -> dict[str, Array]:
        arrays = prefixed("response", self._response.to_arrays())
        if self._bands:
            arrays |= prefixed("lines", self._lines.to_arrays()) | prefixed("bands", self._bands.arrays())
        return arrays

    def restore(self, arrays: Mapping[str, Array]) -> None:
        self._response.restore(under("response", arrays))
        if self._bands:
            self._lines.restore(under("lines", arrays))
            self._bands.restore(under("bands", arrays))
