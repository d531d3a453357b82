"""Telling flicker from what else can lie on a target's frequency: a person's own rhythms, and the mains."""

import math

import numpy as np

from ...engine.adaptation.part import AdaptivePart, Step
from ...errors import listing
from ...geometry import Array
from ...interface.constants import Constants
from ...interface.notices import Notice
from ...interface.notices.decoding import TARGET_ON_MAINS, TARGET_ON_RHYTHM
from ...signal.setup import Setup
from .background import Background, BackgroundConstants
from .targets import mains_lines

_NAMED_AFTER_SECONDS = 5.0
_NAMED_BELOW_TRUST = 0.4


class RhythmConstants(Constants, frozen=True):
    """Contrasts and floors are in standard deviations of the background. Wander is 0 for noise and for flicker."""

    doubts_rhythms: bool = True
    peak_quantile: float = 0.3  # A line's floor is this quantile of its recent contrasts,
    peak_memory: float = 60.0
    peak_settling: float = 6.0  # once there are this many seconds of them.
    peak_headroom: float = 2.0  # The floor never stays further than this above the line.
    peak_doubt: float = 0.5
    dark_memory: float = 180.0
    frequency_tolerance: float = 0.012  # The share of a flicker's power that an inexact frequency turns into wander.
    wander_memory: float = 20.0
    wander_prior: float = 5.0
    wander_allowed: float = 0.35
    wander_doubt: float = 4.0
    alpha_hertz: tuple[float, float] = (7.5, 12.5)
    alpha_delay: float = 1.5  # In the alpha band, a line is believed only if it had this contrast that long ago,
    alpha_contrast: float = 2.5
    alpha_wander: float = 2.0  # its wander has stayed under this
    alpha_memory: float = 5.0  # for about this long,
    alpha_share: float = 0.35  # and it has a harmonic, if it holds more than this share of the signal's power.
    mains_harmonics: int = 5
    mains_floor: float = 1.0


class Rhythms(AdaptivePart):
    """Gives each of the targets' lines a `floor` to subtract from its contrast, and a `trust` from 0 to 1.

    Flicker comes and goes with the gaze, and keeps its phase. So a line is doubted as far as it is always there, or its
    phase wanders. Closing the eyes brings a strong rhythm at once, so lines in the alpha band must first prove
    `steady`. Arrays are (targets, harmonics).
    """

    name = "rhythms"

    def __init__(self, setup: Setup, background: Background) -> None:
        self._constants = constants = setup.constants(RhythmConstants)
        shared, self._background = setup.constants(BackgroundConstants), background
        self._names, self._rate, hertz = list(setup.settings.targets), setup.rate, background.frequencies[..., 0]
        self._seconds = setup.framing.hops_in(shared.background_stride) * setup.framing.hop_seconds
        self._settling = shared.background_settling or 0.0
        self._in_alpha = (hertz >= constants.alpha_hertz[0]) & (hertz <= constants.alpha_hertz[1])
        self._tolerance = constants.frequency_tolerance * np.arange(1, hertz.shape[1] + 1) ** 2
        hum = mains_lines(setup.rate, constants.mains_harmonics)
        self._on_mains = np.abs(hertz[..., None] - hum).min(axis=-1) * setup.settings.signal.window < 1
        self._window_strides = math.ceil(setup.framing.window_seconds / self._seconds)
        self.reset({})

    def reset(self, saved: dict[str, Array]) -> None:
        constants, shape = self._constants, self._in_alpha.shape
        self._history = np.zeros((round(constants.peak_memory / self._seconds), *shape))
        self._earlier = [np.zeros(shape)] * round(constants.alpha_delay / self._seconds)
        self.floor, self._wander, self._wander_seconds, self._dark, self._quick, self._held = np.zeros((6, *shape))
        self._lasting, self._humming = np.ones(shape), np.zeros(shape, bool)
        self.trust = self.steady = 1.0 - (self._in_alpha | self._on_mains)
        self._strides = self._dark_strides = self._dark_run = 0
        self._newest: tuple[Array, Array] | None = None

    def save(self) -> dict[str, Array]:
        return {}  # Like the background, it is measured again within seconds.

    @property
    def settling(self) -> bool:
        return self._strides * self._seconds < self._settling

    def watch(self, contrasts: Array, lines: Array, wander: Array) -> None:
        """Take a window at each of the background's strides. `wander` is in the units of a squared line."""
        constants, (level, spread) = self._constants, self._background.level_and_spread
        excess = np.maximum(lines**2 - level**2, 0)
        wander = (wander - self._tolerance * excess) / (2 * spread) ** 2 - 1
        self._newest = contrasts.copy(), wander
        self.steady = 1.0 - (self._humming if self._strides else self._on_mains)
        if self._in_alpha.any():
            self._quick += (wander - self._quick) * (1 - 1 / math.e)
            fading = math.exp(-self._seconds / constants.alpha_memory)
            self._held = np.maximum(self._held * fading, self._quick - constants.alpha_wander)
            self._earlier, then = [*self._earlier[1:], contrasts.copy()], self._earlier[0]
            alone = (excess > constants.alpha_share * (1 - level**2)) & (contrasts[:, -1:] < constants.alpha_contrast)
            believed = np.clip(then / constants.alpha_contrast, 0, 1) * ~alone / (1 + 2 * self._held)
            self.steady = self.steady * np.where(self._in_alpha, believed, 1)
        self.trust = self.steady * self._lasting

    def learn(self, step: Step) -> None:
        if self._newest is None:
            return
        (contrasts, wander), self._newest = self._newest, None
        if step.aligned.view is None:
            return
        constants, screen = self._constants, step.observation.screen
        self._dark_run = self._dark_run + 1 if screen and not screen.stimulating else 0
        if self._dark_run > self._window_strides:
            # With nothing flickering, all that a line holds is the person's own.
            self._dark_strides = min(self._dark_strides + 1, len(self._history))
            self._dark += (contrasts - self._dark) / (self._dark_strides + constants.wander_prior / self._seconds)
        elif not self._dark_run:
            # It fades, since another program may have been flickering while the page was dark.
            self._dark *= math.exp(-self._seconds / constants.dark_memory)
        self._learn_floor(contrasts)
        fresh = self._seconds * ~self._background.disturbed(contrasts)
        self._wander_seconds = np.minimum(self._wander_seconds + fresh, constants.wander_memory)
        weights = np.maximum(np.minimum(self._wander_seconds + constants.wander_prior, constants.wander_memory), fresh)
        self._wander += (wander - self._wander) * fresh / weights
        wandering = constants.wander_doubt * np.maximum(self._wander - constants.wander_allowed, 0)
        self._lasting = 1 / (1 + wandering + constants.peak_doubt * self.floor)

    def _learn_floor(self, contrasts: Array) -> None:
        constants = self._constants
        self._history[self._strides % len(self._history)] = contrasts
        self._strides += 1
        recent = self._history[: self._strides]
        rank = int(constants.peak_quantile * len(recent))
        floor = np.partition(recent, rank, axis=0)[rank]
        if (gone := floor > contrasts + constants.peak_headroom).any():
            # A long look has ended. Without this, its target would stay deaf for most of a minute.
            recent[:, gone] = np.minimum(recent[:, gone], contrasts[gone])
            floor = np.where(gone, contrasts, floor)
        self._humming = self._on_mains & (floor > constants.mains_floor)
        settled = self._strides * self._seconds >= constants.peak_settling
        self.floor = np.maximum(np.maximum(floor * settled, self._dark), 0)

    @property
    def notice(self) -> Notice | None:
        if self._strides * self._seconds < _NAMED_AFTER_SECONDS:
            return None
        doubted = self._lasting[:, 0] < _NAMED_BELOW_TRUST
        on_mains = [name for name, own in zip(self._names, self._humming, strict=True) if own.any()]
        on_rhythms = [
            name
            for name, own in zip(self._names, doubted & (not self.settling), strict=True)
            if (own or name in self._background.on_rhythms) and name not in on_mains
        ]
        if on_mains:
            return TARGET_ON_MAINS(targets=listing(on_mains), rate=self._rate)
        return TARGET_ON_RHYTHM(targets=listing(on_rhythms)) if on_rhythms else None
