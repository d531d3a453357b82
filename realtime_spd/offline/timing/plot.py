"""The picture of a measurement of timing."""

import io

import numpy as np
from matplotlib.figure import Figure

from .measurement import Timing

_MOST_FLASHES_DRAWN = 100
_AROUND_SECONDS = 0.05


def plot(timing: Timing) -> bytes:
    """A PNG of the light around the markers, and of each marker's delay."""
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    light, course = figure.subplots(1, 2)
    first, last = min(0, timing.delay) - _AROUND_SECONDS, max(0, timing.delay) + _AROUND_SECONDS
    for marked in timing.marked[:: -(-len(timing.marked) // _MOST_FLASHES_DRAWN)]:
        near = slice(*np.searchsorted(timing.times, [marked + first, marked + last]))
        light.plot(1000 * (timing.times[near] - marked), timing.level[near], color="C0", alpha=0.2, linewidth=1)
    light.axvline(0, color="gray")
    light.axvline(1000 * timing.delay, color="C1", linestyle="--")
    light.set(title="The light at each flash", xlabel="Time from the marker (ms)", ylabel="Dark to light", yticks=[])

    seconds, delays, late = timing.marked - timing.marked[0], 1000 * timing.delays, timing.late
    missing = np.isnan(delays)
    course.axhline(1000 * timing.delay, color="C1", linestyle="--", label="median")
    course.plot(seconds[~late], delays[~late], ".", color="C0", markersize=4)
    course.plot(seconds[late], delays[late], "^", color="C3", markersize=5, label="late")
    course.plot(seconds[missing], np.full(missing.sum(), 1000 * timing.delay), "x", color="black", label="missing")
    course.set(title="The delay of each flash", xlabel="Time (s)", ylabel="Delay (ms)")
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(picture := io.BytesIO(), format="png", dpi=100)
    return picture.getvalue()
