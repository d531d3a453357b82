"""Real LSL outlets with real drivers' habits. As a process: python odd_amplifier.py NAME."""

import sys
import threading
import uuid

import numpy as np
import pylsl
from simulated_lab import CAP, RATE, Person


def outlet(name, kind, labels, rate=0.0, sample_format="float32", source_id=None):
    source_id = uuid.uuid4().hex if source_id is None else source_id
    info = pylsl.StreamInfo(name, kind, len(labels), rate, sample_format, source_id)
    if any(labels):
        info.set_channel_labels(list(labels))
    return pylsl.StreamOutlet(info)


def marker_outlet(name, **options):
    return outlet(name, "Markers", [""], sample_format="string", **options)


class Headset:
    """Sends a `Person` from a thread, and keeps what it `sent`. `shape` turns their samples into the driver's."""

    def __init__(self, name, labels=CAP, rate=RATE, speed=1.0, clock=0.0, keeps=1.0, shape=None, kind="EEG", **options):
        self.person, self.sent, self.mute = Person(), [], False
        self._outlet, self._stop = outlet(name, kind, labels, rate, **options), threading.Event()
        arguments = (labels, rate, speed, clock, keeps, shape or (lambda samples, numbers: samples))
        self.thread = threading.Thread(target=self._send, args=arguments)
        self.thread.start()

    def _send(self, labels, rate, speed, clock, keeps, shape):
        start, size, made = pylsl.local_clock(), round(0.04 * rate * speed), 0
        while not self._stop.wait(max(0, start + (made + size) / rate / speed - pylsl.local_clock())):
            numbers, made = made + np.arange(size), made + size
            numbers = numbers[np.ceil((numbers + 1) * keeps) > np.ceil(numbers * keeps)]
            times = start + (numbers + 1) / rate
            if not self.mute:
                self.sent.append(shape(self.person.samples(times, labels), numbers))
                self._outlet.push_chunk(self.sent[-1], (times + clock).tolist())

    def close(self):
        self._stop.set()
        self.thread.join()
        self._outlet = None


if __name__ == "__main__":
    Headset(sys.argv[1]).thread.join(120)
