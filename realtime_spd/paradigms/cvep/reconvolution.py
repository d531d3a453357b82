"""The EEG as a sum of short responses to the edges of the attended item's code (Thielen et al. 2015, 2021)."""

from functools import cache
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...geometry import Array
from .edges import EVENTS, LONGEST_STRETCH, RESPONSE_ROWS, ROW_RATE, WHITENING_ORDER

_COMPONENTS = 3
_RESPONSE_BAND = (2.0, 55.0)  # The prior expects a response within these frequencies,
_RESPONSE_WIDTH = 0.075  # mostly within this time of its peak,
_RESPONSE_FLOOR = 0.15  # and this share of the peak's size elsewhere.
_NOISE_SHRINKAGE = 0.01
_SAMPLE_CLIP = 5.0


# The priors among which training chooses: the time of the response's peak, and its size against the noise.
PRIORS = tuple(product((0.12, 0.19, 0.26), (0.1, 0.2, 0.4)))


def regressors(edges: Array, taps: int) -> Array:
    """(rows, ..., events * taps) from (taps - 1 + rows, ..., events): each row's edges at every earlier tap."""
    windows = sliding_window_view(edges, taps, axis=0)[..., ::-1]
    return windows.reshape(*windows.shape[:-2], -1)


def with_past(samples: Array, order: int) -> Array:
    """Each sample beside those of the `order` rows before it. A row lasts two samples."""
    return np.concatenate([samples[2 * (order - back) : len(samples) - 2 * back] for back in range(order + 1)], axis=1)


@cache
def _prior_covariance(peak: float, size: float) -> Array:
    seconds, (low, high) = np.arange(RESPONSE_ROWS) / ROW_RATE, _RESPONSE_BAND
    apart = seconds[:, None] - seconds
    smoothness = np.sinc((high - low) * apart) * np.cos(np.pi * (high + low) * apart)
    envelope = size * (_RESPONSE_FLOOR + np.exp(-(((seconds - peak) / _RESPONSE_WIDTH) ** 2) / 2))
    return np.kron(np.eye(len(EVENTS)), smoothness * envelope * envelope[:, None])


def _convolution(responses: Array) -> Array:
    """The matrix from the longest stretch's edges to its components. A shorter one takes the top left corner."""
    backwards = responses.reshape(len(EVENTS), RESPONSE_ROWS, -1)[:, ::-1].T
    matrix = np.zeros((LONGEST_STRETCH, len(backwards), RESPONSE_ROWS - 1 + LONGEST_STRETCH, len(EVENTS)))
    for row in range(LONGEST_STRETCH):
        matrix[row, :, row : row + RESPONSE_ROWS] = backwards
    return matrix.reshape(LONGEST_STRETCH * len(backwards), -1)


class Reconvolution:
    """Solved from one matrix of mean `products` over so many `rows`, so learning is adding to that matrix.

    A vector autoregression whitens the EEG in space and time. The `responses` are the posterior mean under a smooth
    prior, for the few spatial components that follow the code best. `filters` give those components.
    """

    def __init__(self) -> None:
        self.products, self.rows, self.prior = np.zeros((0, 0)), 0.0, PRIORS[0]

    def products_of(self, stretches: list[tuple[Array, Array]]) -> tuple[Array, int]:
        """The mean products and the number of rows, for stretches of samples with the attended item's edges."""
        rows = np.vstack(
            [
                np.hstack([with_past(self.clipped(samples), WHITENING_ORDER)[::2], regressors(edges, RESPONSE_ROWS)])
                for samples, edges in stretches
            ]
        )
        rows -= rows.mean(axis=0)
        return rows.T @ rows / len(rows), len(rows)

    def fit(self, stretches: list[tuple[Array, Array]]) -> None:
        """Chooses the prior under which these stretches are likeliest."""
        self.products, self.rows = self.products_of(stretches)
        self.prior = max(PRIORS, key=self.solve)
        self.solve(self.prior)

    def predicted(self, edges: Array) -> Array:
        """(rows * components, items) from (taps - 1 + rows, items, events), as one product."""
        rows, columns = (len(edges) - RESPONSE_ROWS + 1) * self.responses.shape[1], len(edges) * len(EVENTS)
        return self._convolution[:rows, :columns] @ edges.mT.reshape(columns, -1)

    def clipped(self, samples: Array) -> Array:
        """Recentered samples have a spread near one, so a fixed limit keeps a blink from outweighing the rest."""
        return np.minimum(np.maximum(samples, -_SAMPLE_CLIP), _SAMPLE_CLIP)

    def waveforms(self) -> Array:
        """(events, taps, channels): the responses in the recentered EEG itself, which is not whitened."""
        covariance = self.rows * _prior_covariance(*self.prior)
        size = len(self.products) - len(covariance)
        system = covariance @ self.products[size:, size:] + np.eye(len(covariance))
        crossed = self.products[size:, : size // (WHITENING_ORDER + 1)]
        return np.linalg.solve(system, covariance @ crossed).reshape(len(EVENTS), RESPONSE_ROWS, -1)

    def solve(self, prior: tuple[float, float]) -> float:
        """Set the filters and the responses. Gives the log marginal likelihood, up to a constant."""
        covariance = _prior_covariance(*prior)
        size = len(self.products) - len(covariance)
        channels, signal = size // (WHITENING_ORDER + 1), self.products[:size, :size]
        past = signal[channels:, channels:] + 1e-3 * np.eye(size - channels)
        innovation = np.vstack([np.eye(channels), -np.linalg.solve(past, signal[channels:, :channels])])
        variances, axes = np.linalg.eigh(innovation.T @ signal @ innovation)
        whitening = innovation @ (axes / np.sqrt(np.abs(variances) + _NOISE_SHRINKAGE * variances.mean() + 1e-12))
        crossed = self.rows * self.products[size:, :size] @ whitening
        system = self.rows * covariance @ self.products[size:, size:] + np.eye(len(covariance))
        responses = np.linalg.solve(system, covariance @ crossed)
        explained, components = (each[..., -_COMPONENTS:] for each in np.linalg.eigh(responses.T @ crossed))
        self.filters, self.responses = whitening @ components, responses @ components
        self._convolution = _convolution(self.responses)
        return float(explained[-1] - np.linalg.slogdet(system)[1]) / 2
