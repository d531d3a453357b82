"""The one learner: it turns episodes into weights for the decoder's `partial_fit`, and undoes learning that harms."""

from copy import deepcopy
from dataclasses import dataclass, replace

from ..interface.feed import AdaptMode
from .decoder import Decoder, Episode, Weights

SCORE_MEMORY = 10  # In episodes.
_SLACK = 0.05  # An episode's score may fall short of a baseline's by this much, as by chance.


@dataclass(frozen=True)
class Learned:
    """A decoder as it stands, and how it has done. Nothing here is changed, so an earlier one is a way back.

    `scores` are the recent ones of this decoder and of the loaded one. `deficits` are its shortfalls against each
    baseline so far. The loaded one stops being a baseline once labels have shown it to be wrong.
    """

    decoder: Decoder
    episodes: int = 0
    fallbacks: int = 0
    scored: int = 0
    scores: tuple[float, float] = (0.0, 0.0)
    deficits: tuple[float, float] = (0.0, 0.0)
    loaded_is_wrong: bool = False


class Learner:
    """Under `supervised` an episode teaches its truth, and under `self` the decoder's own guess.

    Each episode is first scored by the decoder and by two baselines: the one that was `loaded`, and the `calibration`
    that it began from. The truth is used for that whenever it is known, so a decoder that is confidently wrong is seen.
    When a cumulative sum of the shortfalls (Page's test) grows too large, that baseline takes the decoder's place.
    """

    def __init__(self, loaded: Decoder, calibration: Decoder | None, half_life: float, mode: AdaptMode = "off") -> None:
        self._loaded, self._calibration, self._half_life = loaded, calibration, half_life
        self.mode = mode
        self.reset()

    @property
    def decoder(self) -> Decoder:
        return self.learned.decoder

    @property
    def is_on(self) -> bool:
        return self.mode in ("self", "supervised")

    def reset(self) -> None:
        self.learned = Learned(self._loaded)
        self._last: tuple[Learned, Episode] | None = None

    def learn(self, episode: Episode) -> Weights | None:
        """Gives the weights that it was learned with, if it was."""
        self._last = self.learned, episode
        return self._learn(episode, self.mode == "supervised")

    def correct(self, truth: str) -> Weights | None:
        """The last episode was meant as this, so learn it again from where the decoder stood before it."""
        if self._last is None:
            return None
        (self.learned, episode), self._last = self._last, None
        return self._learn(replace(episode, truth=truth), True)

    def _learn(self, episode: Episode, by_truth: bool) -> Weights | None:
        if self._falls_back(episode):
            return None
        known = {episode.truth: 1.0} if episode.truth else {}
        weights = Weights(known if by_truth else episode.guess, by_truth, self._half_life)
        if not any(weights.of.values()):
            return None
        (decoder := deepcopy(self.decoder)).partial_fit(episode, weights)
        self.learned = replace(self.learned, decoder=decoder, episodes=self.learned.episodes + 1)
        return weights

    def _falls_back(self, episode: Episode) -> bool:
        before, loaded, calibration = self.learned, self._loaded, self._calibration
        if (own := self.decoder.score(episode)) is None:
            return False
        frozen = own if loaded is self.decoder else loaded.score(episode) or 0.0
        to_loaded, to_calibration = before.deficits
        if not before.loaded_is_wrong:
            to_loaded = max(0.0, to_loaded + frozen - own - _SLACK)
        if calibration and episode.truth:  # Confidence alone must not undo days of learning.
            to_calibration = max(0.0, to_calibration + (calibration.score(episode) or 0.0) - own - _SLACK)
        if max(to_loaded, to_calibration) > self.decoder.patience:
            better = calibration if calibration and to_calibration > to_loaded else loaded
            self.learned = Learned(better, before.episodes, before.fallbacks + 1, loaded_is_wrong=better is not loaded)
            return True
        step = 1 / min(before.scored + 1, SCORE_MEMORY)
        ours, theirs = (old + step * (new - old) for old, new in zip(before.scores, (own, frozen), strict=True))
        self.learned = replace(
            before, scored=before.scored + 1, scores=(ours, theirs), deficits=(to_loaded, to_calibration)
        )
        return False
