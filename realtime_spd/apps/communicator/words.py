"""Predicting the word that is being written, from a language's word frequencies and the person's own words."""

import heapq
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import islice

from .vocabulary import WORD, Vocabulary

_WORD_OR_STOP = re.compile(f"{WORD.pattern}|[.!?]")
_CONTEXT_CHARACTERS = 100
# The person's own words count for half once they have written this many, and never for more.
_OWN_WORDS_FOR_HALF = 200
# What has followed the word before counts for half once it has been seen this often.
_PAIRS_FOR_HALF, _MOST_PAIR_SHARE = 4, 0.6
_ROUNDING = 1e-12  # What rounding may leave of a letter whose words are all offered.


@dataclass(frozen=True)
class Guess:
    """Shares that sum to at most 1: of each offered word, and otherwise of each next letter. "" is the word's end."""

    words: dict[str, float]
    letters: dict[str, float]


def word_begun(text: str) -> str:
    """The letters since the last space or punctuation."""
    last = WORD.findall(text[-_CONTEXT_CHARACTERS:])[-1:]
    return last[0] if last and text.endswith(last[0]) else ""


class Predictor:
    """Words are kept in their vocabulary's `folded` form."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._own: Counter[str] = Counter()
        self._after: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def learn(self, text: str) -> None:
        before = "."
        for word in _tokens(self.vocabulary.folded(text)):
            if word != ".":
                self._own[word] += 1
                self._after[before][word] += 1
            before = word

    def guess(self, text: str, offered: int) -> Guess:
        begun = word_begun(text := self.vocabulary.folded(text[-_CONTEXT_CHARACTERS:]))
        before = [".", *_tokens(text.removesuffix(begun))][-1]
        share, own = self._own_weights(begun, self._after.get(before, Counter()))
        ranked, following = self.vocabulary.beginning_with(begun)
        letters = defaultdict(float, {letter: share * frequency for letter, frequency in following.items()})
        for word, weight in own.items():
            letters[word[len(begun) : len(begun) + 1]] += weight
        total, unwanted = sum(letters.values()), {begun, *self.vocabulary.withheld.difference(self._own)}
        candidates = (*islice((word for word in ranked if word not in unwanted), offered), *own)
        frequencies = self.vocabulary.frequencies
        weights = {word: share * frequencies.get(word, 0) + own.get(word, 0) for word in candidates if word != begun}
        words = heapq.nlargest(offered, weights, key=weights.__getitem__)
        for word in words:
            letters[word[len(begun)]] -= weights[word]
        return Guess(
            {word: weights[word] / total for word in words},
            {letter: weight / total for letter, weight in letters.items() if weight > _ROUNDING * total},
        )

    def _own_weights(self, begun: str, followers: Counter[str]) -> tuple[float, dict[str, float]]:
        """The share that is left to the language, and what the person's writing adds to each word that begins so."""
        paired = min(_MOST_PAIR_SHARE, followers.total() / (followers.total() + _PAIRS_FOR_HALF))
        own = (1 - paired) * min(0.5, self._own.total() / (self._own.total() + _OWN_WORDS_FOR_HALF))
        weights: dict[str, float] = {}
        for share, counts in ((own, self._own), (paired, followers)):
            total = counts.total()
            for word, count in counts.items():
                if word.startswith(begun):
                    weights[word] = weights.get(word, 0.0) + share * count / total
        return 1 - paired - own, weights


def _tokens(text: str) -> list[str]:
    """The words, with a full stop for each end of a sentence."""
    return ["." if token in "!?" else token for token in _WORD_OR_STOP.findall(text)]
