"""A classifier for each band, with their scores added."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...classifiers import new_classifier
from ...classifiers.held_out import fit_temperature, trial_folds
from ...classifiers.incremental import incremental_steps
from ...engine.decoder import ClassDecoder, Examples, prefixed, under
from ...geometry import Array, logm
from ...signal.observation import View
from ...signal.setup import Setup
from .lesson import TrialLesson
from .prior import blended


class BandDecoder(ClassDecoder):
    """Uses the given `bands` of each observation, by default all."""

    def __init__(self, setup: Setup, bands: Sequence[int] | None = None) -> None:
        self._bands = list(range(len(setup.bands)) if bands is None else bands)
        self._all_bands = len(setup.bands)
        self.classifiers = [new_classifier(setup.settings, setup.estimator) for _ in self._bands]
        self._linear: tuple[Array, Array] | None = None
        self._counts = np.zeros(0)  # The trials behind each class's centroid.
        self._anchors = np.zeros(0)  # The centroids' logarithms as trials of a known class left them.

    @property
    def adapts(self) -> bool:
        return self.classifiers[0].adapts

    @property
    def centroids(self) -> Array:
        return np.stack([each.centroids_ for each in self.classifiers], axis=1)

    def fit(self, examples: Examples) -> None:
        labels, trials = examples.labels, examples.trials
        self._counts = np.array([len(np.unique(trials[labels == k])) for k in range(labels.max() + 1)], dtype=float)
        self._counts += examples.prior.trials if examples.prior else 0
        held_out = [self._fit_band(index, examples) for index in range(len(self._bands))]
        if len(held_out) > 1 or examples.prior:
            # The bands overlap, so their sum is surer than it should be.
            total = sum(scores / each.temperature_ for scores, each in zip(held_out, self.classifiers, strict=True))
            temperature = fit_temperature(np.asarray(total), labels, trials)
            for classifier in self.classifiers:
                classifier.temperature_ *= temperature
        self._anchors = logm(self.centroids) if self.adapts else self._anchors
        self._prepare()

    def _fit_band(self, index: int, examples: Examples) -> Array:
        """Fit one classifier, and give its held-out scores."""
        classifier, band, labels, trials = self.classifiers[index], self._bands[index], examples.labels, examples.trials
        matrices = examples.whitened[:, band]
        if examples.prior is None:
            return classifier.fit_and_hold_out(matrices, labels, trials)
        scores = classifier.fit_and_hold_out(blended(examples, band, np.ones(len(labels), bool)), labels, trials)
        # Blended windows are nearer to the prior than new ones will be, so score the person's own.
        for held in trial_folds(labels, trials, classifier.folds):
            other = classifier.as_fitted_settings().fit_only(
                blended(examples, band, ~held), labels[~held], trials[~held]
            )
            scores[held] = other.scores(matrices[held])
        classifier.temperature_ = fit_temperature(scores, labels, trials)
        return scores

    def evidence(self, view: View) -> list[float]:
        if self._linear:
            return (self._linear[0].dot(view.logarithms.ravel()) + self._linear[1]).tolist()
        scores = (
            each.window_scores(view.whitened[band], view.logarithms[band]) / each.temperature_
            for band, each in zip(self._bands, self.classifiers, strict=True)
        )
        return np.asarray(sum(scores)).tolist()

    def learn(self, lesson: TrialLesson) -> None:
        self._learn_trial(lesson)
        self._prepare()

    def _learn_trial(self, lesson: TrialLesson) -> None:
        """The within-class covariance learns only from a known class. From guesses it lost accuracy."""
        known, is_shared = len(self._counts), np.count_nonzero(lesson.weights) > 1
        before = self._separation() if is_shared else 0.0
        steps = incremental_steps(self._counts, lesson.weights[:known], lesson.least_step)
        lesson.steps = np.pad(steps, (0, len(lesson.weights) - known))
        if lesson.label is not None:
            self._anchors += steps[:, None, None, None] * (lesson.logarithms[self._bands] - self._anchors)
        if lesson.anchor:
            lesson.targets = lesson.anchor * self._anchors + (1 - lesson.anchor) * lesson.logarithms
        for band, classifier in zip(self._bands, self.classifiers, strict=True):
            if lesson.label is not None and lesson.label < known:
                step = max(1 / self._counts.sum(), lesson.least_step / known)
                classifier.learn_scatter(
                    np.array([each.logarithms[band] for each in lesson.windows]), lesson.label, step
                )
            targets = lesson.logarithms[band] if lesson.targets is None else lesson.targets[:, band]
            classifier.move_centroids(targets, steps)
        if before > 0 and (after := self._separation()) > 0:
            # A shared trial draws the centroids together, though the classes are as far apart as ever. Without this,
            # the probabilities would sink towards chance, and commands would stop.
            for classifier in self.classifiers:
                classifier.temperature_ *= (after / before) ** 0.5

    def _separation(self) -> float:
        return sum(classifier.separation() for classifier in self.classifiers)

    def score(self, lesson: TrialLesson) -> float | None:
        """The probability that it gives to the cued class or, where that is not known, to its own choice."""
        probabilities = lesson.probabilities(self)
        return float(probabilities.max() if lesson.label is None else probabilities[lesson.label])

    def arrays(self) -> dict[str, Array]:
        parts = (
            prefixed(str(band), each.to_arrays()) for band, each in zip(self._bands, self.classifiers, strict=True)
        )
        counts = {"counts": self._counts, "anchors": self._anchors}
        return counts | {name: array for part in parts for name, array in part.items()}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        for band, classifier in zip(self._bands, self.classifiers, strict=True):
            classifier.restore(under(str(band), arrays))
        self._counts, self._anchors = np.array(arrays["counts"]), np.array(arrays["anchors"])
        self._prepare()

    def _prepare(self) -> None:
        """Linear classifiers become one matrix, so that a whole bank costs one product."""
        forms = [form for each in self.classifiers if (form := each.linear_form())]
        if forms:
            weights = np.zeros((len(forms[0][0]), self._all_bands, *forms[0][0].shape[1:]))
            weights[:, self._bands] = np.stack([own for own, _ in forms], axis=1)
            self._linear = weights.reshape(len(weights), -1), np.sum([own for _, own in forms], axis=0)
