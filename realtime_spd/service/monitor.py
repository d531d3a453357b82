"""The low-rate `monitor` message, for displays."""

import numpy as np

from ..geometry import Array
from ..messages.feed import Electrode, Monitor
from ..model import Model
from ..pipeline import LivePipeline
from ..signal.inspection import inspect_electrodes
from .acquisition import Acquisition

_INSPECT_SECONDS = 2.0
_INSPECT_EVERY = 1.0


def _plane(patterns: Array) -> Array:
    """The two tangent directions in which the classes differ most. With two classes, the second is overall power."""
    contrasts = (patterns - patterns.mean(axis=0)).reshape(len(patterns), -1)
    axes = np.linalg.svd(contrasts, full_matrices=False)[2][:2]
    if len(contrasts) == 2:
        power = np.broadcast_to(np.eye(patterns.shape[-1]), patterns.shape[1:]).flatten()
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
        self._axes = np.empty(0)

    def message(self, now: float, acquisition: Acquisition, pipeline: LivePipeline | None) -> Monitor:
        if acquisition.eeg is None or acquisition.recent.seconds < _INSPECT_SECONDS / 2:
            return Monitor(time=now, electrodes=[], window=None, centroids={})
        if now - self._inspected >= _INSPECT_EVERY:
            self._electrodes = inspect_electrodes(
                acquisition.eeg.source, acquisition.recent.arrays(_INSPECT_SECONDS)[0]
            )
            self._inspected = now
        if pipeline is None or not pipeline.model.patterns.any():
            return Monitor(time=now, electrodes=self._electrodes, window=None, centroids={})
        if pipeline.model is not self._model:
            self._model, self._axes = pipeline.model, _plane(pipeline.model.patterns)
        logarithms, patterns = pipeline.tangent_state
        centroids = dict(zip(pipeline.model.classes, map(self._point, patterns), strict=True))
        window = None if logarithms is None else self._point(logarithms)
        return Monitor(time=now, electrodes=self._electrodes, window=window, centroids=centroids)

    def _point(self, logarithms: Array) -> tuple[float, float]:
        x, y = (self._axes @ logarithms.ravel()).round(4).tolist()
        return x, y
