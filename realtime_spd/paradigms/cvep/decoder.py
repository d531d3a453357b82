"""Which item's code the EEG follows."""

from collections.abc import Callable, Mapping

import numpy as np

from ...engine.adaptation.teacher import step_for
from ...engine.decoder import Examples
from ...geometry import Array
from ...signal.setup import Setup
from ..selection.decoder import SelectionDecoder, SelectionLesson
from ..selection.extractor import Showing
from .edges import RESPONSE_ROWS, ROW_RATE, WHITENING_ORDER
from .reconvolution import Reconvolution, with_past
from .stretches import RULES, CodeShowing

_POOL_SECONDS = 10.0  # All the other people together count for this much of a person's own flicker.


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

    def compare(self, samples: Array, showing: Showing) -> tuple[Array, Array]:
        """What several codes share is taken out, since any flicker on the same clock would fit that part."""
        assert isinstance(showing, CodeShowing)
        observed, predicted = self._compare(samples, showing.edges)
        shared = predicted.mean(axis=1, keepdims=True) if len(showing.items) > 1 else 0.0
        return observed - shared, predicted - shared

    def learn(self, lesson: SelectionLesson) -> None:
        item, model = max(lesson.shares, key=lesson.shares.__getitem__, default=None), self._model
        stretches = [
            (samples, showing.edges[:, showing.items.index(item)])
            for showing, samples in lesson.shown
            if item in showing.items and isinstance(showing, CodeShowing)
        ]
        if not stretches:
            return
        products, rows = model.products_of(stretches)
        weight = lesson.weight * rows
        model.rows = model.rows * (1 - step_for(weight / ROW_RATE, lesson.half_life)) + weight
        model.products = model.products + weight / model.rows * (products - model.products)
        model.solve(model.prior)

    def arrays(self) -> dict[str, Array]:
        model = self._model
        return {"products": model.products, "rows": np.array(float(model.rows)), "prior": np.array(model.prior)}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        model, (peak, size) = self._model, arrays["prior"].tolist()
        model.products, model.rows, model.prior = np.array(arrays["products"]), float(arrays["rows"]), (peak, size)
        model.solve(model.prior)
