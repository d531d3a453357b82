"""Caps whose electrodes are labelled by bank and number, where C3 is only the third of bank C."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from .devices import DEVICES

_BANK = 32
_ONLY_A_BANK_LABEL = re.compile(r"[bdegh]\d+|a([3-9]|\d\d)|c([7-9]|\d\d)|f(1[1-9]|[23]\d)")
_ONLY_A_SITE = re.compile(r"[fcpo]z|(fp|af|fc|ft|cp|tp|po|[pot])(z|\d+)")
_LEAST_SHARE_PRESENT = 0.9


def sites_of(keys: Sequence[str]) -> list[str]:
    """For canonical channel names, the standard site of each: itself, the nearest on a known cap, or empty."""
    labels = {key for key in keys if _ONLY_A_BANK_LABEL.fullmatch(key)}
    if len(labels) <= max(1, sum(bool(_ONLY_A_SITE.fullmatch(key)) for key in keys)):
        return list(keys)
    for count, montage in (cap for device in DEVICES for cap in device.caps):
        cap = [f"{'abcdefgh'[index // _BANK]}{index % _BANK + 1}" for index in range(count)]
        if labels <= set(cap) and len(set(cap) & set(keys)) >= _LEAST_SHARE_PRESENT * count:
            nearest = dict(zip(cap, _nearest_sites(montage), strict=True))
            return [nearest.get(key, "") for key in keys]
    return [""] * len(keys)


@cache
def _nearest_sites(montage: str) -> list[str]:
    from mne.channels import make_standard_montage

    def directions(name: str) -> dict[str, np.ndarray]:
        places = make_standard_montage(name).get_positions()["ch_pos"]
        return {label.casefold(): place / np.linalg.norm(place) for label, place in places.items()}

    # The maker's own 10-10 cap is drawn on the same sphere as its others.
    cap, standard = directions(montage), directions(re.sub(r"\d+$", "64", montage))
    closeness = np.array(list(cap.values())) @ np.array(list(standard.values())).T
    return [list(standard)[index] for index in closeness.argmax(axis=1)]
