"""The classes as a part that adapts: the policy's episodes go to the one learner."""

from collections import deque
from collections.abc import Callable
from functools import cached_property
from itertools import cycle
from typing import Any

import numpy as np

from ... import limits
from ...classifiers.decoder import Episode, Weights
from ...classifiers.learner import SCORE_MEMORY, Learner
from ...geometry import Array, invsqrtm, squared_distance_to_identity
from ...interface.feed import AdaptMode
from ...interface.notices import Notice
from ...interface.notices.decoding import LEARNING_UNDONE
from ...signal import fingerprint
from ...signal.eeg.flashes import after_prefix
from ...signal.eeg.stream import Marker
from ..model import Model
from ..policy import Policy
from .part import AdaptivePart, Step

MEANT = "meant:"
"""How the marker begins by which a game says what the last attempt was meant as."""
_LATEST_WORD = 20.0  # A `meant:` this long after an episode is not about it.
_MOST_FINGERPRINTS = 2000  # The classes have long forgotten any episode before these.


class Classes(AdaptivePart):
    """`patterns` are the classes' mean logarithms, by which the reference tells a held class from drift.

    `fingerprints` are of the signal that was learned from. `recent` gives the last seconds of unfiltered samples.
    """

    name = "classes"

    def __init__(self, model: Model, learner: Learner, policy: Policy, recent: Callable[[float], Array]) -> None:
        self._model, self.learner, self._policy, self._recent = model, learner, policy, recent
        self._meant: deque[Marker] = deque(maxlen=limits.MARKERS_PER_REQUEST)
        self._columns = cycle(fingerprint.hashed_columns(model.channels).tolist())

    def reset(self, saved: dict[str, Array]) -> None:
        self.learner.reset()
        self._policy.reset()
        self.patterns = self._model.patterns.copy()
        self._shifts = self._model.decoder, np.zeros(len(self._model.classes))
        self._patterns_before = self.patterns
        self.fingerprints = deque(self._model.info.learned_fingerprints, _MOST_FINGERPRINTS)
        self.restart()

    def restart(self) -> None:
        self._meant.clear()
        self._untold: tuple[float, Episode] | None = None

    def set_mode(self, mode: AdaptMode) -> None:
        self.learner.mode = mode

    def mark(self, marker: Marker) -> None:
        self._policy.mark(marker)
        if (name := after_prefix(marker.text, MEANT)) and self.learner.is_on:
            self._meant.append(Marker(marker.time, name))

    def learn(self, step: Step) -> None:
        if not self.learner.is_on:
            return
        now = step.observation.time
        for episode in self._policy.episodes(step):
            self._take(episode, now)
        for meant in [each for each in self._meant if each.time <= now]:
            self._meant.remove(meant)
            self._tell(meant, now)

    def _take(self, episode: Episode, now: float) -> None:
        self._patterns_before = self.patterns
        self._note(episode, self.learner.learn(episode))
        self._untold = now, episode

    def _tell(self, meant: Marker, now: float) -> None:
        if now - meant.time > _LATEST_WORD:
            return
        is_recent = self._untold is not None and abs(now - self._untold[0]) < _LATEST_WORD
        if episode := self._policy.cut_short(or_recent=not is_recent):
            self._take(episode, now)
        if (episode or is_recent) and self._untold and (truth := self._policy.named(meant.text, self._untold[1])):
            self._note(self._untold[1], self.learner.correct(truth))
        self._untold = None

    def _note(self, episode: Episode, weights: Weights | None) -> None:
        self._move_patterns(episode, weights)
        if weights:
            # One channel at a time is quick. The middle fingerprints are the ones that the stretch's ends cannot spoil.
            values = self._recent(fingerprint.ENOUGH_SECONDS)[:, next(self._columns)]
            hashes = fingerprint.hashes_of(values, self._model.rate)
            first = max(0, len(hashes) - fingerprint.ENOUGH_MATCHES) // 2
            self.fingerprints.extend(fingerprint.as_text(hashes[first : first + fingerprint.ENOUGH_MATCHES]))

    def _move_patterns(self, episode: Episode, weights: Weights | None) -> None:
        is_as_loaded = self.learner.decoder is self._model.decoder
        self.patterns = (self._model.patterns if is_as_loaded else self._patterns_before).copy()
        if weights and episode.seconds:
            steps = weights.by_class(self._model.classes) * weights.least_step(episode.seconds)
            own = self.patterns[: len(steps)]
            own += steps[:, None, None, None] * (episode.logarithms - own)

    def save(self) -> dict[str, Array]:
        return {}  # The decoder and the patterns have places of their own in the model.

    @cached_property
    def _whiteners(self) -> Array:
        """Of the loaded centroids. They are kept, since the live loop reports and a dense cap makes them costly."""
        return invsqrtm(self._model.decoder.centroids)

    def report(self) -> dict[str, Any]:
        learned = self.learner.learned
        if self._shifts[0] is not learned.decoder:
            by_band = squared_distance_to_identity(self._whiteners @ learned.decoder.centroids @ self._whiteners)
            self._shifts = learned.decoder, np.sqrt(by_band.sum(axis=tuple(range(1, by_band.ndim))))
        score, frozen_score = np.round(learned.scores, 3).tolist() if learned.scored else (None, None)
        return {
            "centroid_shifts": dict(zip(self._model.classes, self._shifts[1].round(6).tolist(), strict=False)),
            "trials_learned": learned.episodes,
            "score": score,
            "frozen_score": frozen_score,
            "fallbacks": learned.fallbacks,
        }

    @property
    def notice(self) -> Notice | None:
        """It stands until the new learning has been scored for a while."""
        learned = self.learner.learned
        return LEARNING_UNDONE() if learned.fallbacks and learned.scored < SCORE_MEMORY else None
