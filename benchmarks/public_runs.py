"""The public recordings that are stored as arrays, as the product's own recordings."""

from pathlib import Path

import numpy as np
from scipy.io import loadmat

from realtime_spd.signal.eeg.recording import Recording
from realtime_spd.signal.eeg.stream import Channel, Marker, Source

MENU = ("On", "Left", "Right", "Up", "Down", "Close", "Open")


def recording_of(name, samples, rate, channels, markers):
    source = Source(name, float(rate), tuple(Channel(each, "EEG", "microvolts") for each in channels))
    return Recording(source, np.ascontiguousarray(samples, float), np.arange(len(samples)) / rate, markers)


def graz_day(path: Path, trials: int = 120) -> Recording:
    """Trials of 4 s, joined end to end as no rest was kept, with one more at each end for the filters."""
    stored = np.load(path)
    eeg, labels = stored["X"][:trials], stored["y"][:trials]
    cues = [Marker(4.0 * number, "left" if label == 1 else "right") for number, label in enumerate(labels, 1)]
    return recording_of(path.stem, np.hstack([eeg[-1], *eeg, eeg[0]]).T, 250, ("C3", "Cz", "C4"), cues)


def menu_run(path: Path) -> Recording:
    """Seven items flash one by one. In half of the selections none was meant, which `attend:rest` says."""
    stored, rate, markers = loadmat(path, simplify_cells=True), 256, []
    signal = stored["Signal"]
    for number, (codes, item) in enumerate(zip(stored["StimulusCode"], stored["TargetChar"], strict=True)):
        start = number * signal.shape[1] / rate
        markers.append(Marker(start + 0.5, f"attend:{item if item in MENU else 'rest'}"))
        flashes = np.flatnonzero(np.diff(codes > 0, prepend=False) & (codes > 0))
        markers += [Marker(start + at / rate, f"flash:{MENU[codes[at] - 1]}") for at in flashes]
    channels = ("Fz", "Cz", "P3", "Pz", "P4", "PO7", "PO8", "Oz")
    return recording_of(path.stem, np.vstack([*signal, signal[-1, : -rate - 1 : -1]]), rate, channels, markers)


def a09_days(data: Path):
    """Each day's covariance matrices and labels."""
    content = loadmat(data / "bciiv2a" / "A09_covariances.mat", simplify_cells=True)["data"]
    matrices, labels = content["data"].transpose(2, 0, 1), content["labels"]
    return (matrices[:288], labels[:288]), (matrices[288:], labels[288:])
