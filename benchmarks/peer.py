"""What we are measured against: the loop that a pyRiemann user would write.

As a process: python peer.py oas|scm STREAM CHANNELS RATE. It prints the address of its feed.
"""

import json
import sys
import time

import numpy as np
import zmq
from pyriemann.estimation import Covariances
from pyriemann.geometry.base import invsqrtm
from pyriemann.geometry.geodesic import geodesic_riemann
from pyriemann.tangentspace import TangentSpace
from scipy import signal
from sklearn.linear_model import LogisticRegression

WINDOW_SECONDS, HOP_SECONDS = 2.0, 0.05


class Recentered:
    """A geodesic step of the mean towards each covariance."""

    _mean = None

    def whitener(self, covariance):
        self._mean = covariance if self._mean is None else geodesic_riemann(self._mean, covariance, 0.005)
        return invsqrtm(self._mean)


class PeerDecoder:
    """Each band's covariance, recentering and tangent vector, and one linear classifier for all the bands.

    Its weights do not affect its cost.
    """

    def __init__(self, estimator, channels, bands=1):
        self._covariances, self._recentered = Covariances(estimator), [Recentered() for _ in range(bands)]
        self._tangent = TangentSpace().fit(np.eye(channels)[None])
        vectors = np.random.default_rng(0).normal(size=(12, bands * channels * (channels + 1) // 2))
        self._classifier = LogisticRegression().fit(vectors, np.arange(12) % 2)

    def decide(self, *windows):
        covariances = self._covariances.transform(np.array(windows))
        whiteners = np.array([own.whitener(each) for own, each in zip(self._recentered, covariances, strict=True)])
        vectors = self._tangent.transform(whiteners @ covariances @ whiteners)
        return self._classifier.predict_proba(vectors.reshape(1, -1))[0]


class SlidingBand:
    def __init__(self, band, channels, rate):
        self._sections = signal.butter(4, band, "bandpass", fs=rate, output="sos")
        self._state = np.zeros((len(self._sections), channels, 2))
        self._window = np.random.default_rng(0).normal(size=(channels, round(WINDOW_SECONDS * rate)))

    def push(self, hop):
        filtered, self._state = signal.sosfilt(self._sections, hop.T, zi=self._state)
        self._window = np.concatenate([self._window[:, len(hop) :], filtered], axis=1)
        return self._window


class PeerLoop:
    """The decoder behind a filter and a sliding window for each band, for samples that are already in memory."""

    def __init__(self, estimator, channels, rate, bands=((8, 30),)):
        self._bands = [SlidingBand(band, channels, rate) for band in bands]
        self._decoder = PeerDecoder(estimator, channels, len(bands))

    def push(self, hop, flashes=0):
        return self._decoder.decide(*(band.push(hop) for band in self._bands))


def publish(feed, stamp, probabilities):
    feed.send_string("decision " + json.dumps({"time": stamp, "probabilities": probabilities}))


def decode(feed, name, estimator, channels, rate):
    """Polls every millisecond, as MNE-LSL's own thread does, but without the cost of that thread."""
    import mne_lsl

    mne_lsl.set_log_level("ERROR")
    decoder = PeerDecoder(estimator, channels)
    stream = mne_lsl.stream.StreamLSL(WINDOW_SECONDS, name=name).connect(acquisition_delay=None, timeout=30)
    stream.filter(8, 30, verbose="ERROR")
    while True:
        stream.acquire()
        if stream.n_new_samples < round(HOP_SECONDS * rate):
            time.sleep(0.001)
            continue
        window, stamps = stream.get_data()
        if stamps[0]:
            publish(feed, float(stamps[-1]), decoder.decide(window.astype(float)).tolist())


if __name__ == "__main__":
    kind, name, channels, rate = sys.argv[1], sys.argv[2], int(sys.argv[3]), float(sys.argv[4])
    socket = zmq.Context().socket(zmq.PUB)
    print(f"tcp://127.0.0.1:{socket.bind_to_random_port('tcp://127.0.0.1')}", flush=True)
    decode(socket, name, kind, channels, rate)
