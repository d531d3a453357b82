"""The usual methods that cannot run inside the pipeline, as they need filters or a stopping rule of their own."""

import numpy as np
from code_runs import CALIBRATION, RATE, TEST, TEST_SECONDS
from scipy import signal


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


def pyntbci_scores(path, band, event, cost):
    """The shares right and wrong, and the seconds, of rCCA with its Bayesian stop. It answers by a trial's end."""
    from pyntbci.classifiers import rCCA
    from pyntbci.stopping import BayesStopping

    stored, rate = np.load(path), RATE // 2
    eeg = signal.sosfiltfilt(signal.butter(4, band, "bandpass", fs=RATE, output="sos"), stored["X"] * 1e6)[..., ::2]
    decoder = rCCA(stored["V"][:, ::2], rate, event, onset_event=True, encoding_length=0.3, score_metric="inner")
    stop = BayesStopping(decoder, 0.1, rate, cr=cost, max_time=TEST_SECONDS)
    # Its stop is fitted for trials as long as those it saw, so it gets 6.3 s of each where we get 4.2 s.
    stop.fit(eeg[CALIBRATION, :, : round(TEST_SECONDS * rate)], stored["y"][CALIBRATION])
    steps = np.arange(1, round(10 * TEST_SECONDS) + 1)
    chosen = np.array([stop.predict(eeg[TEST, :, : step * rate // 10]) for step in steps])
    first = (chosen >= 0).argmax(axis=0)
    right = np.mean(chosen[first, np.arange(len(first))] == stored["y"][TEST])
    return {"hit_rate": right, "wrong_rate": 1 - right, "seconds": steps[first].mean() / 10}
