"""Bringing a stream's timestamps onto the recorder's clock."""

import numpy as np

from ...geometry import Array
from ...signal.eeg.stream import CLOCK_RESET_SECONDS

_STRAY_OFFSET_SECONDS = 0.05
_STRAY_TIME_SECONDS = 60.0
_STEP_SECONDS = 1.0


def synchronized(stamps: Array, offsets: Array) -> Array:
    """Add the `offsets`, rows of (time, offset), interpolated and held at both ends.

    A fitted drift would be extrapolated over decades for a driver that stamps in Unix time, as offsets
    are measured in uptime.
    """
    offsets = _without_strays(offsets[(np.abs(offsets) < 1e12).all(axis=1)])
    if not len(offsets) or not len(stamps):
        return stamps
    with np.errstate(invalid="ignore", over="ignore"):
        clocks = np.split(offsets, np.flatnonzero(np.diff(offsets[:, 0]) < -CLOCK_RESET_SECONDS) + 1)
        if len(clocks) == 1:
            return stamps + _interpolated(stamps, offsets)
        runs = np.split(stamps, np.flatnonzero(np.diff(stamps) < -CLOCK_RESET_SECONDS) + 1)
        if len(runs) != len(clocks):
            clocks = [min(clocks, key=lambda clock: np.abs(clock[:, 0] - run[0]).min()) for run in runs]
        return np.concatenate([run + _interpolated(run, clock) for run, clock in zip(runs, clocks, strict=True)])


def _without_strays(offsets: Array) -> Array:
    """liblsl can record garbage as the last offset of a stream that is closing."""
    if len(offsets) < 3:
        return offsets
    mirrored = np.pad(offsets, ((1, 1), (0, 0)), mode="reflect")
    expected = np.median([mirrored[:-2], offsets, mirrored[2:]], axis=0)
    usual_step = np.quantile(np.abs(np.diff(offsets, axis=0)), 0.5, axis=0, method="lower")
    allowed = np.maximum(10 * usual_step, [_STRAY_TIME_SECONDS, _STRAY_OFFSET_SECONDS])
    return offsets[(np.abs(offsets - expected) <= allowed).all(axis=1)]


def _interpolated(stamps: Array, offsets: Array) -> Array:
    """Where the source's clock jumped ahead, the offset steps instead of sliding."""
    times, values = offsets[np.argsort(offsets[:, 0], kind="stable")].T
    steps = np.flatnonzero(np.abs(np.diff(values)) > np.maximum(_STEP_SECONDS, 0.01 * np.diff(times)))
    middles = (times[steps] + times[steps + 1]) / 2
    times = np.insert(times, np.repeat(steps + 1, 2), np.repeat(middles, 2))
    values = np.insert(values, np.repeat(steps + 1, 2), np.c_[values[steps], values[steps + 1]].ravel())
    return np.interp(stamps, times, values)
