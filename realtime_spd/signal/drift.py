"""Telling the signal's drift from what the person is doing, so that a held class does not drag the reference."""

import numpy as np

from ..geometry import Array, roots, symmetrize

_HELD_AFTER = 10.0
_HELD_AT_FIRST = 10.0
_LEADER_MEMORY = 2.0


class Drift:
    """While classes take turns, all of a direction is drift. While one is held, its pattern is left out.

    A class counts as held once it has led for longer than a trial and its pause. So does any class in the first
    seconds, when steps are large and it cannot yet be known that classes will take turns.
    """

    def __init__(self, reference: Array, patterns: Array, seconds: float) -> None:
        self._seconds = seconds
        self._contrasts = patterns - patterns.mean(axis=0)
        self._probes = _unlike_gains(self._contrasts, reference)
        self._keep = 1 - seconds / max(seconds, _LEADER_MEMORY)
        self._shares: Array | None = None
        self._leader, self._led_seconds, self._elapsed = -1, 0.0, 0.0

    def of(self, direction: Array, probabilities: Array) -> Array:
        """The drift in a mean recentered logarithm, given the mean probabilities that went with it."""
        earlier = probabilities if self._shares is None else self._shares
        self._shares = probabilities + self._keep * (earlier - probabilities)
        leader = int(self._shares.argmax())
        self._led_seconds = self._seconds + (self._led_seconds if leader == self._leader else 0.0)
        self._leader, self._elapsed = leader, self._elapsed + self._seconds
        if self._led_seconds <= _HELD_AFTER and self._elapsed > _HELD_AT_FIRST:
            return direction
        contrast, probe = self._contrasts[leader], self._probes[leader]
        depth = np.vdot(direction, probe) / (np.vdot(contrast, probe) + 1e-12)
        return direction - np.clip(depth, 0, 1) * contrast


def _unlike_gains(contrasts: Array, reference: Array) -> Array:
    """The part of each contrast that no change in the electrodes' gains can imitate.

    Measured by this part alone, a held class's depth does not take in a new day's gains, which stay drift.
    """
    root, whitener = roots(reference)
    # To first order, electrode i's gain adds the symmetric part of whitener[:, i] root[i, :] to each band.
    overlaps = ((whitener @ whitener) * reference).sum(axis=0) / 2 + len(reference) * np.eye(reference.shape[-1]) / 2
    along = np.einsum("kbii->ki", whitener @ contrasts @ root)
    gains = np.linalg.solve(overlaps, along.T).T
    return contrasts - symmetrize((whitener * gains[:, None, None, :]) @ root)
