"""A person's own spectrum at each flicker line, against which the line is measured."""

import math
from collections.abc import Callable

import numpy as np

from ...engine.adaptation.part import AdaptivePart, Step
from ...geometry import Array
from ...signal.setup import Setup
from .targets import MAINS_WIDTH_HZ, mains_lines

_RHYTHM_AFTER_SECONDS = 15.0
_RHYTHM_SPREADS = (1.2, 0.9)  # Above the usual background: to begin warning, and to go on.


# A step is the window's frequency resolution. A spread is the background's standard deviation.
HARMONIC_WEIGHTS = (1.1, 1.0)
LINE_NEIGHBOURS = (1.0, 2.0, 3.0)  # In steps, on either side of a target.
LINE_SPILL = 1.5  # Lines within this many steps of a target are not background,
_SPILLING_CONTRAST = 3.5  # while that target's weighted contrast is over this.
_FEW_CHANNELS_MARGIN = 0.3
BACKGROUND_STRIDE = 0.5
_BACKGROUND_MEMORY = 60.0
_BACKGROUND_PRIOR = 4.0
BACKGROUND_SETTLING = 15.0  # It learns for this long even under `off`.


class Background(AdaptivePart):
    """A rhythm shows in the lines just beside a target's, and flicker does not. So their running mean is the level.

    `frequencies` is (targets, harmonics, lines), the target's own line first. `heard` (targets, harmonics) leaves out
    the harmonics that lie outside the band or on the mains.
    """

    name = "background"

    def __init__(self, setup: Setup) -> None:
        signal = setup.settings.signal
        self._names = list(setup.settings.targets)
        steps = np.array(LINE_NEIGHBOURS) / signal.window
        centres = np.outer(list(setup.settings.targets.values()), np.arange(1, len(HARMONIC_WEIGHTS) + 1))
        self.frequencies = centres[..., None] + np.r_[0, -steps, steps]
        hum = mains_lines(setup.rate, 1)
        clear = np.abs(self.frequencies[..., None] - hum).min(axis=-1) >= MAINS_WIDTH_HZ
        heard = clear & (self.frequencies >= signal.band[0]) & (self.frequencies <= signal.band[1])
        heard[:, 0, 0] = True
        self.heard = heard[..., 0]
        self._beside = heard & heard[..., :1] & (np.arange(heard.shape[-1]) > 0)
        # While a target is looked at, its lines spill into their neighbours.
        apart = np.abs(self.frequencies[None, ..., None] - centres[:, None, None, None, :]).min(axis=-1)
        self._spills = apart < LINE_SPILL / signal.window
        nearest = self._spills[..., [1, len(steps) + 1]].any(axis=-1)
        self._disturbs = nearest & ~np.eye(len(centres), dtype=bool)[..., None]
        self._weights = np.array(HARMONIC_WEIGHTS)
        self._stride = setup.framing.hops_in(BACKGROUND_STRIDE)
        self._stride_seconds = self._stride * setup.framing.hop_seconds
        self._forget()

    def _forget(self) -> None:
        self._hops = 0
        self._seconds, self._means = np.zeros((2, *self.frequencies.shape))
        self._level = self._gain = np.zeros(self.heard.shape)
        self._newest: tuple[Array, Array, Callable[[], int]] | None = None
        self.on_rhythms: list[str] = []

    def reset(self, saved: dict[str, Array]) -> None:
        self._forget()

    def save(self) -> dict[str, Array]:
        return {}  # It depends on the day's electrodes, and is measured again within seconds.

    @property
    def settling(self) -> bool:
        return self._hops < BACKGROUND_SETTLING / self._stride_seconds * self._stride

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
        return self._disturbs[contrasts.dot(self._weights) > _SPILLING_CONTRAST].any(axis=0)

    def _learn(self, lines: Array, contrasts: Array, channels: int) -> None:
        seconds = self._stride_seconds
        fresh = self._beside & ~self._spills[contrasts.dot(self._weights) > _SPILLING_CONTRAST].any(axis=0)
        self._seconds = np.minimum(self._seconds + seconds * fresh, _BACKGROUND_MEMORY)
        self._means += (lines - self._means) * fresh * seconds / np.maximum(self._seconds, seconds)
        usual = float(np.median(self._means[self._beside])) if self._beside.any() else float(lines.mean())
        sides = (len(self._names), -1, 2, len(LINE_NEIGHBOURS))
        weights = self._seconds[..., 1:].reshape(sides)
        totals = (self._means[..., 1:].reshape(sides) * weights).sum(axis=-1) + _BACKGROUND_PRIOR * usual
        beside = np.maximum((totals / (weights.sum(axis=-1) + _BACKGROUND_PRIOR)).max(axis=-1), usual)

        # That of the root of a chi-squared, whose tail is longer for very few channels.
        count = max(1, channels)
        spread = beside * (1 + _FEW_CHANNELS_MARGIN / count**2) / (2 * math.sqrt(count)) + 1e-12
        self._level, self._gain = beside, self.heard / spread
        self.level_and_spread = self._level, spread
        if self._hops >= _RHYTHM_AFTER_SECONDS / seconds * self._stride:
            self._name_rhythms(((self._level - usual) / spread)[:, 0].tolist())

    def _name_rhythms(self, excess: list[float]) -> None:
        pairs = zip(self._names, excess, strict=True)
        self.on_rhythms = [name for name, own in pairs if own > _RHYTHM_SPREADS[name in self.on_rhythms]]
