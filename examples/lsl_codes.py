"""A c-VEP stimulus program of one's own, which sends its markers over LSL: python examples/lsl_codes.py [ITEM...]

With items it marks each as attended, for `calibrate --paradigm cvep --follow`. Without, it makes one free selection.
Here the screen is a stand-in: in PsychoPy, `show` would draw the items and call `win.flip()`. In Unity, push the
marker from a coroutine after `WaitForEndOfFrame`. Show a warning about flicker first, and let one key stop it.
"""

import sys
import time

import numpy as np
from pylsl import StreamInfo, StreamOutlet, local_clock
from scipy.signal import max_len_seq

ITEMS = ["up", "down", "left", "right", "yes", "no"]
FRAME_SECONDS = 1 / 60  # On a screen of 120 or 144 Hz, show each bit for two frames.
FRAMES, BETWEEN_SECONDS, READY_SECONDS = 252, 1.0, 6.0


def gold_codes(count: int) -> np.ndarray:
    """(count, 126): no code resembles another at any shift, and each bit is followed by its opposite."""
    first, second = (max_len_seq(6, taps=taps)[0] for taps in ([5], [5, 4, 1]))
    codes = np.array([first ^ np.roll(second, shift) for shift in range(count)])
    return np.stack([codes, 1 - codes], axis=-1).reshape(count, -1)


def show(light: list[str]) -> float:
    """Draw these items light and the others dark, wait for the screen to flip, and read LSL's clock at once."""
    time.sleep(FRAME_SECONDS)
    return local_clock()


def select(outlet: StreamOutlet, attended: str | None) -> None:
    outlet.push_sample([f"attend:{attended}" if attended else "select"])
    time.sleep(BETWEEN_SECONDS if attended else 0)
    codes = gold_codes(len(ITEMS))
    for frame in range(FRAMES):  # In a free selection, a real program would stop when the command comes.
        light = [item for item, code in zip(ITEMS, codes, strict=True) if code[frame % len(code)]]
        # The decoder knows the codes from these markers alone, so a dropped frame is no error.
        outlet.push_sample([f"light:{','.join(light)}"], show(light))
    outlet.push_sample(["light:"], show([]))


def main(*attended: str) -> None:
    outlet = StreamOutlet(StreamInfo("Codes", "Markers", 1, 0, "string", "lsl-codes-example"))
    while not outlet.wait_for_consumers(1):  # LSL keeps nothing for a listener who comes later.
        print("Waiting for the service: give it --markers Codes.")
    time.sleep(READY_SECONDS)  # A calibration checks the signal before it takes any trial.
    for item in attended or [None]:
        select(outlet, item)
    time.sleep(BETWEEN_SECONDS)  # The response to the last frames is still to come.
    if attended:
        outlet.push_sample(["end"])
        time.sleep(BETWEEN_SECONDS)  # An outlet that closes at once loses its last markers.


if __name__ == "__main__":
    main(*sys.argv[1:])
