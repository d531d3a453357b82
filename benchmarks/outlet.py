"""An amplifier that costs next to nothing: python outlet.py STREAM CHANNELS RATE SAMPLES_PER_CHUNK [codes].

With `codes`, 36 items flicker without a break, and their markers are sent too.
"""

import sys
import time
from itertools import count

import msgspec
import numpy as np
from subjects import endless_flicker, next_day

from realtime_spd.io.lsl.library import clock
from realtime_spd.io.lsl.outlets import open_marker_outlet, open_outlet

if __name__ == "__main__":
    name, (channels, rate, size) = sys.argv[1], map(int, sys.argv[2:5])
    recording = endless_flicker(channels, rate) if sys.argv[5:] else next_day(channels, rate)
    markers = recording.markers[::-1] if sys.argv[5:] else []
    lights = open_marker_outlet(f"{name}-markers", f"{name}-markers") if markers else None
    samples = recording.samples[: len(recording.times) // size * size]
    chunks = np.concatenate([samples, samples[::-1]]).reshape(-1, size, channels)  # Mirrored, so it loops smoothly.
    outlet = open_outlet(msgspec.structs.replace(recording.source, name=name), "EEG", name)
    # Sleeping overshoots, which would be counted as latency, so the last moment is spent awake.
    awake = 0.001 if size / rate > 0.01 else 0.0
    print("ready", flush=True)
    start = clock()
    for index in count(1):
        due = start + index * size / rate
        while markers and start + markers[-1].time < due - size / rate:
            lights.push_sample([markers[-1].text], start + markers.pop().time)
        time.sleep(max(0.0, due - awake - clock()))
        while clock() < due:
            pass
        outlet.push_chunk(chunks[index % len(chunks)], due)
