"""A language's common words, how its letters change case, and which words are not offered unasked."""

import re
import tomllib
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from ...errors import UserError

# A word runs up to a space, a digit or punctuation. Marks, with which many scripts write vowels, are part of it.
WORD = re.compile(r"""[^\s\d.,;:!?"()/+=*&%#@<>_\-¿¡«»…।。、]+""")
_RULES = tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text(encoding="utf-8"))
_ONLY_OWN = "so only words that were written before are offered"


class Completions(NamedTuple):
    """The words that begin alike, commonest first, and their frequency by next letter. "" is the word's end."""

    ranked: list[str]
    following: dict[str, float]


@dataclass(frozen=True)
class Vocabulary:
    """`frequencies` are of `folded` words. Those that are `withheld` are offered once the person has written them."""

    language: str
    frequencies: dict[str, float] = field(default_factory=dict)
    withheld: frozenset[str] = frozenset()

    def folded(self, text: str) -> str:
        """In small letters. Unlike `str.casefold`, it keeps ß, and tells the two letters I of Turkish apart."""
        return (text.replace("I", "ı") if self._has_two_is else text).replace("İ", "i").lower().replace("ς", "σ")

    def spelled(self, word: str, capitals: bool) -> str:
        """A folded word as it is written. Among capitals ß stays, as on its key."""
        if not capitals:
            return re.sub("σ$", "ς", word)
        return "ß".join(map(str.upper, (word.replace("i", "İ") if self._has_two_is else word).split("ß")))

    def beginning_with(self, begun: str) -> Completions:
        # The list is long, and each new word asks for all of it.
        return self._completions(begun) if begun else self._every_word

    def _completions(self, begun: str) -> Completions:
        first, last = (bisect_left(self._spellings, begun + end) for end in ("", "\U0010ffff"))
        following: defaultdict[str, float] = defaultdict(float)
        for word in (words := self._spellings[first:last]):
            following[word[len(begun) : len(begun) + 1]] += self.frequencies[word]
        return Completions(sorted(words, key=self.frequencies.__getitem__, reverse=True), following)

    @cached_property
    def _every_word(self) -> Completions:
        return self._completions("")

    @cached_property
    def _spellings(self) -> list[str]:
        return sorted(self.frequencies)

    @property
    def _has_two_is(self) -> bool:
        return _base(self.language) in ("tr", "az")


@cache
def vocabulary_of(language: str) -> Vocabulary:
    try:
        import wordfreq
        from glin_profanity.data.dictionary import dictionary
    except ModuleNotFoundError:
        raise UserError(f'The word lists are missing, {_ONLY_OWN}. In a clone, run: pip install ".[talk]"') from None
    # wordfreq itself would take any language that speakers of this one tend to know, such as English for Welsh.
    code = _RULES["same_list"].get(_base(language), _base(language))
    if code not in wordfreq.available_languages("small"):
        raise UserError(
            f"There is no word list for {language}, {_ONLY_OWN}. "
            "If it is a widely written language, name the boards' folder by its code, such as fr."
        )
    listed = wordfreq.get_frequency_dict(code, "small")
    found = {word: share for word, share in listed.items() if WORD.fullmatch(word) and word[0].isalpha()}
    coarse = {word.casefold() for word in dictionary.get_words(_RULES["list_name"].get(code, "english"))}
    more = re.compile(f"{_RULES['withheld']['any']} | {_RULES['withheld'].get(code, '$^')}", re.VERBOSE)
    withheld = {word for word in found if more.search(word) or {word, re.sub(r"(?<=....)s$", "", word)} & coarse}
    if code == "de" and language.lower() not in ("de-ch", "de-li"):  # The list spells every ß as ss, as the Swiss do.
        sharp = re.compile(_RULES["sharp_s"], re.VERBOSE)
        spelled = {word: sharp.sub(lambda stem: stem[0].replace("ss", "ß"), word) for word in found}
        found, withheld = {spelled[word]: found[word] for word in found}, {spelled[word] for word in withheld}
    return Vocabulary(language, found, frozenset(withheld))


def _base(language: str) -> str:
    return re.split("[-_]", language.lower())[0]
