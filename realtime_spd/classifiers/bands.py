"""A classifier for each band, with their scores added. This is where the centroids of imagery and SSVEP move."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from ..geometry import Array, expm, logm, sqrtm
from ..interface.settings import AdaptationSettings
from ..signal.observation import View
from ..signal.setup import Setup
from . import new_classifier
from .base import Classifier
from .custom import Custom
from .decoder import ClassDecoder, Episode, Examples, Weights, incremental_steps, prefixed, probabilities_of, under
from .held_out import fit_temperature, trial_folds
from .prior import towards_prior

GUESS_WEIGHT = 0.5
"""A trial that the decoder labelled itself counts for this share of a cued one."""
_PICKED_SHARE = 0.5  # Windows that fired a command exaggerate whatever noise made them fire, so they pull less.


class BandDecoder(ClassDecoder):
    """`classifiers` has one for each band that is used, by the band's index. Classes at the end may have no trials."""

    patience = 2.5

    def __init__(
        self, classes: Sequence[str], classifiers: Mapping[int, Classifier], settings: AdaptationSettings
    ) -> None:
        self._classes, self.classifiers, self._settings = list(classes), dict(classifiers), settings
        self._bands, self._first = list(classifiers), next(iter(classifiers.values()))
        self._takes_windows = getattr(self._first, "takes", None) == "windows"
        self.linear: tuple[Array, Array] | None = None  # Weights on all bands' logarithms, and intercepts.
        self._counts = np.zeros(0)  # The trials behind each class's centroid.
        self._anchors = np.zeros(0)  # The centroids' logarithms as trials of a known class left them.

    @classmethod
    def of(cls, setup: Setup, bands: Sequence[int]) -> Self:
        classifiers = {band: new_classifier(setup.settings, setup.estimator) for band in bands}
        return cls(setup.classes, classifiers, setup.settings.adaptation)

    @property
    def adapts(self) -> bool:
        return self._first.adapts

    @property
    def estimator(self) -> Any:
        return getattr(self._first, "fitted", None)

    @property
    def centroids(self) -> Array:
        return np.stack([each.centroids_ for each in self.classifiers.values()], axis=1)

    def fit(self, examples: Examples) -> None:
        labels, trials = examples.labels, examples.trials
        if isinstance(self._first, Custom) and examples.reference is not None:
            self._first.colour = sqrtm(examples.reference[0])
        borrowed = self._fit_each(self.classifiers, examples, np.ones(len(labels), bool))
        scores = np.zeros((len(self._bands), len(labels), labels.max() + 1))
        for held in list(trial_folds(labels, trials, self._first.folds)) or [np.ones(len(labels), bool)]:
            others = self.classifiers
            if not held.all():
                others = {band: each.as_fitted_settings() for band, each in self.classifiers.items()}
                self._fit_each(others, examples, ~held)
            for own, (band, other) in zip(scores, others.items(), strict=True):
                own[held] = self._scores(other, examples, band, held)
        temperatures = np.array([fit_temperature(own, labels, trials) for own in scores])
        # The bands overlap, so their sum is surer than it should be.
        temperatures *= fit_temperature(np.tensordot(1 / temperatures, scores, 1), labels, trials)
        for classifier, temperature in zip(self.classifiers.values(), temperatures.tolist(), strict=True):
            classifier.temperature_ = temperature
        self.begin_with(np.array([len(np.unique(trials[labels == k])) for k in range(labels.max() + 1)]) + borrowed)

    def _fit_each(self, classifiers: Mapping[int, Classifier], examples: Examples, chosen: Array) -> float:
        """Fit on the chosen examples, and give how many trials the prior was worth."""
        labels, trials = examples.labels[chosen], examples.trials[chosen]
        if isinstance(self._first, Custom):  # It is given the person's signal as it was.
            for band, classifier in classifiers.items():
                classifier.fit_only(self._input(examples, band)[chosen], labels, trials)
            return 0.0
        logarithms, worth = towards_prior(examples, chosen) if examples.prior else (examples.logarithms[chosen], 0.0)
        for band, classifier in classifiers.items():
            if worth * (labels.max() + 1) > len(np.unique(trials)):
                # Blended classes look further apart than they are, so a search on them would mislead.
                classifier.without_search(logarithms.shape[-1])
            classifier.fit_logarithms(logarithms[:, band], labels, trials)
        return worth

    def _scores(self, classifier: Classifier, examples: Examples, band: int, chosen: Array) -> Array:
        if form := classifier.linear_form():
            return np.tensordot(examples.logarithms[chosen, band], form[0], ((1, 2), (1, 2))) + form[1]
        return classifier.scores(self._input(examples, band)[chosen])

    def begin_with(self, counts: Array) -> Self:
        """Take the classifiers as they were fitted, on so many trials of each class."""
        self._counts, self._anchors = counts.astype(float), logm(self.centroids)
        self._prepare()
        return self

    def evidence(self, view: View) -> list[float]:
        if self.linear:
            return (self.linear[0].dot(view.logarithms.ravel()) + self.linear[1]).tolist()
        scores = (
            each.window_scores(self._input(view, band), view.logarithms[band]) / each.temperature_
            for band, each in self.classifiers.items()
        )
        return np.asarray(sum(scores)).tolist()

    def _input(self, seen: View | Examples, band: int) -> Array:
        return seen.samples if self._takes_windows and seen.samples is not None else seen.whitened[..., band, :, :]

    def score(self, episode: Episode) -> float | None:
        if self._takes_windows:
            view = episode.views[len(episode.views) // 2]
        else:
            view = View(episode.logarithms if self.linear else expm(episode.logarithms), episode.logarithms)
        shares = dict(zip(self._classes, probabilities_of(self.evidence(view)), strict=False))
        return shares.get(episode.truth) if episode.truth else max(shares.values())

    def partial_fit(self, episode: Episode, weights: Weights) -> None:
        """Each centroid steps towards the episode's mean by its weight: the incremental mean."""
        shares = weights.by_class(self._classes)[: len(self._counts)]
        if isinstance(self._first, Custom):
            self._teach_estimators(episode, shares)
            return
        is_shared, least_step = np.count_nonzero(shares) > 1, weights.least_step(episode.seconds)
        before = self._separation() if is_shared else 0.0
        steps = incremental_steps(self._counts, shares * (GUESS_WEIGHT if is_shared else 1), least_step)
        targets = np.broadcast_to(episode.logarithms[self._bands], self._anchors.shape)
        if weights.known:
            self._anchors += steps[:, None, None, None] * (targets - self._anchors)
        elif is_shared:
            # Hours of cues that nobody follows would otherwise turn the classes towards whatever varies most at rest.
            pull = (1 - self._settings.self_anchor) * (_PICKED_SHARE if episode.is_picked else 1)
            targets = self._anchors + pull * (targets - self._anchors)
        for index, (band, classifier) in enumerate(self.classifiers.items()):
            if weights.known and shares.any():  # From guesses, the within-class covariance lost accuracy.
                step = max(1 / self._counts.sum(), least_step / len(shares))
                classifier.learn_scatter(
                    np.array([view.logarithms[band] for view in episode.views]), int(shares.argmax()), step
                )
            classifier.move_centroids(targets[:, index], steps)
        if before > 0 and (after := self._separation()) > 0:
            # A shared trial draws the centroids together, though the classes are as far apart as ever. Without this,
            # the probabilities would sink towards chance, and commands would stop.
            for classifier in self.classifiers.values():
                classifier.temperature_ *= (after / before) ** 0.5
        self._prepare()

    def _teach_estimators(self, episode: Episode, shares: Array) -> None:
        """The user's estimator takes whole labels, so it gets the first and the last window of a confident episode."""
        for band, classifier in self.classifiers.items():
            if isinstance(classifier, Custom) and shares.max() >= self._settings.self_confidence:
                inputs = np.array([self._input(episode.views[at], band) for at in (0, -1)])
                classifier.learn(inputs, np.full(len(inputs), shares.argmax()))

    def _separation(self) -> float:
        return sum(classifier.separation() for classifier in self.classifiers.values())

    def arrays(self) -> dict[str, Array]:
        parts = (prefixed(str(band), each.to_arrays()) for band, each in self.classifiers.items())
        return {"counts": self._counts, "anchors": self._anchors} | {
            name: array for part in parts for name, array in part.items()
        }

    def restore(self, arrays: Mapping[str, Array]) -> None:
        for band, classifier in self.classifiers.items():
            classifier.restore(under(str(band), arrays))
        self._counts, self._anchors = np.array(arrays["counts"]), np.array(arrays["anchors"])
        self._prepare()

    def _prepare(self) -> None:
        """Linear classifiers become one matrix, so that a whole bank costs one product."""
        if forms := [form for each in self.classifiers.values() if (form := each.linear_form())]:
            weights = np.zeros((len(forms[0][0]), max(self._bands) + 1, *forms[0][0].shape[1:]))
            weights[:, self._bands] = np.stack([own for own, _ in forms], axis=1)
            self.linear = weights.reshape(len(weights), -1), np.sum([own for _, own in forms], axis=0)
