"""The low-rate `monitor` message, for displays."""

import numpy as np

from ..data.messages import Electrode, Monitor
from ..geometry import Array, logm
from ..model import Model
from ..pipeline import LivePipeline
from ..signal.inspection import inspect_electrodes
from .acquisition import Acquisition

_INSPECT_SECONDS = 2.0
_INSPECT_EVERY = 1.0


def _plane(model: Model) -> Array:
    """The two tangent directions in which the classes differ most. With two classes, the second is overall power."""
    contrasts = (model.patterns - model.patterns.mean(axis=0)).reshape(len(model.patterns), -1)
    axes = np.linalg.svd(contrasts, full_matrices=False)[2][:2]
    if len(contrasts) == 2:
        power = np.eye(len(model.channels)).ravel()
        power -= (power @ axes[0]) * axes[0]
        axes[1] = power / (np.linalg.norm(power) + 1e-12)
    axes[0] *= -1 if contrasts[0] @ axes[0] > 0 else 1  # The first class goes on the left.
    return axes


class MonitorView:
    """Keeps what changes slowly, so that a message costs the live loop little."""

    def __init__(self) -> None:
        self._electrodes: list[Electrode] = []
        self._inspected = -np.inf
        self._model: Model | None = None
        self._axes = self._centroids = np.empty(0)
        self._points: dict[str, tuple[float, float]] = {}

    def message(self, now: float, acquisition: Acquisition, pipeline: LivePipeline | None) -> Monitor:
        if acquisition.eeg is None or acquisition.recent.seconds < _INSPECT_SECONDS / 2:
            return Monitor(time=now, electrodes=[], window=None, centroids={})
        if now - self._inspected >= _INSPECT_EVERY:
            self._electrodes = inspect_electrodes(
                acquisition.eeg.source, acquisition.recent.arrays(_INSPECT_SECONDS)[0]
            )
            self._inspected = now
        if pipeline is None:
            return Monitor(time=now, electrodes=self._electrodes, window=None, centroids={})
        logarithm, centroids = pipeline.tangent_state
        if pipeline.model is not self._model:
            self._model, self._axes, self._centroids = pipeline.model, _plane(pipeline.model), np.empty(0)
        if not np.array_equal(centroids, self._centroids):
            self._centroids = centroids.copy()
            self._points = dict(zip(pipeline.model.classes, map(self._point, logm(centroids)), strict=True))
        window = None if logarithm is None else self._point(logarithm)
        return Monitor(time=now, electrodes=self._electrodes, window=window, centroids=self._points)

    def _point(self, logarithm: Array) -> tuple[float, float]:
        x, y = (self._axes @ logarithm.ravel()).round(4).tolist()
        return x, y
