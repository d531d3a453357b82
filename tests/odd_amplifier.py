"""An amplifier with a real driver's habits, as a process: python odd_amplifier.py NAME OPTIONS_AS_JSON."""

import json
import sys
import time
import uuid

import numpy as np
import pylsl

from realtime_spd.simulation.participant import SimulatedParticipant


def run(
    name, rate=250, order=None, spelling="{}", scale=1.0, unit="", clock=0.0, pace=1.0, markers=None, trigger=False
):
    participant = SimulatedParticipant(rate=rate, session=1)
    order = order or list(range(22))
    names = [spelling.format(participant.source.channels[index].name.lower()) for index in order] + ["TRG"] * trigger
    info = pylsl.StreamInfo(name, "EEG", len(names), rate, "float32", uuid.uuid4().hex)
    if spelling:
        info.set_channel_labels(names)
        info.set_channel_units([unit or "microvolts"] * len(names))
    outlet = pylsl.StreamOutlet(info)
    if markers:
        kind = "int32" if isinstance(markers[0], int) else "string"
        marker_outlet = pylsl.StreamOutlet(pylsl.StreamInfo(f"{name}-markers", "Markers", 1, 0, kind, uuid.uuid4().hex))
    size, start = rate // 25, pylsl.local_clock()
    for count in range(1, 25 * 120):
        time.sleep(max(0, start + count * size / rate / pace - pylsl.local_clock()))
        samples = participant.generate(size)[:, order] * scale
        outlet.push_chunk(np.c_[samples, np.zeros((size, int(trigger)))], pylsl.local_clock() + clock)
        if markers and count % 5 == 0:
            marker = markers[count // 5 % len(markers)]
            marker_outlet.push_sample([marker.encode("latin-1") if kind == "string" else marker])


if __name__ == "__main__":
    run(sys.argv[1], **json.loads(sys.argv[2]))
