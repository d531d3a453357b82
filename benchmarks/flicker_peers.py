"""The usual methods for SSVEP, on the windows that the product is scored on."""

import numpy as np
from pyriemann.classification import MDM
from pyriemann.estimation import Covariances
from pyriemann.tangentspace import TangentSpace
from pyriemann.utils.mean import mean_riemann
from scipy import signal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from realtime_spd.geometry import whiten


def windows(dataset, run, bands, order):
    """(windows, bands, channels, samples) and their labels, for every second hop."""
    framing, recording = dataset.framing, run.recording
    samples = recording.samples[0 : run.stop][:, : len(dataset.channels)]
    sections = (signal.butter(order, band, "band", fs=dataset.rate, output="sos") for band in bands)
    filtered = np.array([signal.sosfilt(each, samples - samples[0], axis=0).T for each in sections])
    ends = np.arange(framing.window, run.stop + 1, 2 * framing.hop)
    inside = [(end, t.label) for t in run.trials for end in ends[t.holds(recording.times[ends - 1], framing.span)]]
    return np.array([filtered[..., end - framing.window : end] for end, _ in inside]), np.array([y for _, y in inside])


def filter_bank_cca(dataset):
    """Accuracy among the targets: three bands, three harmonics, weights k^-1.25 + 0.25."""
    turns = 2 * np.pi * np.outer(np.arange(dataset.framing.window) / dataset.rate, (1, 2, 3))
    waves = [np.linalg.qr(np.c_[np.sin(f * turns), np.cos(f * turns)])[0] for f in dataset.settings.targets.values()]
    right = []
    for run in dataset.runs:
        signals, labels = windows(dataset, run, [(8, 88), (16, 88), (24, 88)], 4)
        bases = np.linalg.qr(signals[labels < len(waves)].mT)[0]
        correlations = np.array([np.linalg.svd(bases.mT @ each, compute_uv=False)[..., 0] for each in waves])
        right += list(
            (correlations**2 @ (np.arange(1, 4) ** -1.25 + 0.25)).argmax(axis=0) == labels[labels < len(waves)]
        )
    return np.mean(right)


def riemannian_peers(dataset):
    """Accuracy with rest, of MDM and of the tangent space, on the covariance of all narrow bands together."""
    runs = [windows(dataset, run, dataset.settings.signal.bank, 2) for run in dataset.runs]
    runs = [(Covariances("oas").transform(x.reshape(len(x), -1, x.shape[-1])), y) for x, y in runs]
    runs = [(whiten(x, mean_riemann(x)), y) for x, y in runs]  # Each recording is recentered on its own mean.
    right = [], []
    for held, (matrices, labels) in enumerate(runs):
        others = [np.concatenate(part) for part in zip(*runs[:held], *runs[held + 1 :], strict=True)]
        for own, peer in zip(
            right, (MDM(), make_pipeline(TangentSpace(), LogisticRegression(max_iter=1000))), strict=True
        ):
            own.extend(peer.fit(*others).predict(matrices) == labels)
    return [np.mean(own) for own in right]
