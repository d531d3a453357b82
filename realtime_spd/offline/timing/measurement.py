"""The delay from marker to light, its jitter, and the frames that came late."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from ...errors import UserError
from ...geometry import Array
from ...signal.clock import EvenClock
from ...signal.framing import Framing
from .onsets import brightness, marked_onsets, seen_onsets
from .pairing import pair
from .trace import Trace

USUAL_REFRESH_HZ = 60.0
_FEWEST_ONSETS, _ONSETS_FOR_CHOOSING = 10, 150
_GOOD_FIT, _POOREST_FIT, _TWO_LEVELS_SHARE = 0.3, 0.75, 0.8
_LATE_FRAMES = 0.7
_ONSETS_IN_A_TREND = 101
_CLOCK_MEMORY_SECONDS = 3.0


@dataclass(frozen=True, eq=False)
class Timing:
    """`delays` are in seconds, one for each of the times `marked`, and NaN where no light came.

    `watched` is what the photodiode was found to be over. `level` is its brightness from 0 to 1, at `times`.
    """

    channel: str
    watched: str
    marked: Array
    delays: Array
    level: Array
    times: Array
    refresh_hz: float

    @property
    def delay(self) -> float:
        return float(np.median(self._seen))

    @property
    def jitter(self) -> float:
        """The SD about the slow trend, which the decoder follows by itself."""
        return float(np.std(self._seen - self._trend))

    @property
    def drift(self) -> float:
        return float(np.ptp(self._trend))

    @property
    def missing(self) -> int:
        return len(self.delays) - len(self._seen)

    @property
    def late(self) -> Array:
        """For each marker, whether its light came most of a frame later than that of those just before it."""
        seen, late = self._seen, np.zeros(len(self.delays), bool)
        earlier = np.r_[[self.delay] * 3, seen[:-1]]
        windows = np.lib.stride_tricks.sliding_window_view(earlier, 3)
        before = windows[:, -1] if self.piles_up else np.median(windows, axis=1)
        late[np.isfinite(self.delays)] = seen - before > self._step
        return late

    @property
    def dropped_share(self) -> float:
        return float(self.late.sum() + self.missing) / len(self.delays)

    @property
    def piles_up(self) -> bool:
        """Whether each late frame delays all that follow. Otherwise the delay steps down as often as it steps up."""
        steps = np.diff(self._seen)
        return bool((steps > self._step).sum() > 2 * (steps < -self._step).sum() + 3)

    @property
    def _step(self) -> float:
        return _LATE_FRAMES / self.refresh_hz

    @property
    def _seen(self) -> Array:
        return self.delays[np.isfinite(self.delays)]

    @property
    def _trend(self) -> Array:
        if len(self._seen) < 2 * _ONSETS_IN_A_TREND or self.piles_up:  # No decoder follows steps of a whole frame.
            return np.full(len(self._seen), self.delay)
        return median_filter(self._seen, _ONSETS_IN_A_TREND, mode="mirror")


def measure(trace: Trace, refresh_hz: float = USUAL_REFRESH_HZ) -> Timing:
    """It finds out what the photodiode was over, and which way round it was wired."""
    times = _even_times(trace)
    valid = np.isfinite(trace.values) & np.isfinite(times)
    values, times = trace.values[valid].astype(float), times[valid]
    if len(values) < trace.rate or not np.ptp(values):
        raise UserError(f"{trace.channel} is flat or empty. Check that the photodiode is plugged into it, and is on.")
    onsets = {name: at[(times[0] < at) & (at < times[-1])] for name, at in marked_onsets(trace.markers).items()}
    if not (onsets := {name: at for name, at in onsets.items() if len(at) >= _FEWEST_ONSETS}):
        raise UserError(
            f"Fewer than {_FEWEST_ONSETS} flashes are marked during the signal. They need patch:, flash: or light: "
            "markers on the signal's clock. In a file, name their stream or channel with --markers."
        )
    rising = brightness(values, trace.rate, np.searchsorted(times, np.concatenate([*onsets.values()])))
    wirings = [(level, seen_onsets(level, times)) for level in (rising, 1 - rising)]
    tried = [
        (pair(marked[:_ONSETS_FOR_CHOOSING], seen), name, level, seen)
        for name, marked in onsets.items()
        for level, seen in wirings
    ]
    # The ends of regular flashes fit as well as their beginnings do, but come later.
    least = min(pairing.misfit for pairing, *_ in tried)
    two_levels = np.mean(np.abs(rising[np.isfinite(rising)] - 0.5) > 0.25) if np.isfinite(least) else 0.0
    if least > (_POOREST_FIT if two_levels > _TWO_LEVELS_SHARE else _GOOD_FIT):
        raise UserError(
            f"{trace.channel} does not follow the markers. Check that it is the photodiode's channel, that the diode "
            "lies flat on what flashes, away from other light, and that markers and signal are on one clock."
        )
    close = [each for each in tried if each[0].misfit <= 1.25 * least + 0.03]
    _, name, level, seen = min(close, key=lambda each: abs(np.nanmedian(each[0].delays)))
    return Timing(trace.channel, name, onsets[name], pair(onsets[name], seen).delays, level, times, refresh_hz)


def _even_times(trace: Trace) -> Array:
    """The samples' times as the decoder takes them, so that stamps which come in bursts are not counted as jitter."""
    hop = max(1, round(trace.rate / 2))
    clock, times = EvenClock(Framing(trace.rate, hop, hop), _CLOCK_MEMORY_SECONDS), trace.times.astype(float)
    for start in range(0, len(times) - hop + 1, hop):
        times[start : start + hop] = clock.push(times[start : start + hop])
    return np.fmax.accumulate(times)
