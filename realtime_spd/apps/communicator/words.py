"""Predicting the word that is being written, from a language's word frequencies and the person's own words."""

import heapq
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass

from .vocabulary import WORD, Vocabulary

_WORD_OR_STOP = re.compile(f"{WORD.pattern}|[.!?]")
_CONTEXT_CHARACTERS = 100
# The person's own words count for half once they have written this many, and never for more.
_OWN_WORDS_FOR_HALF = 200
# What has followed the word before counts for half once it has been seen this often.
_PAIRS_FOR_HALF, _MOST_PAIR_SHARE = 4, 0.6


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
        self.vocabulary, self._spellings = vocabulary, sorted(vocabulary.frequencies)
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
        weights = self._weights(begun, self._after.get(before, Counter()))
        total = sum(weights.values())
        unwanted = {begun, *self.vocabulary.withheld.difference(self._own)}
        words = heapq.nlargest(offered, (word for word in weights if word not in unwanted), key=weights.__getitem__)
        shares = {word: weights.pop(word) / total for word in words}
        letters: defaultdict[str, float] = defaultdict(float)
        for word, weight in weights.items():
            letters[word[len(begun) : len(begun) + 1]] += weight / total
        return Guess(shares, dict(letters))

    def _weights(self, begun: str, followers: Counter[str]) -> dict[str, float]:
        """The probability of each word that begins so."""
        paired = min(_MOST_PAIR_SHARE, followers.total() / (followers.total() + _PAIRS_FOR_HALF))
        own = (1 - paired) * min(0.5, self._own.total() / (self._own.total() + _OWN_WORDS_FOR_HALF))
        first, last = (bisect_left(self._spellings, begun + end) for end in ("", "\U0010ffff"))
        common = self.vocabulary.frequencies
        weights = {word: (1 - paired - own) * common[word] for word in self._spellings[first:last]}
        for share, counts in ((own, self._own), (paired, followers)):
            total = counts.total()
            for word, count in counts.items():
                if word.startswith(begun):
                    weights[word] = weights.get(word, 0.0) + share * count / total
        return weights


def _tokens(text: str) -> list[str]:
    """The words, with a full stop for each end of a sentence."""
    return ["." if token in "!?" else token for token in _WORD_OR_STOP.findall(text)]
