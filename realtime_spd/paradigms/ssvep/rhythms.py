"""Telling flicker from what else can lie on a target's frequency: a person's own rhythms, and the mains."""

import math

import numpy as np

from ...engine.adaptation.part import AdaptivePart, Step
from ...errors import listing
from ...geometry import Array
from ...interface.notices import Notice
from ...interface.notices.decoding import TARGET_ON_MAINS, TARGET_ON_RHYTHM
from ...signal.setup import Setup
from .background import BACKGROUND_SETTLING, BACKGROUND_STRIDE, Background
from .targets import mains_lines

_NAMED_AFTER_SECONDS = 5.0
_NAMED_BELOW_TRUST = 0.4


# Contrasts and floors are in standard deviations of the background. Wander is 0 for noise and for flicker.
_PEAK_QUANTILE = 0.3  # A line's floor is this quantile of its recent contrasts,
_PEAK_MEMORY = 60.0
_PEAK_SETTLING = 6.0  # once there are this many seconds of them.
_PEAK_HEADROOM = 2.0  # The floor never stays further than this above the line.
_PEAK_DOUBT = 0.5
_DARK_MEMORY = 180.0
_FREQUENCY_TOLERANCE = 0.012  # The share of a flicker's power that an inexact frequency turns into wander.
_WANDER_MEMORY = 20.0
_WANDER_PRIOR = 5.0
_WANDER_ALLOWED = 0.35
_WANDER_DOUBT = 4.0
_ALPHA_HERTZ = (7.5, 12.5)
_ALPHA_DELAY = 1.5  # In the alpha band, a line is believed only if it had this contrast that long ago,
_ALPHA_CONTRAST = 2.5
_ALPHA_WANDER = 2.0  # its wander has stayed under this
_ALPHA_MEMORY = 5.0  # for about this long,
_ALPHA_SHARE = 0.35  # and it has a harmonic, if it holds more than this share of the signal's power.
_MAINS_HARMONICS = 5  # A line on one of these is doubted while it hums,
_STRONG_HARMONICS = 3  # and on one of these always: hum that comes and goes cannot be told from a look.
_MAINS_FLOOR = 1.0


class Rhythms(AdaptivePart):
    """Gives each of the targets' lines a `floor` to subtract from its contrast, and a `trust` from 0 to 1.

    Flicker comes and goes with the gaze, and keeps its phase. So a line is doubted as far as it is always there, or its
    phase wanders. Closing the eyes brings a strong rhythm at once, so lines in the alpha band must first prove
    `steady`. Arrays are (targets, harmonics).
    """

    name = "rhythms"

    def __init__(self, setup: Setup, background: Background) -> None:
        self._background = background
        self._names, self._rate, hertz = list(setup.settings.targets), setup.rate, background.frequencies[..., 0]
        self._seconds = setup.framing.hops_in(BACKGROUND_STRIDE) * setup.framing.hop_seconds
        self._in_alpha = (hertz >= _ALPHA_HERTZ[0]) & (hertz <= _ALPHA_HERTZ[1])
        self._tolerance = _FREQUENCY_TOLERANCE * np.arange(1, hertz.shape[1] + 1) ** 2
        self._on_mains, self._on_strong_mains = (
            np.abs(hertz[..., None] - mains_lines(setup.rate, count)).min(axis=-1) * setup.settings.signal.window < 1
            for count in (_MAINS_HARMONICS, _STRONG_HARMONICS)
        )
        self._window_strides = math.ceil(setup.framing.window_seconds / self._seconds)
        self.reset({})

    def reset(self, saved: dict[str, Array]) -> None:
        shape = self._in_alpha.shape
        self._history = np.zeros((round(_PEAK_MEMORY / self._seconds), *shape))
        self._earlier = [np.zeros(shape)] * round(_ALPHA_DELAY / self._seconds)
        self.floor, self._wander, self._wander_seconds, self._dark, self._quick, self._held = np.zeros((6, *shape))
        self._lasting, self._humming = np.ones(shape), self._on_strong_mains
        self.trust = self.steady = 1.0 - (self._in_alpha | self._on_mains)
        self._strides = self._dark_strides = self._dark_run = 0
        self._newest: tuple[Array, Array] | None = None

    def save(self) -> dict[str, Array]:
        return {}  # Like the background, it is measured again within seconds.

    @property
    def settling(self) -> bool:
        return self._strides * self._seconds < BACKGROUND_SETTLING

    def watch(self, contrasts: Array, lines: Array, wander: Array) -> None:
        """Take a window at each of the background's strides. `wander` is in the units of a squared line."""
        (level, spread) = self._background.level_and_spread
        excess = np.maximum(lines**2 - level**2, 0)
        wander = (wander - self._tolerance * excess) / (2 * spread) ** 2 - 1
        self._newest = contrasts.copy(), wander
        self.steady = 1.0 - (self._humming if self._strides else self._on_mains)
        if self._in_alpha.any():
            self._quick += (wander - self._quick) * (1 - 1 / math.e)
            fading = math.exp(-self._seconds / _ALPHA_MEMORY)
            self._held = np.maximum(self._held * fading, self._quick - _ALPHA_WANDER)
            self._earlier, then = [*self._earlier[1:], contrasts.copy()], self._earlier[0]
            alone = (excess > _ALPHA_SHARE * (1 - level**2)) & (contrasts[:, -1:] < _ALPHA_CONTRAST)
            believed = np.clip(then / _ALPHA_CONTRAST, 0, 1) * ~alone / (1 + 2 * self._held)
            self.steady = self.steady * np.where(self._in_alpha, believed, 1)
        self.trust = self.steady * self._lasting

    def learn(self, step: Step) -> None:
        if self._newest is None:
            return
        (contrasts, wander), self._newest = self._newest, None
        if step.aligned.view is None:
            return
        screen = step.observation.screen
        self._dark_run = self._dark_run + 1 if screen and not screen.stimulating else 0
        if self._dark_run > self._window_strides:
            # With nothing flickering, all that a line holds is the person's own.
            self._dark_strides = min(self._dark_strides + 1, len(self._history))
            self._dark += (contrasts - self._dark) / (self._dark_strides + _WANDER_PRIOR / self._seconds)
        elif not self._dark_run:
            # It fades, since another program may have been flickering while the page was dark.
            self._dark *= math.exp(-self._seconds / _DARK_MEMORY)
        self._learn_floor(contrasts)
        fresh = self._seconds * ~self._background.disturbed(contrasts)
        self._wander_seconds = np.minimum(self._wander_seconds + fresh, _WANDER_MEMORY)
        weights = np.maximum(np.minimum(self._wander_seconds + _WANDER_PRIOR, _WANDER_MEMORY), fresh)
        self._wander += (wander - self._wander) * fresh / weights
        wandering = _WANDER_DOUBT * np.maximum(self._wander - _WANDER_ALLOWED, 0)
        self._lasting = 1 / (1 + wandering + _PEAK_DOUBT * self.floor)

    def _learn_floor(self, contrasts: Array) -> None:
        self._history[self._strides % len(self._history)] = contrasts
        self._strides += 1
        recent = self._history[: self._strides]
        rank = int(_PEAK_QUANTILE * len(recent))
        floor = np.partition(recent, rank, axis=0)[rank]
        if (gone := floor > contrasts + _PEAK_HEADROOM).any():
            # A long look has ended. Without this, its target would stay deaf for most of a minute.
            recent[:, gone] = np.minimum(recent[:, gone], contrasts[gone])
            floor = np.where(gone, contrasts, floor)
        self._humming = self._on_strong_mains | (self._on_mains & (floor > _MAINS_FLOOR))
        settled = self._strides * self._seconds >= _PEAK_SETTLING
        self.floor = np.maximum(np.maximum(floor * settled, self._dark), 0)

    @property
    def notice(self) -> Notice | None:
        if self._strides * self._seconds < _NAMED_AFTER_SECONDS:
            return None
        doubted = self._lasting[:, 0] < _NAMED_BELOW_TRUST
        on_mains = [name for name, own in zip(self._names, self._humming[:, 0], strict=True) if own]
        on_rhythms = [
            name
            for name, own in zip(self._names, doubted & (not self.settling), strict=True)
            if (own or name in self._background.on_rhythms) and name not in on_mains
        ]
        if on_mains:
            return TARGET_ON_MAINS(targets=listing(on_mains), rate=self._rate)
        return TARGET_ON_RHYTHM(targets=listing(on_rhythms)) if on_rhythms else None
