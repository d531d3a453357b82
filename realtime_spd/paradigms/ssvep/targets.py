"""Which flicker frequencies can be told apart."""

from collections.abc import Mapping
from itertools import permutations

import numpy as np

from ... import limits
from ...errors import UserError
from ...geometry import Array
from ...interface.settings import REST, check_class_names, is_rest

MAINS_HZ = (50.0, 60.0)
MAINS_WIDTH_HZ = 1.0
_RANGE_HZ = (4.0, 90.0)
_ROUNDING = 1e-6


def check_targets(targets: Mapping[str, float], window: float) -> None:
    if len(targets) < 2:
        raise UserError("SSVEP needs two or more targets, as in --target left=13 --target right=17.")
    limits.require_at_most(len(targets), limits.TARGETS, "Targets")
    if any(map(is_rest, targets)):
        raise UserError("A target cannot be named rest, which means looking at none. Choose another name.")
    check_class_names([*(name.casefold() for name in targets), REST])
    for name, hertz in targets.items():
        if not _RANGE_HZ[0] <= hertz <= _RANGE_HZ[1]:
            raise UserError(f"Target {name} is at {hertz:g} Hz. Choose {_RANGE_HZ[0]:g} to {_RANGE_HZ[1]:g} Hz.")
        if any(abs(hertz - mains) < MAINS_WIDTH_HZ for mains in MAINS_HZ):
            raise UserError(
                f"Target {name} at {hertz:g} Hz is on a mains frequency, whose hum would pass for it. "
                f"Move it {MAINS_WIDTH_HZ:g} Hz or more from 50 and 60."
            )
    resolution = 1 / window
    for (low, slower), (high, faster) in permutations(targets.items(), 2):
        pair = f"Targets {low} ({slower:g} Hz) and {high} ({faster:g} Hz)"
        if 0 <= (apart := faster - slower) < resolution - _ROUNDING:
            longer = f", or lengthen signal.window to {1 / apart:.3g} s" if apart * limits.WINDOW_SECONDS > 1 else ""
            raise UserError(
                f"{pair} are too close for a {window:g} s window to tell apart. "
                f"Move them {resolution:.3g} Hz or more apart{longer}."
            )
        if any(abs(faster - multiple * slower) < resolution - _ROUNDING for multiple in (2, 3)):
            raise UserError(
                f"{pair} would be confused, as the second is on a harmonic of the first. "
                f"Move {high} {resolution:.3g} Hz or more from the multiples of {slower:g}."
            )


def _folded(hertz: Array | float, rate: float) -> Array:
    """The frequency at which a sine appears when it is sampled, or drawn, at this rate."""
    return np.abs(hertz - rate * np.round(hertz / rate))


def mains_lines(rate: float, harmonics: int) -> Array:
    """Where the mains and their harmonics appear in a signal that is sampled at this rate."""
    return _folded(np.outer(MAINS_HZ, np.arange(1, harmonics + 1)).ravel(), rate)


def spoiled_by(refresh_hz: float, targets: Mapping[str, float], window: float) -> list[str]:
    """The targets that a screen is too slow to draw, and those for which one of these would pass."""
    too_fast = [hertz for hertz in targets.values() if 0 < refresh_hz <= 2 * hertz]
    aliases = np.outer([_folded(hertz, refresh_hz) for hertz in too_fast], (1, 2)).ravel()
    return [
        name
        for name, hertz in targets.items()
        if hertz in too_fast or (np.abs(aliases[:, None] - (hertz, 2 * hertz)) * window < 1).any()
    ]
