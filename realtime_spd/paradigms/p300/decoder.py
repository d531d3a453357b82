"""Whether a flash lit what the person attends to."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...classifiers import Classifier, new_classifier
from ...engine.adaptation.teacher import step_for
from ...engine.decoder import Examples, prefixed, probabilities_of, under
from ...geometry import Array, expm, logm, symmetrize
from ...signal.eeg.flashes import target_label
from ...signal.setup import Setup
from ..selection.decoder import SelectionDecoder, SelectionLesson
from ..selection.extractor import Showing
from .epochs import EPOCH_BINS, RULES
from .separation import Separation
from .toeplitz import ToeplitzLDA
from .xdawn import XdawnCovariances

_FOLDS = 5
_POOL_TARGETS = 30.0  # All the other people together count as one letter's worth of flashes.


_EPOCH_CLIP = 4.0


class FlashDecoder(SelectionDecoder):
    """xDAWN covariances under a Riemannian classifier, joined with a linear discriminant on the samples.

    Both learn by the incremental mean: the class centroids, the mean epochs and the noise covariance. The xDAWN
    filters stay as trained, since the centroids are expressed in them. Here the target is always class 1.
    """

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, RULES)
        self._target = target_label(setup.classes)
        self._covariances = XdawnCovariances()
        self._classifier = new_classifier(setup.settings, setup.estimator)
        self._linear = ToeplitzLDA()
        self._separation = Separation()
        self._targets = 0.0  # How many target flashes it is worth so far.

    @property
    def adapts(self) -> bool:
        return self._classifier.adapts

    @property
    def centroids(self) -> Array:
        return self._classifier.centroids_[:: 1 if self._target else -1]

    def fit(self, examples: Examples) -> None:
        assert examples.samples is not None and examples.recordings is not None
        wide, labels = self._clipped(examples.samples), (examples.labels == self._target).astype(int)

        def fit_so_far(epochs: Array, placed: Array) -> Callable[[Array], tuple[Array, Array]]:
            if len(set(labels[placed])) < 2:
                return lambda own: (np.zeros((own.sum(), 1)), labels[own])
            self._linear.fit(halved(epochs), labels[placed])
            return lambda own: (
                np.array([self._linear.score(halved(self._at_lags(e))) for e in wide[own]]),
                labels[own],
            )

        epochs = self._at_own_lags(wide, examples.recordings, fit_so_far)
        self._fit_parts(epochs, labels)
        scores = np.empty((len(labels), 2))
        for held in np.array_split(np.arange(len(labels)), min(_FOLDS, len(labels))):
            others, scorer = np.delete(np.arange(len(labels)), held), self
            if len(set(labels[others])) == 2:
                (scorer := FlashDecoder(self._setup))._fit_parts(epochs[others], labels[others])
            scores[held] = scorer._scores(epochs[held])
        self._separation.move(scores, labels, 1.0)
        self._targets = min(float(labels.sum()), _POOL_TARGETS if examples.people > 1 else np.inf)

    def _fit_parts(self, epochs: Array, labels: Array) -> None:
        self._covariances.fit(epochs, labels)
        self._classifier.fit_only(symmetrize(self._covariances.transform(epochs)), labels, None)
        self._linear.fit(halved(epochs), labels)

    def _scores(self, epochs: Array) -> Array:
        """(epochs, 2): the Riemannian score and the linear one."""
        riemannian = self._classifier.scores(self._covariances.transform(epochs))
        linear = self._linear.score(halved(epochs)) / self._linear.spread
        return np.column_stack([riemannian[:, 1] - riemannian[:, 0], linear])

    def _at_lags(self, samples: Array) -> Array:
        return sliding_window_view(samples, EPOCH_BINS, axis=0).mT

    def compare(self, samples: Array, showing: Showing) -> tuple[Array, Array]:
        observed = self._separation.standardized(self._scores(self._at_lags(self._clipped(samples))))
        return observed[None], np.full((1, len(showing.items)), self._separation.distance)

    def probabilities(self, samples: Array) -> list[float]:
        (score,), distance = (
            self._separation.standardized(self._scores(self._clipped(samples)[None])),
            self._separation.distance,
        )
        return probabilities_of([0.0, float(distance * (score - distance / 2))])[:: 1 if self._target else -1]

    def learn(self, lesson: SelectionLesson) -> None:
        """Each flash counts as a target by the probability that it lit the attended item."""
        epochs = self._clipped(np.array([samples for _, samples in lesson.shown]))
        shares = np.array(
            [
                sum(lesson.shares.get(item, 0.0) for item in showing.items)
                if showing.items
                else showing.label == self._target
                for showing, _ in lesson.shown
            ],
            dtype=float,
        ).clip(0, 1)
        if not 0 < shares.sum() < len(shares):
            return
        self._targets += (targets := lesson.weight * float(shares.sum()))
        # Both classes move at the pace of the rarer, or a shift common to both would come between them.
        step = max(targets / self._targets, step_for(targets * self._setup.settings.signal.window, lesson.half_life))
        self._separation.move(self._scores(epochs), shares, step)
        logarithms = logm(self._covariances.transform(epochs))
        means = [np.average(logarithms, axis=0, weights=weights) for weights in (1 - shares, shares)]
        self._classifier.partial_fit(symmetrize(expm(np.array(means))), [0, 1], step=step)
        self._linear.learn(halved(epochs), shares, step)

    def arrays(self) -> dict[str, Array]:
        parts = (prefixed(name, part.to_arrays()) for name, part in self._parts().items())
        return {key: array for part in parts for key, array in part.items()} | {"targets": np.array(self._targets)}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        for name, part in self._parts().items():
            part.restore(under(name, arrays))
        self._targets = float(arrays["targets"])

    def _parts(self) -> dict[str, XdawnCovariances | Classifier | ToeplitzLDA | Separation]:
        return {
            "xdawn": self._covariances,
            "classifier": self._classifier,
            "linear": self._linear,
            "separation": self._separation,
        }

    def _clipped(self, epochs: Array) -> Array:
        """Recentered samples have a spread near one, so a fixed limit keeps a blink from outweighing the rest."""
        limit = _EPOCH_CLIP
        return np.minimum(np.maximum(epochs, -limit), limit)


def halved(epochs: Array) -> Array:
    return epochs[..., ::2, :] + epochs[..., 1::2, :]
