"""When the markers say that something lit up, and when the photodiode saw light."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from ...geometry import Array
from ...signal.eeg.flashes import FLASH, LIGHT, after_prefix
from ...signal.eeg.stream import Marker

PATCH = "patch:"
_THE_PATCH, _EVERY_FLASH = "the patch", "every flash"
_SAME_FLASH_SECONDS = 0.04  # Some programs send a flash's marker on each frame in which it is lit.
_ENVELOPE_SECONDS = 0.6
_DARK_BELOW, _LIGHT_ABOVE = 0.4, 0.6
_FAINTEST_SWING = 0.4


def marked_onsets(markers: Iterable[Marker]) -> dict[str, Array]:
    """The times at which each thing lit up that the photodiode may have been over."""
    onsets: defaultdict[str, list[float]] = defaultdict(list)
    lit: set[str] = set()
    flash_before = Marker(-np.inf, "")
    for marker in sorted(markers, key=lambda each: each.time):
        begun: set[str] = set()
        if after_prefix(marker.text, PATCH) == "on":
            begun = {_THE_PATCH}
        elif (items := after_prefix(marker.text, LIGHT)) is not None:
            begun, lit = _names(items) - lit, _names(items)
        elif items := after_prefix(marker.text, FLASH):
            repeats = marker.text == flash_before.text and marker.time - flash_before.time < _SAME_FLASH_SECONDS
            begun, flash_before = set() if repeats else {_EVERY_FLASH, *_names(items)}, marker
        for name in begun:
            onsets[name].append(marker.time)
    return {name: np.array(onsets[name]) for name in sorted(onsets)}


def _names(items: str) -> set[str]:
    return {f"item {item}" for item in map(str.strip, items.split(",")) if item}


def brightness(values: Array, rate: float, stimulated: Array) -> Array:
    """From 0 to 1 between the darkest and the lightest sample nearby, so that offset, drift and unit do not matter.

    It is NaN where the channel swings much less than at the samples `stimulated`, since that is only noise.
    """
    size = round(_ENVELOPE_SECONDS * rate)
    low = minimum_filter1d(values, size)
    swing = maximum_filter1d(values, size) - low
    clear = swing > _FAINTEST_SWING * np.quantile(swing[stimulated], 0.75)
    return np.divide(values - low, swing, out=np.full(len(values), np.nan), where=clear)


def seen_onsets(level: Array, times: Array) -> Array:
    """When the brightness passed one half on its way from dark to light, placed between the two samples."""
    decided = np.flatnonzero((level < _DARK_BELOW) | (level > _LIGHT_ABOVE))
    light = level[decided] > _LIGHT_ABOVE
    risen = decided[1:][light[1:] & ~light[:-1]]
    below = np.flatnonzero(level < 0.5)
    last = below[np.searchsorted(below, risen) - 1]
    share = (0.5 - level[last]) / (level[last + 1] - level[last])
    return (times[last] + share * (times[last + 1] - times[last]))[np.isfinite(share)]
