"""From markers, in any order, to stimuli that each know their selection."""

import math
from bisect import bisect_right, insort
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from operator import attrgetter, itemgetter

from ... import limits
from ...signal.eeg.flashes import ATTEND, PRIOR, SELECT, TARGET, after_prefix
from ...signal.eeg.stream import Marker
from ...signal.eeg.trials import VOID, marker_key
from .rules import Rules

_SAME_MOMENT = 1e-6
_LARGEST_PRIOR = 1e9  # Percentages and counts will do too, as the prior is normalised.
_BEGAN, _TIME = attrgetter("began"), itemgetter(0)
CUE_LASTS = 10.0  # A `select` this soon after an `attend:`, with nothing shown between, keeps its truth.


@dataclass(eq=False)
class Selection:
    """One choice among items. It is `announced` if a `select` or `attend:` marker began it.

    `cue` is the text after `attend:`. `items` gives each item that has been lit so far its position.
    """

    began: float
    announced: bool = True
    cue: str | None = None
    prior: dict[str, float] = field(default_factory=dict)
    items: dict[str, int] = field(default_factory=dict)
    last_shown: float | None = None

    @property
    def attended(self) -> str | None:
        """The cued item, whether or not it has been lit."""
        return self.item_named(self.cue) or self.cue if self.cue else None

    def item_named(self, text: str) -> str | None:
        """Letter case matters only if the screen has the item in both."""
        if text in self.items:
            return text
        return next((item for item in self.items if item.casefold() == text.casefold()), None)


@dataclass(frozen=True, slots=True)
class Lit:
    """One stimulus marker. An oddball's has no `items`, but the `label` of its class."""

    time: float
    items: tuple[str, ...]
    selection: Selection
    label: int | None = None


class StimulusLog:
    """A queue of the markers that have the paradigm's prefix, or are among `labels`, in the order of their times."""

    def __init__(self, rules: Rules, labels: Mapping[str, int], most: float = math.inf) -> None:
        self._rules, self._labels, self._most = rules, labels, most
        self._waiting: list[tuple[float, tuple[str, ...], int | None]] = []
        self._selections = [Selection(-math.inf, announced=False)]
        self._recent: dict[object, float] = {}

    def clear(self, after: float = -math.inf) -> None:
        """Forget the markers that are stamped after this time."""
        del self._waiting[bisect_right(self._waiting, after, key=_TIME) :]
        del self._selections[max(1, bisect_right(self._selections, after, key=_BEGAN)) :]
        self._recent.clear()

    def drop_before(self, time: float) -> None:
        del self._waiting[: bisect_right(self._waiting, time, key=_TIME)]

    def mark(self, marker: Marker) -> bool:
        """True if the marker is a stimulus."""
        if not math.isfinite(time := marker.time):
            return False
        if (named := after_prefix(marker.text, self._rules.prefix)) is not None:
            items = tuple(dict.fromkeys(filter(None, map(str.strip, named.split(",")))))[: limits.ITEMS]
            return self._add(time, items, None)
        key, cue = marker_key(marker.text), after_prefix(marker.text, ATTEND)
        if cue is not None or key == SELECT:
            self._begin(time, cue)
        elif (prior := after_prefix(marker.text, PRIOR)) is not None:
            self._selections[self._index_at(time)].prior = _parsed_prior(prior)
        elif key == VOID:
            self._selections[self._index_at(time)].cue = ""
        elif key in self._labels:
            return self._add(time, (), self._labels[key])
        return False

    @property
    def next_time(self) -> float:
        return self._waiting[0][0] if self._waiting else math.inf

    @property
    def newest_time(self) -> float:
        return self._waiting[-1][0] if self._waiting else -math.inf

    def selection_at(self, time: float) -> Selection:
        """The last that was begun by this time."""
        return self._selections[self._index_at(time)]

    def continues(self, selection: Selection, time: float) -> bool:
        """Whether a stimulus at this time would belong to the selection."""
        return self.selection_at(time) is selection and not self._has_lapsed(selection, time)

    def pop(self) -> Lit | None:
        """The oldest stimulus, or None if it only repeats one, or is darkness before anything was lit."""
        time, items, label = self._waiting.pop(0)
        index = self._index_at(time)
        lapsed = self._has_lapsed(self._selections[index], time)
        if not items and label is None and (lapsed or not self._selections[index].items):
            return None
        if lapsed:
            self._selections.insert(index := index + 1, Selection(time, announced=False))
        selection = self._selections[index]
        if selection.last_shown is None:
            self._inherit(selection, self._selections[max(0, index - 1)])
        selection.last_shown = time
        for item in items:
            if item not in selection.items and len(selection.items) < limits.ITEMS:
                selection.items[item] = len(selection.items)
        if self._rules.repeats_within and self._repeats(time, (frozenset(items), label)):
            return None
        return Lit(time, items, selection, label)

    def label_of(self, lit: Lit) -> int | None:
        """The class of a flash, if it is known."""
        if not lit.items or (attended := lit.selection.attended) is None:
            return lit.label
        return self._labels[TARGET] if attended in lit.items else 1 - self._labels[TARGET]

    def _add(self, time: float, items: tuple[str, ...], label: int | None) -> bool:
        insort(self._waiting, (time, items, label), key=_TIME)
        if len(self._waiting) > self._most:
            self._waiting.pop()  # The furthest ahead goes, so that markers on another clock cannot crowd out good ones.
        return True

    def _begin(self, time: float, cue: str | None) -> None:
        if abs((last := self.selection_at(time)).began - time) <= _SAME_MOMENT:
            last.cue, last.announced = last.cue if cue is None else cue, True
            return
        index = self._index_at(time) + 1
        # Its first stimuli may have come before it, and have been taken for a selection that nobody announced.
        overtaken = [
            each
            for each in self._selections[index : index + 1]
            if not each.announced and each.began - time <= self._rules.quiet_after
        ]
        self._selections[index : index + len(overtaken)] = [Selection(time, cue=cue)]
        if len(self._selections) > self._most:
            del self._selections[1]

    def _index_at(self, time: float) -> int:
        return bisect_right(self._selections, time + _SAME_MOMENT, key=_BEGAN) - 1

    def _has_lapsed(self, selection: Selection, time: float) -> bool:
        if selection.last_shown is None:
            return not selection.announced
        return time - selection.last_shown > self._rules.quiet_after

    def _inherit(self, selection: Selection, before: Selection) -> None:
        """A program may send both `attend:` and `select` for one selection, in either order."""
        if before.last_shown is None and selection.began - before.began <= CUE_LASTS:
            selection.cue = before.cue if selection.cue is None else selection.cue
            selection.prior = selection.prior or before.prior

    def _repeats(self, time: float, stimulus: object) -> bool:
        since = time - self._rules.repeats_within
        self._recent = {earlier: at for earlier, at in self._recent.items() if at > since}
        repeated, self._recent[stimulus] = stimulus in self._recent, time
        return repeated


def _parsed_prior(text: str) -> dict[str, float]:
    """An entry that is not ITEM=PROBABILITY is passed over."""
    prior = {}
    for entry in text.split(",")[: limits.ITEMS]:
        item, _, number = entry.rpartition("=")
        with suppress(ValueError):
            if item.strip() and 0 <= float(number) <= _LARGEST_PRIOR:
                prior[item.strip()] = float(number)
    return prior
