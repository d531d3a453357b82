"""Where electrodes sit."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from ...geometry import Array
from .caps import sites_of
from .channels import canonical


@cache
def standard_positions() -> dict[str, tuple[float, float]]:
    """The 10-5 electrodes seen from above, nose up, by canonical name. The head's equator has radius one."""
    import mne

    flat = {}
    for name, (x, y, z) in mne.channels.make_standard_montage("spherical_1005").get_positions()["ch_pos"].items():
        radius, angle = np.arctan2(np.hypot(x, y), z) / (np.pi / 2), np.arctan2(y, x)
        flat[canonical(name)] = (round(float(radius * np.cos(angle)), 4), round(float(radius * np.sin(angle)), 4))
    return flat


def positions_of(names: Iterable[str]) -> dict[str, tuple[float, float]]:
    """Positions for those of the names that are standard, or on a known cap."""
    known, names = standard_positions(), list(names)
    sites = sites_of([canonical(name) for name in names])
    return {name: known[site] for name, site in zip(names, sites, strict=True) if site in known}


def places(names: Sequence[str]) -> Array:
    return np.array([standard_positions()[canonical(name)] for name in names])


def spread(sources: Array, electrodes: Array, width: float) -> Array:
    """(sources, electrodes): how strongly each electrode sees each source."""
    return np.exp(-((sources[:, None] - electrodes) ** 2).sum(axis=-1) / (2 * width**2))
