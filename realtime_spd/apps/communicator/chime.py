"""The call for attention, sounded by this program, since a browser may keep a page silent until someone clicks."""

import tempfile
from pathlib import Path

import numpy as np
from scipy.io import wavfile

_RATE, _NOTE_SECONDS, _NOTES_HZ = 22050, 0.5, (880, 660)


def why_silent() -> str | None:
    """Why this program cannot sound a call itself, as far as that is known beforehand."""
    try:
        import playsound3
    except ModuleNotFoundError:
        return 'In a clone of realtime-spd, run: pip install ".[talk]"'
    return None if playsound3.AVAILABLE_BACKENDS else "Install GStreamer's tools or FFmpeg, and start it again."


def chime() -> None:
    """Play two falling notes, and return when they have ended. Raises if they could not be played."""
    from playsound3 import playsound

    times = np.arange(_NOTE_SECONDS * _RATE) / _RATE
    notes = np.concatenate([np.sin(2 * np.pi * hertz * times) * np.exp(-5 * times) for hertz in _NOTES_HZ])
    with tempfile.TemporaryDirectory() as folder:
        wavfile.write(path := Path(folder, "call.wav"), _RATE, (30000 * notes).astype(np.int16))
        if status := playsound(path).subprocess.wait():
            raise OSError(f"the sound player ended with status {status}")
