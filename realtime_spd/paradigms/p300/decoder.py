"""Whether a flash lit what the person attends to."""

from collections.abc import Callable, Mapping
from copy import copy
from typing import Any

import numpy as np
from sklearn.base import clone

from ...classifiers import Classifier, new_classifier
from ...classifiers.custom import Custom
from ...classifiers.decoder import Episode, Examples, Weights, prefixed, probabilities_of, under
from ...geometry import Array, expm, logm, sqrtm, symmetrize
from ...signal.eeg.flashes import target_label
from ...signal.setup import Setup
from ..selection.decoder import SelectionDecoder, cropped
from ..selection.extractor import Showing
from ..selection.tally import Comparison
from .epochs import EPOCH_BINS, LAG_REACH, RULES
from .separation import Separation
from .toeplitz import ToeplitzLDA
from .xdawn import XdawnCovariances

_FOLDS = 5
_POOL_TARGETS = 30.0  # All the other people together count as one letter's worth of flashes.


_WEIGHT_ROWS = np.arange(EPOCH_BINS // 2)
_ROWS_BY_LAG = np.arange(2 * LAG_REACH + 1)[:, None] + 2 * _WEIGHT_ROWS
_EPOCH_CLIP = 4.0


class FlashDecoder(SelectionDecoder):
    """xDAWN covariances under a Riemannian classifier, joined with a linear discriminant on the samples.

    Both learn by the incremental mean: the class centroids, the mean epochs and the noise covariance. The xDAWN
    filters stay as trained, since the centroids are expressed in them. Here the target is always class 1.
    The user's own classifier decides alone, and the linear one then only looks for the lag.
    """

    classifies_stimuli = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, RULES)
        self._target = target_label(setup.classes)
        self._covariances = XdawnCovariances()
        self._classifier = new_classifier(setup.settings, setup.estimator)
        self._linear = ToeplitzLDA()
        self._separation = Separation(with_linear=not isinstance(self._classifier, Custom))
        self._targets = 0.0  # How many target flashes it is worth so far.

    @property
    def adapts(self) -> bool:
        return self._classifier.adapts

    @property
    def estimator(self) -> Any:
        return getattr(self._classifier, "fitted", None)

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
                np.array([self._linear_at_lags(each) for each in wide[own]]),
                labels[own],
            )

        if isinstance(self._classifier, Custom) and examples.reference is not None:
            self._classifier.colour = sqrtm(examples.reference[0])
        epochs = self._at_own_lags(wide, examples.recordings, fit_so_far)
        self._fit_parts(epochs, labels)
        scores = np.empty((len(labels), 2))
        for held in np.array_split(np.arange(len(labels)), min(_FOLDS, len(labels))):
            others, scorer = np.delete(np.arange(len(labels)), held), self
            if len(set(labels[others])) == 2:
                (scorer := copy(self))._covariances, scorer._linear = XdawnCovariances(), ToeplitzLDA()
                scorer._classifier = clone(self._classifier)
                scorer._fit_parts(epochs[others], labels[others])
            scores[held] = scorer._scores(epochs[held])
        self._separation.move(scores, labels, 1.0)
        self._targets = min(float(labels.sum()), _POOL_TARGETS if examples.people > 1 else np.inf)

    def _fit_parts(self, epochs: Array, labels: Array) -> None:
        self._covariances.fit(epochs, labels)
        self._classifier.fit_only(self._inputs(epochs), labels, None)
        self._linear.fit(halved(epochs), labels)

    def _inputs(self, epochs: Array) -> Array:
        return epochs if self._setup.takes_windows else symmetrize(self._covariances.transform(epochs))

    def _scores(self, epochs: Array) -> Array:
        """(epochs, 2): the Riemannian score and the linear one."""
        riemannian = self._classifier.scores(self._inputs(epochs))
        linear = self._linear.score(halved(epochs)) / self._linear.spread
        return np.column_stack([riemannian[:, 1] - riemannian[:, 0], linear])

    def _linear_at_lags(self, samples: Array) -> Array:
        """Each row meets each row of weights in one product, whose diagonals add up to the lags' scores."""
        products = (samples[:-1] + samples[1:]).dot(self._linear.weights.reshape(-1, samples.shape[1]).T)
        return (
            products[_ROWS_BY_LAG[: len(samples) - EPOCH_BINS + 1], _WEIGHT_ROWS].sum(axis=1) + self._linear.intercept
        )

    def compare(self, samples: Array, showing: Showing) -> Comparison:
        """The costly Riemannian score is taken only at the likeliest lag. The linear one is enough to find another."""
        clipped = self._clipped(samples)
        linear = self._linear_at_lags(clipped) / self._linear.spread
        middle, observed = len(linear) // 2, self._separation.linear_alone(linear)
        other, target = self._classifier.window_scores(self._inputs(cropped(clipped, middle)[None])[0]).tolist()
        observed[middle] = self._separation.standardized(np.array([target - other, linear[middle]]))
        return Comparison(observed[None], np.full((1, len(showing.items)), self._separation.distance))

    def probabilities(self, compared: Comparison) -> list[float]:
        score, distance = compared.observed.item(compared.observed.size // 2), self._separation.distance
        return probabilities_of([0.0, distance * (score - distance / 2)])[:: 1 if self._target else -1]

    def partial_fit(self, episode: Episode, weights: Weights) -> None:
        """Each flash counts as a target by the probability that it lit the attended item."""
        epochs, weight = self._clipped(np.array([view.samples for view in episode.views])), sum(weights.of.values())
        shares = np.array([self._target_share(view.stimulus, weights) for view in episode.views]) / weight
        if not 0 < shares.sum() < len(shares):
            return
        self._targets += (targets := weight * float(shares.sum()))
        # Both classes move at the pace of the rarer, or a shift common to both would come between them.
        step = max(targets / self._targets, weights.least_step(targets * self._setup.settings.signal.window))
        self._separation.move(self._scores(epochs), shares := shares.clip(0, 1), step)
        self._linear.learn(halved(epochs), shares, step)
        if not isinstance(self._classifier, Custom):
            logarithms = logm(self._inputs(epochs))
            means = [np.average(logarithms, axis=0, weights=own) for own in (1 - shares, shares)]
            self._classifier.partial_fit(symmetrize(expm(np.array(means))), [0, 1], step=step)
        elif max(weights.of.values()) >= self._setup.settings.adaptation.self_confidence:
            self._classifier.learn(self._inputs(epochs), shares.round().astype(int))

    def _target_share(self, showing: Showing, weights: Weights) -> float:
        return (
            sum(weights.of.get(item, 0.0) for item in showing.items) if showing.items else showing.label == self._target
        )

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
        return np.minimum(np.maximum(epochs, -_EPOCH_CLIP), _EPOCH_CLIP)


def halved(epochs: Array) -> Array:
    return epochs[..., ::2, :] + epochs[..., 1::2, :]
