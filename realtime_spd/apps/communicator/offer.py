"""What one selection offers: a board with its predicted words filled in, and how likely each item is."""

from collections import Counter
from dataclasses import dataclass

from .board import Board, Item, items_of
from .words import Guess, Predictor

# The prior's shares. What is spread evenly keeps an unlikely letter within reach.
_DELETE_SHARE, _EVEN_SHARE = 0.06, 0.2
_NAME_SAFE = str.maketrans(",=", "，＝")  # In a marker, these two would part items and their shares.


@dataclass(frozen=True)
class Offer:
    """`rows` hold the names that items have in markers and commands, and "" for a gap."""

    rows: list[list[str]]
    items: dict[str, Item]
    prior: dict[str, float] | None = None


def offer_of(board: Board, text: str, predictor: Predictor) -> Offer:
    fixed = [item for item in items_of(board) if item.action != "word"]
    slots = sum(item.action == "word" for item in items_of(board))
    letters = [item for item in fixed if _is_letter(item)]
    guess = predictor.guess(text, slots) if letters or slots else Guess({}, {})
    capitals = sum(item.text.isupper() for item in letters) > sum(item.text.islower() for item in letters)
    words = [Item(spelled := predictor.vocabulary.spelled(word, capitals), "word", spelled) for word in guess.words]

    names: dict[Item, str] = {}
    for item in (*fixed, *words):
        name = item.face.translate(_NAME_SAFE)
        while name.casefold() in map(str.casefold, names.values()):
            name += "_"
        names[item] = name
    waiting = iter(words)
    placed = [[next(waiting, None) if item and item.action == "word" else item for item in row] for row in board]
    items = {name: item for item, name in names.items()}
    predicted = dict(zip(words, guess.words.values(), strict=True))
    predicted |= {item: guess.letters.get("", 0.0) for item in fixed if item.action == "space"}
    predicted |= {item: guess.letters.get(predictor.vocabulary.folded(item.text), 0.0) for item in letters}
    prior = _prior(items, predicted) if letters else None
    return Offer([[names[item] if item else "" for item in row] for row in placed], items, prior)


def _prior(items: dict[str, Item], predicted: dict[Item, float]) -> dict[str, float]:
    likely = {name: predicted.get(item, 0.0) for name, item in items.items()}
    shares = Counter({name: _DELETE_SHARE for name, item in items.items() if item.action == "delete"})
    scale = (1 - _EVEN_SHARE - sum(shares.values())) / max(1.0, sum(likely.values()))
    shares.update({name: scale * share for name, share in likely.items()})
    even = (1 - sum(shares.values())) / len(items)  # Also what was predicted for letters that the board lacks.
    return {name: int(1e4 * (shares[name] + even)) / 1e4 for name in items}


def _is_letter(item: Item) -> bool:
    return item.action == "write" and len(item.text) == 1 and item.text.isalpha()
