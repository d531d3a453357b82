"""The service's two sockets, and who may use them."""

import asyncio
import logging
import re
import threading
from pathlib import Path

import msgspec
import zmq
from zmq.auth import Authenticator

from .. import limits
from ..errors import UserError
from ..interface.settings import ServiceSettings
from ..io.zmq.keys import ALLOWED, read_key
from ..io.zmq.publisher import Publisher
from ..io.zmq.sockets import AddressInUse, bind, is_loopback

log = logging.getLogger(__name__)

Envelope = list[bytes]

_MOST_ENVELOPE_FRAMES = 3  # The peer's id, a correlation id, and the empty delimiter.
_MOST_QUEUED_REQUESTS = 32


class _Doorkeeper:
    """Admits the clients whose keys are in a folder.

    pyzmq's own thread for this watches its socket through asyncio, which the default loop on Windows cannot do.
    """

    def __init__(self, context: zmq.Context[zmq.Socket[bytes]], folder: Path) -> None:
        if not [read_key(path) for path in folder.glob("*.key")]:
            raise UserError(f"{folder} holds no client keys. Make one with `realtime-spd keys {folder.parent}`.")
        self._authenticator = Authenticator(context)
        self._authenticator.start()
        self._authenticator.configure_curve(location=folder)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._answer, name="doorkeeper", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._authenticator.stop()

    def _answer(self) -> None:
        socket = self._authenticator.zap_socket
        while not self._closing.is_set():
            if socket.poll(100):
                asyncio.run(self._authenticator.handle_zap_message(socket.recv_multipart()))


def _moved(address: str, seat: int) -> str:
    return re.sub(r"(?:^|(?<=:))\d+$", lambda port: str(int(port[0]) + 2 * seat), address)


class Endpoints:
    def __init__(self, settings: ServiceSettings) -> None:
        keys = Path(settings.keys) if settings.keys else None
        feed_keys = None if settings.plain_feed else keys
        if not keys and not is_loopback(settings.control):
            raise UserError(
                f"Control on {settings.control} would be open to the network, so it needs keys. "
                "Make them with `realtime-spd keys keys` and add --keys keys."
            )
        if not feed_keys and not is_loopback(settings.pub):
            log.warning("The feed on %s is not encrypted: anyone on the network can read it.", settings.pub)
        self._context = zmq.Context()
        self._doorkeeper: _Doorkeeper | None = None
        try:
            if keys:
                self._doorkeeper = _Doorkeeper(self._context, keys / ALLOWED)
            self._control = self._context.socket(zmq.ROUTER)
            self._control.maxmsgsize = limits.REQUEST_BYTES
            self._control.rcvhwm = _MOST_QUEUED_REQUESTS
            self.seat = self._bind_feed(settings, feed_keys)
            self.control_address = bind(self._control, _moved(settings.control, self.seat), "--control", keys)
        except UserError:
            self.close()
            raise

    def _bind_feed(self, settings: ServiceSettings, keys: Path | None) -> int:
        """A named player takes the first seat whose feed is free. Each seat has the next two ports."""
        seat = 0
        while True:
            try:
                self.feed = Publisher(self._context, _moved(settings.pub, seat), keys)
                return seat
            except AddressInUse:
                if not settings.player or (seat := seat + 1) == limits.PLAYERS:
                    raise

    def wait_for_request(self, seconds: float) -> None:
        self._control.poll(round(seconds * 1000))

    def next_request(self) -> tuple[Envelope, bytes] | None:
        """The address to reply to and the request, if one waits."""
        if not int(self._control.get(zmq.EVENTS)) & zmq.POLLIN:
            return None
        *envelope, frame = self._control.recv_multipart()
        if len(envelope) > _MOST_ENVELOPE_FRAMES or (len(envelope) > 1 and envelope[-1]):
            head = envelope[: envelope.index(b"") + 1] if b"" in envelope[:_MOST_ENVELOPE_FRAMES] else envelope[:1]
            self.reply(head, {"ok": False, "error": "A request is one frame of JSON."})
            return None
        return envelope, frame

    def reply(self, envelope: Envelope, content: dict[str, object]) -> None:
        self._control.send_multipart([*envelope, msgspec.json.encode(content)], zmq.NOBLOCK)

    def close(self) -> None:
        if self._doorkeeper:
            self._doorkeeper.close()
        self._context.destroy(linger=0)
