"""The loops that a pyRiemann user would write for SSVEP and P300. Their weights do not affect their cost."""

import numpy as np
from peer import PeerLoop, Recentered, SlidingBand
from pyriemann.estimation import Covariances, XdawnCovariances
from pyriemann.tangentspace import TangentSpace
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline


class FlickerPeer:
    """Canonical correlations at each target and its neighbours; trained, also the narrow bands' covariances."""

    def __init__(self, channels, rate, targets, trained):
        self._broad, self._covariances = SlidingBand((8, 48), channels, rate), Covariances("oas")
        lines = (np.outer(targets, (1, 2)).reshape(-1, 1) + np.arange(-1.5, 2, 0.5)).ravel()
        self._waves = np.exp(2j * np.pi * np.outer(np.arange(2 * rate) / rate, lines))
        self._recentered = Recentered()
        self._bank = PeerLoop("oas", channels, rate, [(f - 0.5, f + 0.5) for f in targets]) if trained else None
        features = np.random.default_rng(0).normal(size=(24, len(lines)))
        self._lines = LinearDiscriminantAnalysis().fit(features, np.arange(24) % 4)

    def push(self, hop, flashes):
        window = self._broad.push(hop)
        covariance = self._covariances.transform(window[None])[0]
        self._recentered.whitener(covariance)
        products = window @ self._waves
        lines = np.sqrt(np.abs((products.conj() * np.linalg.solve(covariance, products)).sum(axis=0)))
        return self._bank.push(hop) * self._lines.predict_proba(lines[None]).max() if self._bank else lines


class FlashPeer:
    """For each flash: recentering, xDAWN covariances, tangent space and LDA, and an LDA on the samples."""

    def __init__(self, channels, rate):
        self._band, self._covariances = SlidingBand((0.5, 20), channels, rate), Covariances("oas")
        self._recentered = Recentered()
        epochs, labels = np.random.default_rng(0).normal(size=(60, channels, 48)), np.arange(60) % 2
        steps = XdawnCovariances(4, estimator="oas"), TangentSpace(), LinearDiscriminantAnalysis()
        self._riemannian = make_pipeline(*steps).fit(epochs, labels)
        self._linear = LinearDiscriminantAnalysis().fit(epochs[..., ::2].reshape(60, -1), labels)

    def push(self, hop, flashes):
        window, total = self._band.push(hop), 0.0
        for _ in range(flashes):
            epoch = window[:, -192::4]
            epoch = self._recentered.whitener(self._covariances.transform(epoch[None])[0]) @ epoch
            total += self._riemannian.decision_function(epoch[None])
            total += self._linear.decision_function(epoch[:, ::2].reshape(1, -1))
        return total
