"""A fixed plane of the tangent space, in which displays draw the newest window and the centroids."""

import numpy as np

from ..engine.model import Model
from ..engine.pipeline import LivePipeline
from ..geometry import Array

Point = tuple[float, float]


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


class TangentPlane:
    """The plane is that of the model as it was loaded, so it stands still while the centroids move."""

    def __init__(self) -> None:
        self._model: Model | None = None
        self._axes = np.empty(0)

    def place(self, pipeline: LivePipeline | None) -> tuple[Point | None, dict[str, Point]]:
        """The newest window, if it was usable, and each class's centroid."""
        if pipeline is None or not pipeline.model.patterns.any():
            return None, {}
        if pipeline.model is not self._model:
            self._model, self._axes = pipeline.model, _plane(pipeline.model.patterns)
        logarithms, patterns = pipeline.tangent_state
        centroids = dict(zip(pipeline.model.classes, map(self._point, patterns), strict=True))
        return None if logarithms is None else self._point(logarithms), centroids

    def _point(self, logarithms: Array) -> Point:
        x, y = (self._axes @ logarithms.ravel()).round(4).tolist()
        return x, y
