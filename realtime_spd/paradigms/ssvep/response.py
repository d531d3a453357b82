"""Where on the head, and with what phase at each electrode, this person follows each flicker."""

from collections.abc import Mapping

import numpy as np

from ...classifiers.decoder import incremental_steps
from ...geometry import Array
from ...signal.setup import Setup
from .background import HARMONIC_WEIGHTS, LINE_NEIGHBOURS, LINE_SPILL, Background

_STORED = ("looks", "lessons", "attended", "noise")


_RESPONSE_SHARE = 0.5  # Of a target's evidence, once many looks have been learned,
_RESPONSE_PRIOR = 2.0  # and half of that after this many.
_WINDOWS_IN_A_LOOK = 2.0  # How many independent windows a look is worth.
_NOISE_SHRINKAGE = 0.05
_MOST_FITTED_LOOKS = 8.0  # A calibration or a pool counts for no more, so that use can soon outweigh it.


class FlickerResponse:
    """For each target and harmonic, the covariance of the channels' Fourier coefficients with and without a look.

    Their leading generalised eigenvector is a complex spatial filter. The power through it gives a log likelihood
    ratio with two degrees of freedom, where a canonical correlation searches through two for each channel.
    All is in recentered coordinates, so it holds for other gains, units and rates.
    """

    def __init__(self, setup: Setup) -> None:
        self._lines, self._size = (len(setup.settings.targets), len(HARMONIC_WEIGHTS)), setup.channels
        self._is_noise = np.r_[False, np.tile(np.array(LINE_NEIGHBOURS) > LINE_SPILL, 2)]
        self._heard = Background(setup).heard
        self.looks, self.lessons = np.zeros(self._lines[0]), np.zeros(1)
        self.attended = np.zeros((*self._lines, self._size, self._size), complex)
        self.noise = np.zeros(self.attended.shape)
        self._solve()

    def mixed(self, contrasts: Array, samples: Array, logarithms: Array, trust: Array) -> Array:
        """The targets' evidence from their contrasts, with a share of it replaced by that of the learned response."""
        if not self._learned:
            return contrasts
        rows = samples.reshape(*self._lines, -1, 1)[:, :, : 2 * self._size]
        through = (self._filters @ rows)[..., 0] * trust[..., None]
        power = np.add.reduce((through * through).reshape(len(through), -1), axis=1) / _loudness(logarithms)
        return contrasts + self._shares * (power - self._penalties - contrasts)

    def learn(self, samples: Array, logarithms: Array, weights: Array, least_step: float) -> None:
        """Take the windows of one trial, and how far it was a look at each target."""
        self._add(samples, logarithms, weights, least_step)
        self._solve()

    def fit(self, samples: Array, logarithms: Array, weights: Array, trials: Array) -> None:
        for trial in np.unique(trials):
            own = trials == trial
            self._add(samples[own], logarithms[own], weights[own][0], 0.0)
        self.looks = np.minimum(self.looks, _MOST_FITTED_LOOKS)
        self.lessons = np.minimum(self.lessons, self.looks.sum())
        self._solve()

    @property
    def centroids(self) -> Array:
        """(targets, harmonics, n, n): the identity, stretched along each filter by the response's gain in power."""
        along = (self._directions[..., :, None] * self._directions[..., None, :].conj()).real
        return np.eye(self._size) + (self._gains - 1)[..., None, None] * along

    def to_arrays(self) -> dict[str, Array]:
        arrays = {name: getattr(self, name).copy() for name in _STORED}
        return arrays | {"attended": arrays["attended"].view(float)}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        self.looks, self.lessons, attended, self.noise = (np.array(arrays[name], order="C") for name in _STORED)
        self.attended = attended.view(complex)
        self._solve()

    def _add(self, samples: Array, logarithms: Array, weights: Array, least_step: float) -> None:
        parts = samples.reshape(len(samples), *self._lines, -1, 2, self._size)
        scales = np.sqrt([_loudness(each) for each in logarithms]).reshape(-1, 1, 1, 1, 1)
        coefficients = np.moveaxis((parts[..., 0, :] + 1j * parts[..., 1, :]) / scales, 0, -2)
        products = coefficients.mT @ coefficients.conj() / len(samples)
        own, beside = products[:, :, 0], products[:, :, self._is_noise].real.sum(axis=2)
        # A line that is not looked at is noise too, with whatever rhythm or hum lies exactly on it.
        unattended = (weights == 0)[:, None, None, None]
        noise = (beside + unattended * own.real) / (self._is_noise.sum() + unattended)
        self.noise += incremental_steps(self.lessons, np.ones(1), least_step / len(weights)) * (noise - self.noise)
        steps = incremental_steps(self.looks, weights, least_step)
        self.attended += steps[:, None, None, None] * (own - self.attended)

    def _solve(self) -> None:
        size = self._size
        self._learned = bool(self.looks.any())
        self._gains, self._directions = np.ones(self._lines), np.zeros((*self._lines, size), complex)
        if not self._learned:
            return
        noise_samples = 2 * self._is_noise.sum() * _WINDOWS_IN_A_LOOK * self.lessons[0]
        shrinkage = min(1.0, _NOISE_SHRINKAGE + size / (size + noise_samples))
        level = np.trace(self.noise, axis1=2, axis2=3)[..., None, None] / size + 1e-12
        whitener = np.linalg.inv(np.linalg.cholesky((1 - shrinkage) * self.noise + shrinkage * level * np.eye(size)))
        values, vectors = np.linalg.eigh(whitener @ self.attended @ whitener.mT)
        # Among few windows of noise, the largest eigenvalue exceeds one by about channels over windows.
        by_chance = size / np.maximum(_WINDOWS_IN_A_LOOK * self.looks, 1e-9)[:, None]
        self._gains, self._directions = np.maximum((values[..., -1] - by_chance) * self._heard, 1), vectors[..., -1]
        filters = (whitener.mT @ vectors[..., -1:])[..., 0].conj() * np.sqrt(1 - 1 / self._gains)[..., None]
        # As a real matrix on a line's two rows of samples, which are its real and its imaginary part.
        self._filters = np.stack(
            [np.concatenate(row, axis=-1) for row in ((filters.real, -filters.imag), (filters.imag, filters.real))], 2
        )
        self._penalties = np.log(self._gains).sum(axis=1)
        shown = (self._gains > 1).any(axis=1)
        self._shares = shown * _RESPONSE_SHARE * self.looks / (self.looks + _RESPONSE_PRIOR)


def _loudness(logarithms: Array) -> float:
    """The broad band's power as a multiple of the reference's."""
    return float(np.exp(logarithms[0].trace() / logarithms.shape[-1]))
