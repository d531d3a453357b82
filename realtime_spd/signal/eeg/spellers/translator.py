"""The one translator, which works the same on a file and live."""

import logging
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ....geometry import Array
from ..flashes import ATTEND, FLASH, NONTARGET, SELECT, TARGET
from ..stream import Marker, Source
from ..trials import VOID, marker_key
from .layouts import Grid, Layout, Truth, coded_grid, likely_layouts
from .states import StateFlash, StateReader

log = logging.getLogger(__name__)

_ORDER_UNKNOWN = (
    "This speller's states do not say which codes are rows, so each item is named by its two codes, such as 3+9. "
    "To get letters, set codes.rows and codes.columns. BCI2000's own speller numbers its rows first."
)
# BCI-Essentials sends p300,<s or m>,<how many items>,<the attended item or -1>,<the lit items>.
_ESSENTIALS = re.compile(r"p300,[sm],(\d{1,9}),(-?\d{1,9})((?:,\d{1,9})+),?")
_ESSENTIALS_BOUNDARIES = ("trial started", "trial ends")
_CODE = re.compile(r"(?:stimulus/)?(?:s ?)?(\d{1,9})")  # BrainVision writes code 1 as Stimulus/S  1.
_BEFORE_FIRST_FLASH = 0.001
_SHORTEST_PAUSE_SECONDS = 0.9
_PAUSE_IN_FLASHES = 3
_SLOWEST_FLASH_SECONDS = 0.75  # Slower stimuli that have no targets are the cues of some other task.
_MOST_TRUTHS = 256


class SpellerTranslator:
    """Turns BCI-Essentials' markers, BCI2000's states and numeric row and column codes into our markers."""

    def __init__(self, grid: Grid, row_codes: Sequence[int] = (), column_codes: Sequence[int] = ()) -> None:
        self._grid = grid
        self._given = coded_grid(grid, row_codes, column_codes) if row_codes or column_codes else None
        self._selections = _Selections()
        self._trials = 0
        self._source: Source | None = None
        self._states = StateReader([])
        self._coded = _CodedFlashes(self._grid, self._given, [])

    def marker(self, marker: Marker) -> list[Marker]:
        """What stands for this marker. One that is in no speller's dialect stands for itself."""
        key, time = marker_key(marker.text), marker.time
        if key in _ESSENTIALS_BOUNDARIES:
            self._trials += 1
        elif key == SELECT or key.startswith((ATTEND, FLASH)):
            # A program that names its flashes as we do is not announcing those of a dialect.
            self._selections.announced = not key.startswith(FLASH)
        elif found := _ESSENTIALS.fullmatch(key.replace(" ", "")):
            count, target, items = int(found[1]), int(found[2]), [str(int(each)) for each in found[3][1:].split(",")]
            begun = self._selections.flash(time, self._trials or None, str(target) if 0 <= target <= count else None)
            return [*begun, _flash(time, items)]
        elif self._given and (found := _CODE.fullmatch(key)) and (lit := self._given.groups.get(int(found[1]))):
            return [*self._selections.flash(time, None, None), _flash(time, lit)]
        return [marker]

    def samples(self, source: Source, samples: Array, times: Array) -> list[Marker]:
        """The markers that the state channels of these samples stand for, if the source has any."""
        if source is not self._source:
            self._source, self._states = source, StateReader([channel.name for channel in source.channels])
            self._coded = _CodedFlashes(self._grid, self._given, self._states.items)
        return [marker for flash in self._states.read(samples, times) for marker in self._coded.translate(flash)]

    def recorded_states(self, flashes: Sequence[StateFlash], items: list[str]) -> list[Marker]:
        """A file is gone through twice, so that its first flashes are read by the layout that all of it shows."""
        coded = _CodedFlashes(self._grid, self._given, items)
        for flash in flashes:
            coded.translate(flash)
        coded.rewind()
        markers = [marker for flash in flashes for marker in coded.translate(flash)]
        attended = {marker.time for marker in markers if marker.text.startswith(ATTEND)}
        return [marker for marker in markers if marker.text != SELECT or marker.time not in attended]


class _Selections:
    """Tells where each selection begins: by the program's own count, by a new attended item, or else by a pause."""

    def __init__(self) -> None:
        self.announced = False  # The program sends `select` or `attend:` itself.
        self.began = -math.inf
        self._last: tuple[int | None, str | int | None] | None = None
        self._last_time, self.interval = -math.inf, _SLOWEST_FLASH_SECONDS

    def is_new(self, time: float, count: int | None, attended: str | int | None) -> bool:
        elapsed, pause = time - self._last_time, max(_SHORTEST_PAUSE_SECONDS, _PAUSE_IN_FLASHES * self.interval)
        new = (count, attended) != self._last or (count is None and abs(elapsed) > pause)
        self._last, self._last_time = (count, attended), time
        if new:
            self.began = time - _BEFORE_FIRST_FLASH
        else:
            self.interval = elapsed
        return new

    def flash(self, time: float, count: int | None, attended: str | None) -> list[Marker]:
        """The marker to send before this flash, if it begins a selection."""
        new = self.is_new(time, count, attended) and not (self.announced and attended is None)
        return [_beginning(self.began, attended)] if new else []


class _CodedFlashes:
    """BCI2000's flashes. Its states do not tell the grid's shape or order, so those follow from the targets."""

    def __init__(self, grid: Grid, given: Layout | None, items: list[str]) -> None:
        self._grid, self._given, self._items = grid, given, items
        self._truths: set[Truth] = set()
        self._highest_code, self._round_seen, self._is_speller = 0, False, bool(items or given)
        self._layout, self._warned = given, False
        self._known: object = None
        self._order_unknown = False
        self.rewind()

    def rewind(self) -> None:
        self._selections = _Selections()
        self._counts: Counter[int] = Counter()
        self._target_codes: set[int] = set()
        self._possible: list[str] | None = None
        self._attended: str | None = None
        self._begun = False

    def translate(self, flash: StateFlash) -> list[Marker]:
        if self._selections.is_new(flash.time, flash.sequence, None if flash.sequence else flash.target):
            self._counts, self._target_codes, self._begun = Counter(), set(), False
        self._is_speller |= flash.is_target or self._selections.interval < _SLOWEST_FLASH_SECONDS
        markers, before = [], self._layout
        if not (self._items or self._given):
            self._learn_layout(flash)
        if not self._is_speller:
            return []
        if not self._items and self._layout is None:
            return [Marker(flash.time, TARGET if flash.is_target else NONTARGET)]
        if self._round_seen and self._order_unknown and not self._warned:
            self._warned = True
            log.warning(_ORDER_UNKNOWN)
        if self._begun and self._layout != before:  # The flashes so far were misread, so the selection begins again.
            self._begun, self._selections.began = False, flash.time - _BEFORE_FIRST_FLASH
            markers.append(Marker(self._selections.began - _BEFORE_FIRST_FLASH, VOID))
        lit = flash.items if self._items or self._layout is None else self._layout.groups.get(flash.code, ())
        return [*markers, *self._announcements(flash, lit), *[_flash(flash.time, lit)] * bool(lit)]

    def _announcements(self, flash: StateFlash, lit: Sequence[str]) -> list[Marker]:
        """Without CurrentTarget, the attended item is known once the target flashes have only it in common."""
        items, markers = self._items or (self._layout.items if self._layout else ()), []
        if not self._begun:
            self._begun, self._possible = True, None
            self._attended = items[flash.target - 1] if 0 < flash.target <= len(items) else None
            markers.append(_beginning(self._selections.began, self._attended))
        if flash.is_target and self._attended is None:
            self._possible = [item for item in lit if self._possible is None or item in self._possible]
            if len(self._possible) == 1:
                self._attended = self._possible[0]
                markers.append(_beginning(self._selections.began, self._attended))
        return markers

    def _learn_layout(self, flash: StateFlash) -> None:
        self._counts[flash.code] += 1
        self._target_codes |= {flash.code} if flash.is_target else set()
        whole = len(self._counts) > 1 and min(self._counts.values()) > 1
        self._highest_code, self._round_seen = max(self._highest_code, flash.code), self._round_seen or whole
        if self._target_codes and len(self._truths) < _MOST_TRUTHS:
            self._truths.add(Truth(flash.target, frozenset(self._target_codes), whole))
        if self._known != (known := (len(self._truths), self._highest_code, self._round_seen, flash.target > 0)):
            layouts = likely_layouts(self._grid, self._highest_code, self._round_seen, bool(self._truths))
            fitting = (each for each in layouts if all(truth.fits(each) for truth in self._truths))
            self._known, first, second = known, next(fitting, None), next(fitting, None)
            # While CurrentTarget names the item, a wrong order shows itself and is mended.
            self._order_unknown = bool(first and second and first.items == second.items and not flash.target)
            self._layout = first.named_by_codes() if first and self._order_unknown else first


def _beginning(time: float, attended: str | None) -> Marker:
    return Marker(time, SELECT if attended is None else ATTEND + attended)


def _flash(time: float, items: Iterable[str]) -> Marker:
    return Marker(time, FLASH + ",".join(items))
