"""From the values of a trigger channel or marker column to markers."""

import numpy as np

from ...geometry import Array
from .stream import Marker

_CODE_BITS = 0xFFFF  # BioSemi keeps the amplifier's state above them.
_LINES_HELD_HIGH = 128  # A resting level from here up is taken off the codes that ride on it.
_LONGEST_PULSE_SECONDS = 0.5


def markers_from_levels(values: Array, times: Array) -> list[Marker] | None:
    """The codes on a numeric channel, whatever level it rests at. None if it moves like a signal or a counter."""
    known = np.abs(values) < 2**53
    if not known.any():
        return []
    codes = np.rint(np.where(known, values, 0)).astype(np.int64)
    if abs(np.median(codes)) > _CODE_BITS:
        codes &= _CODE_BITS
    if np.count_nonzero(np.diff(codes)) > len(codes) / 2:
        return None
    if rest := _resting_level(codes, times):
        added = rest >= _LINES_HELD_HIGH and np.all((codes >= rest) | (codes == 0))
        codes = np.where((codes == rest) | (codes == 0), 0, codes - rest * added)
    return markers_from_trigger(codes, times)


def markers_from_trigger(codes: Array, times: Array) -> list[Marker]:
    """A marker wherever the code changes to another one than zero. A code that is held gives its duration."""
    starts, seconds = _runs(codes, times)
    return [
        Marker(float(times[start]), str(codes[start]), float(length))
        for start, length in zip(starts, seconds, strict=True)
        if codes[start] not in (0, "", "0")
    ]


def _runs(codes: Array, times: Array) -> tuple[Array, Array]:
    """Where each stretch of one code starts, and how long it lasts."""
    starts = np.flatnonzero(np.r_[True, codes[1:] != codes[:-1]][: len(codes)])
    return starts, np.diff(np.r_[times[starts], times[-1:]])


def _resting_level(codes: Array, times: Array) -> int:
    """The level between codes. Labels that are held for whole trials have none, and give zero."""
    starts, seconds = _runs(codes, times)
    levels, which, counts = np.unique(codes[starts], return_inverse=True, return_counts=True)
    returned_to = counts >= 0.8 * counts.max()
    if 0 in levels[returned_to] and counts.max() > 1:
        return 0
    level = int(levels[np.where(returned_to, np.bincount(which, seconds), -np.inf).argmax()])
    others = codes[starts] != level
    if not others.any():
        return level
    if others.mean() > 2 / 3 or (codes == 0).mean() > 0.2:
        return 0
    pulses = np.median(seconds[others]) < min(_LONGEST_PULSE_SECONDS, np.median(seconds[~others]) / 1.5)
    idle = level < 0 or (level | (level - 1)) in (0xFF, 0xFFFF)  # The top lines of an 8 or 16 bit port are high.
    return level if pulses or idle else 0
