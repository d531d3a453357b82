"""Commands and probabilities as Open Sound Control messages, over UDP."""

import logging
import socket
import time
from urllib.parse import quote, urlsplit

from pythonosc.udp_client import SimpleUDPClient

from ...errors import UserError
from ...interface.feed import Command, Decision

log = logging.getLogger(__name__)

_REPEAT_STATE_SECONDS = 1.0  # For a receiver that starts late, and as UDP may lose a message.


class Osc:
    def __init__(self, address: str) -> None:
        try:
            place = urlsplit(f"//127.0.0.1:{address}" if address.isdigit() else f"//{address}")
            if not place.hostname or not place.port:
                raise ValueError
            # Most receivers listen on IPv4 only, and localhost may resolve to IPv6 first.
            family = socket.AF_INET6 if ":" in place.hostname else socket.AF_INET
            host = socket.getaddrinfo(place.hostname, place.port, family, socket.SOCK_DGRAM)[0][4][0]
        except (ValueError, socket.gaierror):
            raise UserError(f"Cannot send OSC to {address!r}. Give --osc as HOST:PORT, like 127.0.0.1:9000.") from None
        self._client = SimpleUDPClient(str(host), place.port)
        self._state = ("", 0.0)
        self._decision: Decision | None = None
        self._warned = False

    def command(self, command: Command) -> None:
        self._send("/bci/command", command.label, command.confidence)

    def update(self, state: str, decision: Decision | None) -> None:
        if state != self._state[0] or time.monotonic() - self._state[1] > _REPEAT_STATE_SECONDS:
            self._state = (state, time.monotonic())
            self._send("/bci/state", state)
        if decision is not self._decision:
            # What is no longer known goes to zero, so that a fader does not stay up through a fault.
            for label, share in (dict.fromkeys(_shares(self._decision), 0.0) | _shares(decision)).items():
                self._send(f"/bci/probability/{quote(label, safe='')}", share)
            if any(each and each.axis is not None for each in (self._decision, decision)):
                self._send("/bci/axis", (decision and decision.axis) or 0.0)
            self._decision = decision

    def _send(self, address: str, *values: str | float) -> None:
        try:
            self._client.send_message(address, list(values))
        except OSError as error:
            if not self._warned:
                log.warning("OSC messages are not getting through: %s.", error.strerror)
            self._warned = True


def _shares(decision: Decision | None) -> dict[str, float]:
    return (decision and decision.probabilities) or {}
