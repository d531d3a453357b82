"""The service's side of the feed."""

from pathlib import Path

import msgspec
import zmq

from ...errors import UserError
from ...interface.feed import Message
from ...interface.numbering import Numbering
from .sockets import bind

_LARGEST_SUBSCRIPTION = 1024


class Publisher:
    """Never blocks: a subscriber that stops reading loses messages, and no one else is affected."""

    def __init__(self, context: zmq.Context[zmq.Socket[bytes]], address: str, keys: Path | None) -> None:
        # To subscribers XPUB is a PUB. It also tells which topics are wanted.
        self._socket = context.socket(zmq.XPUB)
        self._socket.maxmsgsize = _LARGEST_SUBSCRIPTION
        try:
            self.address = bind(self._socket, address, "--pub", keys)
        except UserError:
            self._socket.close()
            raise
        self._encoder = msgspec.json.Encoder()
        self.numbering = Numbering()
        self._prefixes: set[bytes] = set()

    def send(self, topic: str, message: Message) -> bytes:
        """Number the message within its topic and publish it. Returns its JSON."""
        body = self._encoder.encode(self.numbering.stamp(message))
        self._socket.send(b"%s %s" % (topic.encode(), body))
        return body

    def is_wanted(self, topic: str) -> bool:
        for _ in range(1000):
            if not self._socket.poll(0):
                break
            change = self._socket.recv()
            if change[:1] == b"\x01":
                self._prefixes.add(change[1:])
            elif change[:1] == b"\x00":
                self._prefixes.discard(change[1:])
        return any(f"{topic} ".encode().startswith(prefix) for prefix in self._prefixes)
