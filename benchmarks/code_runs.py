"""The public c-VEP recordings, as the product's own recordings."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from realtime_spd.signal.eeg.recording import Recording
from realtime_spd.signal.eeg.stream import Channel, Marker, Source

CHANNELS = ("Fpz", "T7", "O1", "POz", "Oz", "Iz", "O2", "T8")
ITEMS = np.array(list("ABCDEFGHIJKLMNOPQRST"))
RATE, FRAMES_PER_SECOND = 240, 60
PERIOD = 504  # Of the codes, in samples.
CALIBRATION, CALIBRATION_SECONDS = slice(5), 4.2
TEST, TEST_SECONDS = slice(20, 100), 6.3


def code_run(path: Path, trials: slice, seconds: float, items: int = 20, away: bool = False) -> Recording:
    """Trials cut to `seconds` and joined, after 2 s of other EEG. Each begins with its `attend:` marker.

    The markers name only so many `items`. With `away`, the code that was looked at is not among them.
    """
    stored, rng = np.load(path), np.random.default_rng(0)
    eeg, light = stored["X"] * 1e6, np.tile(stored["V"][:, :: RATE // FRAMES_PER_SECOND], 5) > 0
    markers, frames = [], round(FRAMES_PER_SECOND * seconds) - 1
    for number, target in enumerate(stored["y"][trials]):
        others, start = rng.permutation(np.delete(np.arange(len(ITEMS)), target)), 2 + number * seconds
        shown = np.sort(others[:items] if away else [target, *others[: items - 1]])
        markers.append(Marker(start - 0.004, f"attend:{ITEMS[target]}"))
        for frame in range(frames):
            lit = ITEMS[shown[light[shown, frame]]]
            markers.append(Marker(start + frame / FRAMES_PER_SECOND, "light:" + ",".join(lit)))
        markers.append(Marker(start + frames / FRAMES_PER_SECOND, "light:"))
    joined = np.hstack([eeg[-1, :, -2 * RATE :], *eeg[trials, :, : round(RATE * seconds)], eeg[-1, :, -RATE:]])
    source = Source(path.stem, float(RATE), tuple(Channel(name, "EEG", "microvolts") for name in CHANNELS))
    return Recording(source, np.ascontiguousarray(joined.T), np.arange(joined.shape[1]) / RATE, markers)


def with_eeg_moved(run: Recording, shift: int) -> Recording:
    """The trials' EEG comes so many samples later, and wraps around."""
    samples = run.samples.copy()
    samples[2 * RATE : -RATE] = np.roll(samples[2 * RATE : -RATE], shift, axis=0)
    return replace(run, samples=samples)
