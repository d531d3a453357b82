"""SSVEP in a PsychoPy frame loop at 60 Hz. It reads LSL itself, and needs no service, ZeroMQ or calibration.

    pip install psychopy
    python frame_loop.py STREAM_NAME

THE TARGETS FLICKER, WHICH CAN CAUSE SEIZURES. Esc stops it.
"""

import math
import sys

import numpy as np
import pylsl
from psychopy import core, event, visual
from threadpoolctl import threadpool_limits

from realtime_spd import Chunk, Pipeline, uncalibrated

TARGETS = {"left": 13.0, "right": 17.0}


def main(stream_name: str) -> None:
    threadpool_limits(1)  # More threads only add latency on matrices this small.
    found = pylsl.resolve_byprop("name", stream_name, timeout=10)
    if not found:
        sys.exit(f"There is no LSL stream named {stream_name}.")
    inlet = pylsl.StreamInlet(found[0])
    info = inlet.info(timeout=10)
    channels = info.get_channel_labels()
    model = uncalibrated("ssvep", channels=channels, rate=info.nominal_srate(), targets=TARGETS)
    pipeline = Pipeline(model, channels=channels, unit="microvolts")

    window = visual.Window(color="black", units="height")
    boxes = {name: visual.Rect(window, size=0.25, pos=(x, 0)) for name, x in zip(TARGETS, (-0.4, 0.4), strict=True)}
    chosen = visual.TextStim(window, text="Look at a square", pos=(0, -0.3), height=0.05)
    while "escape" not in event.getKeys():
        samples, times = inlet.pull_chunk(timeout=0.0)
        pipeline.push(Chunk(np.array(samples), np.array(times)))
        for command in pipeline.commands:
            chosen.text = command.label
        # The brightness follows the clock and not the count of frames, so a dropped frame keeps the frequency.
        for name, box in boxes.items():
            box.fillColor = [0.5 * math.sin(2 * math.pi * TARGETS[name] * core.getTime())] * 3
            box.draw()
        chosen.draw()
        window.flip()
    window.close()


if __name__ == "__main__":
    main(sys.argv[1])
