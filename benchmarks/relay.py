"""The floor for latency: LSL in, ZeroMQ out, no decoding. As a process: python relay.py STREAM SAMPLES_PER_HOP."""

import sys

import pylsl
import zmq

if __name__ == "__main__":
    feed = zmq.Context().socket(zmq.PUB)
    print(f"tcp://127.0.0.1:{feed.bind_to_random_port('tcp://127.0.0.1')}", flush=True)
    inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", sys.argv[1], timeout=30)[0], as_numpy=True)
    while True:
        _, stamps = inlet.pull_chunk(1.0, int(sys.argv[2]))
        if len(stamps):
            feed.send(b'decision {"time":%r}' % float(stamps[-1]))
