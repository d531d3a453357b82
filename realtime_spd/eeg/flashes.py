"""The markers of a flashing grid, and the flashes that they describe."""

import heapq
import math
from bisect import bisect_right, insort
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from .. import limits
from ..errors import UserError, listing
from .stream import Marker
from .trials import VOID, marker_key

FLASH, SELECT, ATTEND = "flash:", "select", "attend:"
TARGET, NONTARGET = "target", "nontarget"
_SAME_MOMENT = 1e-6


@dataclass(frozen=True, slots=True)
class Flash:
    """`selection` is when its selection began. `label` is its true class, if known. An oddball has no `items`."""

    time: float
    items: tuple[str, ...]
    selection: float
    attended: str | None
    label: int | None


def after_prefix(text: str, prefix: str) -> str | None:
    text = text.strip()
    return text[len(prefix) :].strip() if text[: len(prefix)].casefold() == prefix else None


def is_grid_marker(text: str) -> bool:
    return marker_key(text).startswith((FLASH, ATTEND)) or marker_key(text) == SELECT


def target_label(classes: Sequence[str]) -> int:
    keys = [marker_key(name).replace("non-", "non") for name in classes]
    if sorted(keys) != [NONTARGET, TARGET]:
        raise UserError(
            f"The classes of P300 are target and nontarget, as in --class target=2 --class nontarget=1; "
            f"got {listing(classes)}."
        )
    return keys.index(TARGET)


class FlashLog:
    """Takes markers in any order. A flash belongs to the last selection that began before it."""

    def __init__(self, labels: Mapping[str, int], most_waiting: float = math.inf) -> None:
        self._labels, self._target = labels, labels[TARGET]
        self._most_waiting = most_waiting
        self._order = count()
        self._waiting: list[tuple[float, int, tuple[str, ...], int | None]] = []
        self._selections: list[tuple[float, str | None]] = []

    def clear(self) -> None:
        self._waiting.clear()
        self._selections.clear()

    def mark(self, marker: Marker) -> None:
        if not math.isfinite(marker.time):
            return
        key, attended = marker_key(marker.text), after_prefix(marker.text, ATTEND)
        if attended is not None or key == SELECT:
            self._begin(marker.time, attended or None)
        elif key == VOID:
            if index := bisect_right(self._selections, marker.time, key=lambda each: each[0]):
                self._selections[index - 1] = (self._selections[index - 1][0], None)
        elif len(self._waiting) < self._most_waiting:
            named = (after_prefix(marker.text, FLASH) or "").split(",")
            items = tuple(dict.fromkeys(filter(None, map(str.strip, named))))[: limits.ITEMS]
            if items or key in self._labels:
                heapq.heappush(self._waiting, (marker.time, next(self._order), items, self._labels.get(key)))

    @property
    def next_time(self) -> float:
        return self._waiting[0][0] if self._waiting else math.inf

    def pop(self) -> Flash:
        time, _, items, label = heapq.heappop(self._waiting)
        index = bisect_right(self._selections, time + _SAME_MOMENT, key=lambda each: each[0])
        began, attended = self._selections[index - 1] if index else (-math.inf, None)
        if items and attended is not None:
            label = self._target if attended in items else 1 - self._target
        return Flash(time, items, began, attended, label)

    def _begin(self, time: float, attended: str | None) -> None:
        # A program may send both `attend` and `select` for one selection, in either order.
        if attended is None and self._selections and abs(time - self._selections[-1][0]) <= _SAME_MOMENT:
            return
        insort(self._selections, (time, attended), key=lambda each: each[0])
        if len(self._selections) > self._most_waiting:
            del self._selections[0]
