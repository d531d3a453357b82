"""What writing and deleting do to the text."""

import re
import unicodedata

from .words import word_begun

_STOPS = set(".,;:!?")


def written(text: str, addition: str) -> str:
    """A character follows on directly. A word or a phrase stands between spaces, and a stop follows its word."""
    if addition in _STOPS:
        return f"{text.rstrip(' ')}{addition} "
    if addition.isdigit() and re.search(r"\d[.,:] +$", text):
        text = text[:-1]  # The stop is part of a number, as in 3.5, unless Space was chosen after it.
    if all(unicodedata.category(each).startswith("M") for each in addition[1:]):
        return text + addition
    return f"{text}{' ' if text[-1:].strip() else ''}{addition} "


def completed(text: str, word: str) -> str:
    return f"{text.removesuffix(word_begun(text))}{word} "


def without_last_word(text: str) -> str:
    return re.sub(r"\S+$", "", text.rstrip())
