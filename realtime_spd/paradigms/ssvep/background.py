"""A person's own spectrum at each flicker line, against which the line is measured."""

import math
from collections.abc import Callable

import numpy as np

from ...engine.adaptation.part import AdaptivePart, Step
from ...geometry import Array
from ...interface.constants import Constants
from ...signal.setup import Setup
from .targets import MAINS_HZ, MAINS_WIDTH_HZ

_RHYTHM_AFTER_SECONDS = 15.0
_RHYTHM_SPREADS = (1.2, 0.9)  # Above the usual background: to begin warning, and to go on.


class BackgroundConstants(Constants, frozen=True):
    """A step is the window's frequency resolution. A spread is the background's standard deviation."""

    harmonic_weights: tuple[float, ...] = (1.1, 1.0)
    line_neighbours: tuple[float, ...] = (1.0, 2.0, 3.0)  # In steps, on either side of a target.
    line_spill: float = 1.5  # Lines within this many steps of a target are not background,
    spilling_contrast: float = 3.5  # while that target's weighted contrast is over this.
    line_floor: float = -0.5  # A line's own low quantile, in spreads, where it has no peak.
    floor_quantile: float = 0.3
    floor_pace: float = 0.0  # Only models from before format 3 let it creep up; `Rhythms` has taken its place.
    few_channels_margin: float = 0.3
    background_stride: float = 0.5
    background_memory: float = 60.0
    background_prior: float = 4.0
    background_settling: float | None = 15.0  # It learns for this long even under `off`; None means for ever.
    background_resets: bool = True
    mains_hertz: tuple[float, ...] = MAINS_HZ
    mains_width: float = MAINS_WIDTH_HZ


class Background(AdaptivePart):
    """A rhythm shows in the lines just beside a target's, and flicker does not. So their running mean is the level.

    `frequencies` is (targets, harmonics, lines), the target's own line first. `heard` (targets, harmonics) leaves out
    the harmonics that lie outside the band or on the mains.
    """

    name = "background"

    def __init__(self, setup: Setup) -> None:
        constants, signal = setup.constants(BackgroundConstants), setup.settings.signal
        self._constants, self._names = constants, list(setup.settings.targets)
        steps = np.array(constants.line_neighbours) / signal.window
        centres = np.outer(list(setup.settings.targets.values()), np.arange(1, len(constants.harmonic_weights) + 1))
        self.frequencies = centres[..., None] + np.r_[0, -steps, steps]
        hum = np.array(
            [abs(mains - setup.rate * round(mains / setup.rate)) for mains in constants.mains_hertz]
        )  # With aliases.
        clear = np.abs(self.frequencies[..., None] - hum).min(axis=-1) >= constants.mains_width
        heard = clear & (self.frequencies >= signal.band[0]) & (self.frequencies <= signal.band[1])
        heard[:, 0, 0] = True
        self.heard = heard[..., 0]
        self._beside = heard & heard[..., :1] & (np.arange(heard.shape[-1]) > 0)
        # While a target is looked at, its lines spill into their neighbours.
        apart = np.abs(self.frequencies[None, ..., None] - centres[:, None, None, None, :]).min(axis=-1)
        self._spills = apart < constants.line_spill / signal.window
        nearest = self._spills[..., [1, len(steps) + 1]].any(axis=-1)
        self._disturbs = nearest & ~np.eye(len(centres), dtype=bool)[..., None]
        self._weights = np.array(constants.harmonic_weights)
        self._stride = setup.framing.hops_in(constants.background_stride)
        self._stride_seconds = self._stride * setup.framing.hop_seconds
        self._forget()

    def _forget(self) -> None:
        self._hops = 0
        self._seconds, self._means = np.zeros((2, *self.frequencies.shape))
        self._floor = np.full(self.heard.shape, self._constants.line_floor)
        self._level = self._gain = np.zeros(self.heard.shape)
        self._newest: tuple[Array, Array, Callable[[], int]] | None = None
        self.on_rhythms: list[str] = []

    def reset(self, saved: dict[str, Array]) -> None:
        if self._constants.background_resets:
            self._forget()

    def save(self) -> dict[str, Array]:
        return {}  # It depends on the day's electrodes, and is measured again within seconds.

    @property
    def settling(self) -> bool:
        seconds = self._constants.background_settling
        return seconds is None or self._hops < seconds / self._stride_seconds * self._stride

    def learn(self, step: Step) -> None:
        if self._newest is not None:
            (lines, contrasts, channels), self._newest = self._newest, None
            self._hops += 1
            if self._hops % self._stride == 0:
                self._learn(lines, contrasts, channels())

    def contrasts(self, lines: Array, channels: Callable[[], int]) -> Array:
        """The targets' lines as z-scores against the background. `channels` counts the independent ones behind them."""
        if not self._hops:
            self._learn(lines, np.zeros(self._level.shape), channels())
        contrasts = (lines[..., 0] - self._level) * self._gain
        self._newest = lines, contrasts, channels
        return contrasts

    def disturbed(self, contrasts: Array) -> Array:
        """For each of the targets' lines, whether a look at another target spills into its nearest neighbours."""
        return self._disturbs[contrasts.dot(self._weights) > self._constants.spilling_contrast].any(axis=0)

    def _learn(self, lines: Array, contrasts: Array, channels: int) -> None:
        constants, seconds = self._constants, self._stride_seconds
        fresh = self._beside & ~self._spills[contrasts.dot(self._weights) > constants.spilling_contrast].any(axis=0)
        self._seconds = np.minimum(self._seconds + seconds * fresh, constants.background_memory)
        self._means += (lines - self._means) * fresh * seconds / np.maximum(self._seconds, seconds)
        usual = float(np.median(self._means[self._beside])) if self._beside.any() else float(lines.mean())
        sides = (len(self._names), -1, 2, len(constants.line_neighbours))
        weights = self._seconds[..., 1:].reshape(sides)
        totals = (self._means[..., 1:].reshape(sides) * weights).sum(axis=-1) + constants.background_prior * usual
        beside = np.maximum((totals / (weights.sum(axis=-1) + constants.background_prior)).max(axis=-1), usual)

        below = contrasts < np.minimum(self._floor, 0)
        self._floor = np.maximum(
            self._floor + constants.floor_pace * seconds * (constants.floor_quantile - below), constants.line_floor
        )
        # That of the root of a chi-squared, whose tail is longer for very few channels.
        count = max(1, channels)
        spread = beside * (1 + constants.few_channels_margin / count**2) / (2 * math.sqrt(count)) + 1e-12
        self._level, self._gain = beside + spread * np.maximum(self._floor, 0), self.heard / spread
        self.level_and_spread = self._level, spread
        if self._hops >= _RHYTHM_AFTER_SECONDS / seconds * self._stride:
            self._name_rhythms(((self._level - usual) / spread)[:, 0].tolist())

    def _name_rhythms(self, excess: list[float]) -> None:
        pairs = zip(self._names, excess, strict=True)
        self.on_rhythms = [name for name, own in pairs if own > _RHYTHM_SPREADS[name in self.on_rhythms]]
