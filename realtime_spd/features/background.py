"""A person's own spectrum beside each flicker line, against which the line is measured."""

import math

import numpy as np

from ..data.errors import listing
from ..data.targets import MAINS_HZ, MAINS_WIDTH_HZ
from ..geometry import Array
from ..signal.setup import Setup

_RHYTHM_AFTER_SECONDS = 15.0
_RHYTHM_SPREADS = (1.2, 0.9)  # Above the usual background: to begin warning, and to go on.


class Background:
    """Keeps the running mean of the lines just beside each target's. A rhythm shows there, but flicker is too narrow to.

    `frequencies` is (targets, harmonics, lines), the target's own line first.
    """

    def __init__(self, setup: Setup) -> None:
        rules, signal = setup.rules, setup.settings.signal
        self._rules, self._names = rules, list(setup.settings.targets)
        steps = np.array(rules.line_neighbours) / signal.window
        centres = np.outer(list(setup.settings.targets.values()), np.arange(1, len(rules.harmonic_weights) + 1))
        self.frequencies = centres[..., None] + np.r_[0, -steps, steps]
        hum = np.array([abs(mains - setup.rate * round(mains / setup.rate)) for mains in MAINS_HZ])  # With aliases.
        clear = np.abs(self.frequencies[..., None] - hum).min(axis=-1) >= MAINS_WIDTH_HZ
        self._heard = clear & (self.frequencies >= signal.band[0]) & (self.frequencies <= signal.band[1])
        self._heard[:, 0, 0] = True
        self._heard &= self._heard[..., :1]
        self._beside = self._heard & (np.arange(self._heard.shape[-1]) > 0)
        # While a target is looked at, its lines spill into their neighbours.
        apart = np.abs(self.frequencies[None, ..., None] - centres[:, None, None, None, :]).min(axis=-1)
        self._spills = apart < 1.5 / signal.window
        self._weights = np.array(rules.harmonic_weights)
        self._stride = setup.framing.hops_in(rules.lesson_stride)
        self._stride_seconds = self._stride * setup.framing.hop_seconds
        self._hops = 0
        self._seconds = np.zeros(self.frequencies.shape)
        self._means = np.zeros(self.frequencies.shape)
        self._relative_spread = 1 / (2 * math.sqrt(setup.channels))
        self._level = self._gain = np.zeros(centres.shape)
        self._on_rhythms: list[str] = []
        self.notice: str | None = None

    def features(self, lines: Array | None) -> Array:
        """The targets' contrasts, in spreads of the background, and their lines. Zero where nothing was measured."""
        features = np.zeros((2, *self._level.shape))
        if lines is None:
            return features
        lines = lines.reshape(self.frequencies.shape)
        if not self._hops:
            self._learn(lines, np.zeros(len(self._names)))
        features[1] = lines[..., 0]
        np.multiply(features[1] - self._level, self._gain, out=features[0])
        self._hops += 1
        if self._hops % self._stride == 0:
            self._learn(lines, features[0].dot(self._weights) - self._rules.flicker_bias)
        return features

    def _learn(self, lines: Array, scores: Array) -> None:
        rules, seconds = self._rules, self._stride_seconds
        fresh = self._beside & ~self._spills[scores > 0].any(axis=0)
        self._seconds = np.minimum(self._seconds + seconds * fresh, rules.background_memory)
        self._means += (lines - self._means) * fresh * seconds / np.maximum(self._seconds, seconds)
        usual = float(np.median(self._means[self._beside]))
        sides = (len(self._names), -1, 2, len(rules.line_neighbours))
        weights = self._seconds[..., 1:].reshape(sides)
        totals = (self._means[..., 1:].reshape(sides) * weights).sum(axis=-1)
        prior = rules.background_prior
        self._level = np.maximum(((totals + prior * usual) / (weights.sum(axis=-1) + prior)).max(axis=-1), usual)
        self._gain = self._heard[..., 0] / (self._relative_spread * self._level + 1e-12)
        self._look_for_rhythms(usual)

    def _look_for_rhythms(self, usual: float) -> None:
        if self._hops < _RHYTHM_AFTER_SECONDS / self._stride_seconds * self._stride:
            return
        excess = (self._level[:, 0] - usual) / (self._relative_spread * usual + 1e-12)
        pairs = zip(self._names, excess.tolist(), strict=True)
        self._on_rhythms = [name for name, own in pairs if own > _RHYTHM_SPREADS[name in self._on_rhythms]]
        self.notice = None
        if self._on_rhythms:
            self.notice = (
                f"Target {listing(self._on_rhythms)} sits on one of this person's own rhythms, so it is harder to "
                "select and may fire by itself. Move it 2 Hz or more."
            )
