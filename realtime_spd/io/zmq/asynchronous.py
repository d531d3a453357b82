"""The feed and the control socket, for asyncio."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import zmq
import zmq.asyncio

from .feed import split_frame, subscribe, unanswered
from .sockets import connect

LOST = "lost"


class Follower:
    """The feed's messages in order, as (topic, JSON), with one of the topic `LOST` when the connection breaks."""

    def __init__(self, context: zmq.asyncio.Context, address: str, topics: Iterable[str], keys: Path | None) -> None:
        self._socket = context.socket(zmq.SUB)
        subscribe(self._socket, address, topics, keys)
        self._breaks = self._socket.get_monitor_socket(zmq.EVENT_DISCONNECTED)

    async def __aiter__(self) -> AsyncIterator[tuple[str, bytes]]:
        poller = zmq.asyncio.Poller()
        for socket in (self._socket, self._breaks):
            poller.register(socket, zmq.POLLIN)
        while True:
            if self._socket in dict(await poller.poll()):
                yield split_frame(await self._socket.recv())
            else:
                await self._breaks.recv_multipart()
                yield LOST, b"{}"
            await asyncio.sleep(0)  # With a backlog nothing above waits, and the loop would serve no one else.


class Requester:
    """Requests reach the service in the order in which they are made, and none waits for an earlier one's reply.

    One that goes unanswered replaces the connection, which mends a dead link and keeps the request from a service
    that starts later.
    """

    def __init__(self, context: zmq.asyncio.Context, address: str, keys: Path | None, timeout: float) -> None:
        self._context, self._address, self._keys, self._timeout = context, address, keys, timeout
        self._numbers = count()
        self._waiting: dict[bytes, asyncio.Future[bytes]] = {}
        self._open()

    async def ask(self, message: dict[str, Any]) -> dict[str, Any]:
        """The reply. Raises `TimeoutError` if none comes."""
        number, socket = b"%d" % next(self._numbers), self._socket
        frame = msgspec.json.encode(message)
        reply = self._waiting[number] = asyncio.get_running_loop().create_future()
        socket.send_multipart([number, b"", frame])
        try:
            return msgspec.json.decode(await asyncio.wait_for(reply, self._timeout))
        except TimeoutError:
            if socket is self._socket:
                self.close()
                self._open()
            raise unanswered(self._address, self._timeout) from None
        finally:
            del self._waiting[number]

    def close(self) -> None:
        self._reader.cancel()
        self._socket.close()

    def _open(self) -> None:
        self._socket = self._context.socket(zmq.DEALER)
        connect(self._socket, self._address, self._keys)
        self._reader = asyncio.create_task(self._read(self._socket))

    async def _read(self, socket: zmq.asyncio.Socket) -> None:
        while True:
            frames = await socket.recv_multipart()
            if (reply := self._waiting.get(frames[0])) and not reply.done():
                reply.set_result(frames[-1])
