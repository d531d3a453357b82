"""The public P300 recordings, as the product's own recordings."""

from pathlib import Path

import numpy as np
from scipy.io import loadmat

from realtime_spd.io.readers import read_recording
from realtime_spd.signal.eeg.recording import Recording
from realtime_spd.signal.eeg.stream import Channel, Marker, Source

CHANNELS = ("Fz", "Cz", "P3", "Pz", "P4", "PO7", "Oz", "PO8")
GRID = np.array(list("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")).reshape(6, 6)
FLASHES_PER_LETTER = 180
ODDBALL = {"nontarget": 1, "target": 2}


def speller_words(path: Path) -> list[Recording]:
    """A subject's two words. The attended letter is where the flashes that are marked as targets cross."""
    content = loadmat(path, simplify_cells=True)[path.stem]
    return [_word(content[part], f"{path.stem}-{part}") for part in ("train", "test")]


def _word(rows, name):
    codes, times = rows[9].astype(int), np.arange(rows.shape[1]) / 256
    onsets = np.flatnonzero(np.diff(codes, prepend=0).astype(bool) & (codes > 0))
    markers = []
    for letter in onsets.reshape(-1, FLASHES_PER_LETTER):
        groups = [GRID[:, code - 1] if code <= 6 else GRID[code - 7] for code in codes[letter]]
        (attended,) = set.intersection(
            *(set(group) for group, hit in zip(groups, rows[10, letter], strict=True) if hit)
        )
        markers.append(Marker(times[letter[0]] - 0.05, f"attend:{attended}"))
        markers += [Marker(times[at], "flash:" + ",".join(group)) for at, group in zip(letter, groups, strict=True)]
    source = Source(name, 256.0, tuple(Channel(each, "EEG", "microvolts") for each in CHANNELS))
    return Recording(source, np.ascontiguousarray(rows[1:9].T), times, markers)


def oddball_runs(data: Path) -> list[Recording]:
    return [read_recording(path) for path in sorted((data / "oddball").glob("*.csv"))]
