"""The one owner of `seq`."""

from collections import Counter
from typing import TypeVar

from .feed import Message

MessageT = TypeVar("MessageT", bound=Message)


class Numbering:
    """Counts each kind of message from one, at the point where it leaves for its reader."""

    def __init__(self) -> None:
        self.counts: Counter[type[Message]] = Counter()

    def stamp(self, message: MessageT) -> MessageT:
        kind = type(message)
        message.seq = self.counts[kind] = self.counts[kind] + 1
        return message
