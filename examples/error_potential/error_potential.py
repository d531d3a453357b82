"""A paradigm in a package of its own: the error potential that follows a program's wrong move.

    pip install ./examples/error_potential
    realtime-spd train run.xdf --paradigm errp --class correct=ok --class error=oops -o errp.npz
    realtime-spd serve errp.npz

In use nobody knows an event's class, so the program marks each of its moves with `feedback`.
"""

from collections import deque
from collections.abc import Mapping

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from realtime_spd import plugin

EVENT = "feedback"
BINS = 12


class Epochs(plugin.Extractor):
    """One observation for each event, once its window of signal has come."""

    pace = 2.0

    def __init__(self, setup: plugin.Setup) -> None:
        self._history, self._length = plugin.SignalHistory(setup, setup.bands[0]), setup.framing.window
        self._events = {EVENT, *plugin.labels_by_marker(setup.class_markers)}
        self._waiting: deque[plugin.Marker] = deque(maxlen=1000)

    def mark(self, marker: plugin.Marker) -> None:
        if plugin.marker_key(marker.text) in self._events:
            self._waiting.append(marker)

    def restart(self) -> None:
        self._history.empty("gap: the stream was broken")
        self._waiting.clear()

    def push(self, hop: plugin.Hop) -> list[plugin.Observation]:
        if hop.jump:
            self.restart()
        self._history.push(hop)
        found, times = [], self._history.times
        for event in [each for each in self._waiting if times.searchsorted(each.time) + self._length <= len(times)]:
            self._waiting.remove(event)
            if event.time < times[0]:
                continue
            end = int(times.searchsorted(event.time)) + self._length
            epoch = self._history.samples[end - self._length : end]
            # The engine rejects artifacts by the covariance, and recenters the samples.
            covariance, faults = epoch.T @ epoch / len(epoch), self._history.faults_before(end)
            means = np.array([part.mean(axis=0) for part in np.array_split(epoch, BINS)])
            found.append(
                plugin.Observation(hop.time, hop.sample, covariance[None], faults, samples=means, stimulus=event)
            )
        return found


class Discriminant(plugin.ClassDecoder):
    def fit(self, examples: plugin.Examples) -> None:
        count = examples.labels.max() + 1
        lda = LinearDiscriminantAnalysis("lsqr", "auto", priors=np.full(count, 1 / count))
        lda.fit(examples.samples.reshape(len(examples.labels), -1), examples.labels)
        self._weights = np.column_stack([lda.coef_, lda.intercept_])
        if count == 2:  # scikit-learn then gives only the second class against the first.
            self._weights = np.vstack([0 * self._weights, self._weights])

    def evidence(self, view: plugin.View) -> list[float]:
        return (self._weights @ np.append(view.samples, 1)).tolist()

    def arrays(self) -> dict[str, np.ndarray]:
        return {"weights": self._weights}

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._weights = arrays["weights"]


class EachEvent(plugin.Policy):
    """Names each event's class, if that is sure enough."""

    def __init__(self, model: plugin.Model, learner: plugin.Learner) -> None:
        self._classes, self._threshold, self._learner = model.classes, model.threshold, learner

    def decide(self, observation: plugin.Observation, view: plugin.View | None, may_command: bool) -> plugin.Belief:
        if view is None:
            return plugin.Belief()
        probabilities = self._learner.decoder.probabilities(view)
        shares = dict(zip(self._classes, probabilities, strict=True))
        best = max(shares.items(), key=lambda share: share[1])
        return plugin.Belief(probabilities, shares, best if may_command and best[1] >= self._threshold else None)


class ErrorPotential(plugin.Paradigm):
    name, title = "errp", "Error potential"
    defaults = {
        "signal": {"band": (1, 10), "window": 0.8},
        "training": {"start": 0, "end": 1},
        "adaptation": {"mode": "recenter"},
    }
    method = "Each epoch was averaged into twelve bins, and classified by a shrinkage discriminant"

    def extractor(self, setup: plugin.Setup) -> Epochs:
        return Epochs(setup)

    def decoder(self, setup: plugin.Setup) -> Discriminant:
        return Discriminant()

    def parts(self, model: plugin.Model, learner: plugin.Learner) -> plugin.Parts:
        return plugin.Parts(Epochs(model.info.setup()), EachEvent(model, learner))

    def is_stimulus(self, marker: str) -> bool:
        return plugin.marker_key(marker) == EVENT
