"""Which item's code the EEG follows."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from ...classifiers.decoder import Episode, Examples, Weights
from ...geometry import Array
from ...signal.observation import View
from ...signal.setup import Setup
from ..selection.decoder import SelectionDecoder
from ..selection.extractor import Showing
from ..selection.tally import Comparison
from .edges import LONGEST_STRETCH, RESPONSE_ROWS, ROW_RATE, START, WHITENING_ORDER
from .reconvolution import Reconvolution, with_past
from .stretches import RULES, CodeShowing

_POOL_SECONDS = 10.0  # All the other people together count for this much of a person's own flicker.
_ENOUGH_CODES = 20  # The mean of so many codes holds little of any one of them.
_CLOCK_ROWS = 4  # The codes' clock repeats after two frames at 60 Hz.


def _shared_edges(showing: CodeShowing) -> Array:
    """The mean edges of many codes. With few items, codes that are not on the screen make up the number.

    Those are the items' own codes, inverted and delayed by whole periods of their clock.
    """
    rows, count, _ = showing.edges.shape
    mean = np.full(count, 1 / max(count, 1)) @ showing.edges
    if count >= _ENOUGH_CODES:
        return mean
    first = max(0, RESPONSE_ROWS - 1 - showing.earlier)
    phases = np.arange(rows - first) % _CLOCK_ROWS
    unseen = np.bincount(phases, mean[first:, :START].sum(axis=1) / START) / np.bincount(phases)
    mean[first:, :START] += (1 - count / _ENOUGH_CODES) * (unseen[phases, None] - mean[first:, :START])
    return mean


class CodeDecoder(SelectionDecoder):
    """One learned response predicts the EEG for any code, so the items and their codes may change at any time."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, RULES)
        self._model = Reconvolution()

    @property
    def adapts(self) -> bool:
        return True

    @property
    def centroids(self) -> Array:
        """The covariance of the spatial filters' weights on the newest sample stands in for the target's centroid."""
        filters = self._model.filters[: self._setup.channels]
        pattern = filters @ filters.T
        return np.array([np.eye(len(pattern)) + pattern / (np.trace(pattern) + 1e-12), np.eye(len(pattern))])

    def waveforms(self) -> tuple[Array, Array]:
        """Seconds after an edge, and the recentered EEG then as (rise, fall and start; seconds; channels)."""
        return np.arange(RESPONSE_ROWS) / ROW_RATE, self._model.waveforms()

    def fit(self, examples: Examples) -> None:
        wide, edges = examples.samples, examples.features
        assert wide is not None and edges is not None and examples.recordings is not None

        def compare(own: Array) -> tuple[Array, Array]:
            pairs = [self._compare(*each) for each in zip(wide[own], edges[own, :, None], strict=True)]
            return np.vstack([observed for observed, _ in pairs]), np.concatenate([each[:, 0] for _, each in pairs])

        def fit_so_far(samples: Array, placed: Array) -> Callable[[Array], tuple[Array, Array]]:
            self._model.fit(list(zip(samples, edges[placed], strict=True)))
            return compare

        self._model.fit(list(zip(self._at_own_lags(wide, examples.recordings, fit_so_far), edges, strict=True)))
        if examples.people > 1:
            self._model.rows = min(self._model.rows, _POOL_SECONDS * ROW_RATE)
            self._model.solve(self._model.prior)

    def _compare(self, samples: Array, edges: Array) -> tuple[Array, Array]:
        model = self._model
        rows = len(edges) - RESPONSE_ROWS + 1
        components = with_past(model.clipped(samples), WHITENING_ORDER) @ model.filters
        at_lags = 2 * np.arange(rows)[:, None] + np.arange(len(components) - 2 * rows + 2)
        return components[at_lags].mT.reshape(-1, at_lags.shape[1]), model.predicted(edges)

    def compare(self, samples: Array, showing: Showing) -> Comparison:
        """What all codes share is kept apart, since any flicker on the same clock would fit that part."""
        assert isinstance(showing, CodeShowing)
        edges = np.concatenate([showing.edges, _shared_edges(showing)[:, None]], axis=1)
        observed, predicted = self._compare(samples, edges)
        shared = predicted[:, -1]
        return Comparison(observed, predicted[:, :-1] - shared[:, None], shared, showing.earlier < RESPONSE_ROWS)

    def joined(self, views: list[View]) -> list[View]:
        """A stretch's samples and edges begin with the end of the one before."""
        joined = views[:1]
        for view in views[1:]:
            last, shown = joined[-1], view.stimulus
            before, rows = last.stimulus, last.stimulus.rows
            assert last.samples is not None and view.samples is not None
            follows = (shown.earlier, shown.items, shown.cut) == (before.earlier + rows, before.items, before.cut)
            if follows and rows + shown.rows <= LONGEST_STRETCH:
                both = replace(before, edges=np.concatenate([before.edges[:rows], shown.edges]))
                joined[-1] = replace(
                    last, samples=np.concatenate([last.samples[: 2 * rows], view.samples]), stimulus=both
                )
            else:
                joined.append(view)
        return joined

    def partial_fit(self, episode: Episode, weights: Weights) -> None:
        item, model = max(weights.of, key=weights.of.__getitem__), self._model
        stretches = [
            (view.samples, view.stimulus.edges[:, view.stimulus.items.index(item)])
            for view in episode.views
            if item in view.stimulus.items and view.samples is not None
        ]
        if not stretches:
            return
        products, rows = model.products_of(stretches)
        weight = weights.of[item] * rows
        model.rows = model.rows * (1 - weights.least_step(weight / ROW_RATE)) + weight
        model.products = model.products + weight / model.rows * (products - model.products)
        model.solve(model.prior)

    def arrays(self) -> dict[str, Array]:
        model = self._model
        return {"products": model.products, "rows": np.array(float(model.rows)), "prior": np.array(model.prior)}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        model, (peak, size) = self._model, arrays["prior"].tolist()
        model.products, model.rows, model.prior = np.array(arrays["products"]), float(arrays["rows"]), (peak, size)
        model.solve(model.prior)
