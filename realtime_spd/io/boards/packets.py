"""Placing a board's samples by its packet counter, live and in its files.

Wireless boards are stamped on arrival, so only the counter shows that a packet is missing. A hole that is closed up
shifts the phase of all that follows, which ruins SSVEP and c-VEP long before it is felt elsewhere.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter1d

from ...geometry import Array

LONGEST_BRIDGE_SECONDS = 0.25  # The pipeline takes a longer hole for a gap.
NOTABLE_LOSS = 0.002
_LEARNING_SECONDS = 3.0  # Every counter of eight bits wraps in this time.
_LEAST_REGULAR_SHARE = 0.6
_SWAP_PACKETS = 3
_LATE_SECONDS = 1.0
_EARLY_SECONDS = 0.2
_CLOCK_SECONDS = 3.0
_LONGEST_BURST_SECONDS = 0.6


class _Counter(NamedTuple):
    """`first` turns a count into the number of its packet's first sample, which starts again after `cycle` samples."""

    cycle: int
    packet: int
    first: Callable[[Array], Array]

    def numbers(self, counts: Array) -> Array:
        rows = np.arange(len(counts))
        run_starts = np.maximum.accumulate(np.where(np.r_[True, counts[1:] != counts[:-1]], rows, 0))
        return (self.first(counts) + (rows - run_starts) % self.packet) % self.cycle


# Firmware differs even within one kind of board, so the counts choose among these. In a tie, the earlier one wins.
_COUNTERS = (
    _Counter(2**32, 1, lambda counts: counts),  # Unicorn, ANT Neuro.
    _Counter(12 * 2**16, 12, lambda counts: 12 * counts),  # Muse.
    _Counter(256, 1, lambda counts: counts),  # Cyton.
    _Counter(128, 1, lambda counts: counts // 2),  # Cyton with Daisy, which joins two packets.
    _Counter(200, 1, lambda counts: counts),  # Ganglion, numbered by sample.
    _Counter(200, 2, lambda counts: 2 * counts),  # Ganglion with firmware 3.
    _Counter(201, 2, lambda counts: np.where(counts, (counts - 1) % 100 * 2 + 1, 0)),  # Firmware 2: packet 0 has one.
)


def _fitting_counter(counts: Array) -> _Counter | None:
    def regular_share(counter: _Counter) -> float:
        steps = (np.diff(counter.numbers(counts)) + counter.cycle // 2) % counter.cycle - counter.cycle // 2
        # A counter that wraps sooner than this one would seem to send the same packets again and again.
        return float((steps == 1).mean()) if steps.sum() > len(steps) / 2 else 0.0

    best = max(_COUNTERS, key=regular_share)
    return best if regular_share(best) > _LEAST_REGULAR_SHARE else None


class Placed(NamedTuple):
    """`bridged` says which of the `samples` were never received. `row_times` has the time of each row as it came."""

    samples: Array
    times: Array
    bridged: Array
    row_times: Array
    lost: int

    @property
    def lost_share(self) -> float:
        return self.lost / max(1, self.lost + int((~self.bridged).sum()))


class PacketPlacer:
    """Orders samples, drops those that come twice, bridges short holes with a line, and gives even times.

    Samples pass unchanged until a counter is recognised. After a hole they wait for a few packets, in case the
    missing one is only late.
    """

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._counter: _Counter | None = None
        self._counts = np.empty(0, np.int64)
        self._newest: tuple[int, int, float] | None = None  # Its number by the counter, its place, and its stamp.
        self._waiting: list[tuple[Array, Array, Array]] = []
        self._last: tuple[Array, Array, Array] | None = None
        self._leads = deque[float](maxlen=round(_CLOCK_SECONDS * rate))
        self._last_time = -np.inf

    def push(self, samples: Array, counts: Array, stamps: Array, final: bool = False) -> Placed:
        """`samples` is (rows, channels). With `final`, nothing is kept waiting."""
        remembered = round(_LEARNING_SECONDS * self._rate)
        counts = np.r_[self._counts, np.nan_to_num(counts).astype(np.int64)]
        self._counts = counts[-remembered:]
        if self._counter is None and len(counts) >= (3 if final else remembered):
            self._counter = _fitting_counter(counts[: 20 * remembered])
        if self._counter is None:
            self._counts = self._counts if len(counts) < remembered else counts[:0]
            self._last_time = stamps[-1]
            return Placed(samples, stamps, np.zeros(len(stamps), bool), stamps, 0)
        places = self._places(self._counter.numbers(counts)[-len(stamps) :], stamps, self._counter.cycle)
        return self._release(samples, places, stamps, 0 if final else _SWAP_PACKETS * self._counter.packet)

    def _places(self, numbers: Array, stamps: Array, cycle: int) -> Array:
        """Each sample's place since the start, from its number within the counter's cycle."""
        number, place, stamp = self._newest or (numbers[0] - 1, -1, stamps[0])
        steps, elapsed = np.diff(numbers, prepend=number) % cycle, np.diff(stamps, prepend=stamp) * self._rate
        # The stamps tell how many whole cycles lie in a step, and whether it leads back: none comes before its time.
        early = _EARLY_SECONDS * self._rate
        timely = steps + np.floor((elapsed + early - steps) / cycle).astype(np.int64) * cycle
        restarted = timely < -min(cycle / 2, _LATE_SECONDS * self._rate)
        # A step of one is trusted, since a driver may hold its samples back for longer than a cycle.
        steps = np.where(steps == 1, 1, np.where(restarted, np.maximum(1, elapsed.round()), timely)).astype(np.int64)
        places = place + np.cumsum(steps)
        self._newest = numbers[-1], places[-1], stamps[-1]
        return places

    def _release(self, samples: Array, row_places: Array, stamps: Array, patience: int) -> Placed:
        parts = [*filter(None, [self._last]), *self._waiting, (samples, row_places, stamps)]
        samples, places, stamps = (np.concatenate(each) for each in zip(*parts, strict=True))
        done = int(self._last is not None)
        order = np.unique(places, return_index=True)[1]
        order = order[places[order] >= places[0]] if done else order
        samples, places, stamps = samples[order], places[order], stamps[order]
        open_holes = np.flatnonzero((np.diff(places) > 1) & (places[1:] > places[-1] - patience))
        stop = open_holes[0] + 1 if len(open_holes) else len(places)
        self._waiting = [(samples[stop:], places[stop:], stamps[stop:])]
        self._last = samples[stop - 1 : stop], places[stop - 1 : stop], stamps[stop - 1 : stop]
        samples, places, stamps = samples[:stop], places[:stop], stamps[:stop]

        times = np.maximum.accumulate(np.r_[self._last_time, self._even_times(places[done:], stamps[done:])])
        times, self._last_time = times[1 - done :], times[-1]
        holes = np.diff(places) - 1
        sizes = np.r_[np.where(holes <= LONGEST_BRIDGE_SECONDS * self._rate, holes + 1, 1), 1]
        before = np.repeat(np.arange(stop), sizes)[done:]
        after = np.minimum(before + 1, stop - 1)
        share = (np.arange(done, sizes.sum()) - (np.cumsum(sizes) - sizes)[before]) / sizes[before]
        filled, bridged = samples[before], share > 0
        filled[bridged] += share[bridged, None] * (samples[after[bridged]] - filled[bridged])
        filled_times = times[before] + share * (times[after] - times[before])
        return Placed(filled, filled_times, bridged, np.interp(row_places, places, times), int(holes.sum()))

    def _even_times(self, places: Array, stamps: Array) -> Array:
        """On the line through the earliest arrivals nearby, which follows the drift of the board's crystal."""
        counted = places / self._rate
        leads = np.r_[np.array(self._leads), stamps - counted]
        self._leads.extend(leads[len(self._leads) :].tolist())
        back, ahead = round(_CLOCK_SECONDS * self._rate), round(_LONGEST_BURST_SECONDS * self._rate)
        earliest = minimum_filter1d(leads, back + ahead + 1, mode="nearest", origin=(back - ahead) // 2)
        return counted + earliest[len(leads) - len(places) :]


def place_table(samples: Array, counts: Array, stamps: Array, rate: float) -> Placed:
    """A whole file's samples. They stay as they are if `counts` is no counter."""
    return PacketPlacer(rate).push(samples, counts, stamps, final=True)
