"""Whether a flash lit what the person attends to."""

from collections.abc import Mapping

import numpy as np
from sklearn.linear_model import LogisticRegression

from ...classifiers import Classifier, new_classifier
from ...config.constants import Constants
from ...decoder import ClassDecoder, ClassLesson, Examples, prefixed, under
from ...geometry import Array, expm, logm, symmetrize
from ...geometry.logarithm import exact_logarithm
from ...signal.observation import View
from ...signal.setup import Setup
from .toeplitz import ToeplitzLDA
from .xdawn import XdawnCovariances

_FOLDS = 5


class FlashConstants(Constants, frozen=True):
    epoch_clip: float = 4.0
    toeplitz_shrinkage: float = 0.05


class FlashDecoder(ClassDecoder):
    """xDAWN covariances under a Riemannian classifier, joined with a linear discriminant on the samples.

    The sum is scaled to a log likelihood ratio on held-out stretches, since stopping early rests on that scale.
    """

    def __init__(self, setup: Setup) -> None:
        self._setup, self._constants = setup, setup.constants(FlashConstants)
        self._covariances = XdawnCovariances()
        self._classifier = new_classifier(setup.settings, setup.estimator)
        self._linear = ToeplitzLDA(self._constants.toeplitz_shrinkage)
        self._scale = np.zeros(3)  # The weights of the two scores, and an intercept.

    @property
    def adapts(self) -> bool:
        return self._classifier.adapts

    @property
    def centroids(self) -> Array:
        return self._classifier.centroids_

    def fit(self, examples: Examples) -> None:
        assert examples.samples is not None
        epochs, labels = self._clipped(examples.samples), examples.labels
        self._fit_parts(epochs, labels)
        scores = self._scores(epochs)
        for held in np.array_split(np.arange(len(labels)), _FOLDS):
            others = np.delete(np.arange(len(labels)), held)
            if len(held) and len(set(labels[others])) == 2:
                (other := FlashDecoder(self._setup))._fit_parts(epochs[others], labels[others])
                scores[held] = other._scores(epochs[held])
        shares = 1 / (scores.std(axis=0) + 1e-12)
        line = LogisticRegression(class_weight="balanced").fit((scores @ shares)[:, None], labels)
        # A slope under zero is chance, and must not become a confident reversal.
        self._scale = np.r_[shares * line.coef_[0], line.intercept_] * (line.coef_[0, 0] > 0)

    def _fit_parts(self, epochs: Array, labels: Array) -> None:
        self._covariances.fit(epochs, labels)
        self._classifier.fit_only(symmetrize(self._covariances.transform(epochs)), labels, None)
        self._linear.fit(_halved(epochs), labels)

    def _scores(self, epochs: Array) -> Array:
        riemannian = self._classifier.scores(self._covariances.transform(epochs))
        return np.column_stack([riemannian[:, 1] - riemannian[:, 0], self._linear.score(_halved(epochs))])

    def evidence(self, view: View) -> list[float]:
        assert view.samples is not None
        epoch = self._clipped(view.samples)
        matrices = self._covariances.transform(epoch[None])
        first, second = self._classifier.window_scores(matrices[0], exact_logarithm(matrices[0])).tolist()
        riemannian, linear, intercept = self._scale.tolist()
        return [0.0, riemannian * (second - first) + linear * float(self._linear.score(_halved(epoch))) + intercept]

    def learn(self, lesson: ClassLesson) -> None:
        assert lesson.samples is not None
        epochs = self._clipped(lesson.samples)
        mean = expm(logm(self._covariances.transform(epochs)).mean(axis=0))
        self._classifier.partial_fit(mean[None], [lesson.label], step=lesson.step)
        self._linear.move(lesson.label, _halved(epochs).mean(axis=0), lesson.step)

    def arrays(self) -> dict[str, Array]:
        arrays = {"scale": self._scale}
        for name, part in self._parts().items():
            arrays |= prefixed(name, part.to_arrays())
        return arrays

    def restore(self, arrays: Mapping[str, Array]) -> None:
        self._scale = np.array(arrays["scale"])
        for name, part in self._parts().items():
            part.restore(under(name, arrays))

    def _parts(self) -> dict[str, XdawnCovariances | Classifier | ToeplitzLDA]:
        return {"xdawn": self._covariances, "classifier": self._classifier, "linear": self._linear}

    def _clipped(self, epochs: Array) -> Array:
        """Recentered samples have a spread near one, so a fixed limit keeps a blink from outweighing the rest."""
        limit = self._constants.epoch_clip
        return np.minimum(np.maximum(epochs, -limit), limit)


def _halved(epochs: Array) -> Array:
    return epochs[..., ::2, :] + epochs[..., 1::2, :]
