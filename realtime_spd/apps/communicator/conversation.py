"""One participant's communicator: what it offers now, and what each choice does."""

import uuid
from collections import deque
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ...errors import UserError, listing
from . import editing
from .board import Board, Item, read_boards, salvaged_boards
from .notebook import Notebook
from .offer import Offer, offer_of
from .sleep import Sleep
from .vocabulary import Vocabulary, vocabulary_of
from .ways_out import with_ways_out
from .words import Predictor

_UNDO_STEPS = 50
_SAY_NOTHING_NEW = ("board", "sleep", "call", "end call")  # After "I am in pain" and Call, the carer must see why.


class Conversation:
    """`offer` is the next selection's, or None if no board at all can be read. `problems` are for the carer.

    `sheet` changes whenever the text is put away or replaced, and not when it is edited by a selection. `said` is the
    phrase that was last spoken. It is not in the text, so the page shows it until the person goes on to say more.
    """

    def __init__(self, folder: Path, stored: bool = True) -> None:
        self.notebook, self.sleep = Notebook(folder, stored), Sleep()
        self.sheet, self.said = uuid.uuid4().hex, ""
        self.offer: Offer | None = None
        self.problems: list[str] = []
        self._earlier: deque[tuple[str, str]] = deque(maxlen=_UNDO_STEPS)  # Each text, and the action that changed it.
        self._boards: dict[str, Board] = {}
        self._predictor, self._language, self._word_problems = Predictor(Vocabulary("en")), "", list[str]()
        self._offered_for: tuple[object, ...] = ()
        self.refresh()

    def choose(self, name: str) -> str | None:
        """Act on a command. Gives the text to speak, if there is one."""
        item, speech = self.offer.items.get(name) if self.offer else None, None
        if self.notebook.state.asleep:
            self._set(asleep=not self.sleep.wakes(item is not None))
        elif item:
            self.sleep.restart()
            speech = self._act(item)
            if item.action not in _SAY_NOTHING_NEW:
                self.said = item.text if item.action == "say" else ""
        self.refresh()
        return speech

    def miss(self, seconds: float) -> None:
        """A selection of this length chose nothing."""
        if self.sleep.nobody_attends(seconds):
            self._set(asleep=True)
        self.refresh()

    def adjust(self, **changes: Any) -> None:
        """A carer's change to the state."""
        if (language := changes.get("language")) is not None and language not in (known := self.notebook.languages()):
            raise UserError(f"There are no boards for {language}. The languages are {listing(known)}.")
        if changes.get("calling") is False:  # The carer has come, and will ask what the matter is.
            self.sleep.restart()
            changes["asleep"] = False
        self._set(**changes)
        self.refresh()

    def new_sheet(self) -> None:
        self.sheet = uuid.uuid4().hex

    def refresh(self) -> None:
        """Save, take up edits to the files, and prepare the next selection."""
        notebook, text = self.notebook, self.notebook.text
        self.problems = notebook.save()
        if notebook.text != text:
            self._earlier.append((text, "clear"))
            self.new_sheet()
        try:
            self._boards = read_boards(notebook.boards_folder())
        except UserError as error:  # The boards that were last read stay in use, so a slip silences nobody.
            self.problems.append(str(error))
            self._boards = self._boards or salvaged_boards(notebook.boards_folder())
        if notebook.state.language != self._language:
            self._load_words(notebook.state.language)
        self.problems += self._word_problems
        name = notebook.state.board if notebook.state.board in self._boards else next(iter(self._boards), None)
        board = with_ways_out(self._boards, name, notebook.state.calling) if name else None
        if notebook.state.asleep:
            self.offer, self._offered_for = self.sleep.offer(), ()
        elif (wanted := (board, notebook.text, self._language, len(notebook.history))) != self._offered_for:
            self.offer, self._offered_for = offer_of(board, notebook.text, self._predictor) if board else None, wanted

    def _act(self, item: Item) -> str | None:
        text = self.notebook.text
        match item.action:
            case "speak":
                self._remember(text)
                return text.strip() or None
            case "say":
                self._remember(item.text)
                return item.text
            case "write":
                self._edit(editing.written(text, item.text), item)
            case "word":
                self._edit(editing.completed(text, item.text), item)
            case "space":
                self._edit(text + " ", item)
            case "delete":
                self._edit(text[:-1], item)
            case "delete word":
                self._edit(editing.without_last_word(text), item)
            case "clear":
                self._remember(text)
                self._edit("", item)
                self.notebook.clear()
                self.new_sheet()
            case "undo" if self._earlier:
                self.notebook.text, undone = self._earlier.pop()
                if undone == "clear":
                    self.notebook.remember(text)
                    self.new_sheet()
            case "board":
                self._set(board=item.text)
            case "sleep":
                self._set(asleep=True)
            case "call" | "end call":
                self._set(calling=item.action == "call")
        return None

    def _edit(self, text: str, item: Item) -> None:
        if text != self.notebook.text:
            self._earlier.append((self.notebook.text, item.action))
            self.notebook.text = text

    def _remember(self, text: str) -> None:
        if self.notebook.remember(text):
            self._predictor.learn(text)

    def _set(self, **changes: Any) -> None:
        self.notebook.state = replace(self.notebook.state, **changes)

    def _load_words(self, language: str) -> None:
        try:
            self._predictor, self._word_problems = Predictor(vocabulary_of(language)), []
        except UserError as error:
            self._predictor, self._word_problems = Predictor(Vocabulary(language)), [str(error)]
        self._language = language
        for text in self.notebook.history:
            self._predictor.learn(text)
