"""BCI2000's states, which its files and its LSL stream carry as channels beside the EEG."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....geometry import Array

_CODE, _BEGIN, _TYPE, _TARGET, _PHASE = (
    "stimuluscode",
    "stimulusbegin",
    "stimulustype",
    "currenttarget",
    "phaseinsequence",
)
_OTHER_STATES = ("flashing", "selectedtarget", "selectedrow", "selectedcolumn", "fakefeedback", "displayresults")
_ITEM = re.compile(r"(.+)_(\d\d?)_(\d\d?)")  # PhysioNet's bigP3BCI has a channel for each item, such as B_1_2.
_IN_SEQUENCE = 2
_LARGEST_STATE = 2**16


@dataclass(frozen=True, slots=True)
class StateFlash:
    """The states at a flash's first sample.

    `target` numbers the attended item from 1, row by row, and is 0 if unknown. `items` are those that are lit, if
    they have channels. `sequence` counts the selections, or is None if no state tells them apart.
    """

    time: float
    code: int
    is_target: bool
    target: int
    items: tuple[str, ...]
    sequence: int | None


def state_columns(names: Sequence[str]) -> dict[int, str]:
    """The position and name of each state. There are none unless StimulusCode comes with another state."""
    keys = [re.sub(r"^states?[._]|[\s_.]", "", name.casefold()) for name in names]
    states = {at: key for at, key in enumerate(keys) if key in (_CODE, _BEGIN, _TYPE, _TARGET, _PHASE, *_OTHER_STATES)}
    if _CODE not in states.values() or len(states) < 2:
        return {}
    return states | {at: name.strip() for at, name in enumerate(names) if _ITEM.fullmatch(name.strip())}


class StateReader:
    """Finds the flashes in a stream's samples, however they are cut into chunks. `items` are in the grid's order."""

    def __init__(self, names: Sequence[str]) -> None:
        columns = state_columns(names)
        cells = sorted((int(m[2]), int(m[3]), m[1], at) for at, name in columns.items() if (m := _ITEM.fullmatch(name)))
        labels = [label.replace(",", "comma").strip() or "space" for _, _, label, _ in cells]
        self.items = [
            f"{label}_{row}_{column}" if labels.count(label) > 1 else label
            for label, (row, column, _, _) in zip(labels, cells, strict=True)
        ]
        self._item_columns = [at for *_, at in cells]
        self._columns = {name: at for at, name in columns.items()}
        self._last = dict.fromkeys((_CODE, _BEGIN, _PHASE), 0)
        self._sequences = 0

    def read(self, samples: Array, times: Array) -> list[StateFlash]:
        if not self._columns or not len(times):
            return []
        # A reader that takes a state for a voltage has multiplied it by a million.
        scale = 1e-6 if np.any(np.abs(samples[:, [self._columns[_CODE]]]) > _LARGEST_STATE) else 1.0
        code, begin, held, target = (self._state(samples, name, scale) for name in (_CODE, _BEGIN, _TYPE, _TARGET))
        phase = self._state(samples, _PHASE, None)
        sequences = self._sequences + np.cumsum(self._changes(_PHASE, phase) & (phase == _IN_SEQUENCE))
        self._sequences = int(sequences[-1])
        onsets = (self._changes(_CODE, code) | (self._changes(_BEGIN, begin) & (begin > 0))) & (code > 0)
        return [
            StateFlash(
                float(times[at]),
                int(code[at]),
                bool(held[at]),
                int(target[at]),
                tuple(self.items[lit] for lit in np.flatnonzero(samples[at, self._item_columns] * scale > 0.5)),
                int(sequences[at]) or None,
            )
            for at in np.flatnonzero(onsets & np.isfinite(times))
        ]

    def _state(self, samples: Array, name: str, scale: float | None) -> Array:
        if name not in self._columns:
            return np.zeros(len(samples), dtype=int)
        values = np.nan_to_num(samples[:, self._columns[name]].astype(float), posinf=0, neginf=0)
        values *= scale or (1e-6 if np.abs(values).max() > _LARGEST_STATE else 1.0)
        return np.rint(np.clip(values, 0, _LARGEST_STATE)).astype(int)

    def _changes(self, name: str, values: Array) -> Array:
        changed = values != np.r_[self._last[name], values[:-1]]
        self._last[name] = int(values[-1])
        return changed
