"""Subscribing to the feed, and sending one control request."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
import zmq

from ...errors import UserError
from .sockets import connect


def subscribe(socket: zmq.Socket[Any], address: str, topics: Iterable[str], keys: Path | None) -> None:
    for topic in topics:
        socket.subscribe(f"{topic} ")
    try:
        connect(socket, address, keys)
    except UserError:
        socket.close()
        raise


def split_frame(frame: bytes) -> tuple[str, bytes]:
    topic, _, body = frame.partition(b" ")
    return topic.decode(errors="replace"), body


def unanswered(address: str, timeout: float) -> TimeoutError:
    return TimeoutError(
        f"No answer from {address} in {timeout:g} s. Is the service running, and are its keys the same?"
    )


class Subscription:
    """The feed's messages in order, as (topic, JSON)."""

    def __init__(self, address: str, topics: Iterable[str], keys: Path | None = None) -> None:
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.SUB)
        subscribe(self._socket, address, topics, keys)

    def receive(self, timeout: float) -> tuple[str, bytes] | None:
        if not self._socket.poll(round(timeout * 1000)):
            return None
        return split_frame(self._socket.recv())

    def close(self) -> None:
        self._socket.close(linger=0)


def request(address: str, message: dict[str, Any], timeout: float, keys: Path | None = None) -> dict[str, Any]:
    """The reply. Raises `TimeoutError` if none comes.

    Each request has a socket of its own, so one that timed out is never delivered to a service that
    starts later.
    """
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.REQ)
    with socket:
        connect(socket, address, keys)
        socket.send(msgspec.json.encode(message))
        if not socket.poll(round(timeout * 1000)):
            raise unanswered(address, timeout)
        return msgspec.json.decode(socket.recv())
