"""A classifier for each band, with their scores added."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...classifiers import new_classifier
from ...classifiers.held_out import fit_temperature, trial_folds
from ...decoder import ClassDecoder, ClassLesson, Examples, prefixed, under
from ...geometry import Array, expm
from ...signal.observation import View
from ...signal.setup import Setup
from .prior import blended


class BandDecoder(ClassDecoder):
    """Uses the given `bands` of each observation, by default all."""

    def __init__(self, setup: Setup, bands: Sequence[int] | None = None) -> None:
        self._bands = list(range(len(setup.bands)) if bands is None else bands)
        self._all_bands = len(setup.bands)
        self.classifiers = [new_classifier(setup.settings, setup.estimator) for _ in self._bands]
        self._linear: tuple[Array, Array] | None = None

    @property
    def adapts(self) -> bool:
        return self.classifiers[0].adapts

    @property
    def centroids(self) -> Array:
        return np.stack([each.centroids_ for each in self.classifiers], axis=1)

    def fit(self, examples: Examples) -> None:
        labels, trials = examples.labels, examples.trials
        held_out = [self._fit_band(index, examples) for index in range(len(self._bands))]
        if len(held_out) > 1 or examples.prior:
            # The bands overlap, so their sum is surer than it should be.
            total = sum(scores / each.temperature_ for scores, each in zip(held_out, self.classifiers, strict=True))
            temperature = fit_temperature(np.asarray(total), labels, trials)
            for classifier in self.classifiers:
                classifier.temperature_ *= temperature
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

    def learn(self, lesson: ClassLesson) -> None:
        for band, classifier in zip(self._bands, self.classifiers, strict=True):
            classifier.partial_fit(expm(lesson.logarithms[band])[None], [lesson.label], step=lesson.step)
        self._prepare()

    def arrays(self) -> dict[str, Array]:
        parts = (
            prefixed(str(band), each.to_arrays()) for band, each in zip(self._bands, self.classifiers, strict=True)
        )
        return {name: array for part in parts for name, array in part.items()}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        for band, classifier in zip(self._bands, self.classifiers, strict=True):
            classifier.restore(under(str(band), arrays))
        self._prepare()

    def _prepare(self) -> None:
        """Linear classifiers become one matrix, so that a whole bank costs one product."""
        forms = [form for each in self.classifiers if (form := each.linear_form())]
        if forms:
            weights = np.zeros((len(forms[0][0]), self._all_bands, *forms[0][0].shape[1:]))
            weights[:, self._bands] = np.stack([own for own, _ in forms], axis=1)
            self._linear = weights.reshape(len(weights), -1), np.sum([own for _, own in forms], axis=0)
