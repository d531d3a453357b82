"""Opening ZeroMQ sockets, with CURVE where there are keys, so that none waits for ever on a dead link.

Only subscribers send ZeroMQ's own heartbeats. libzmq 4.3 aborts the process if one falls due, or must be answered,
on a broken connection whose receive queue is full, and neither the control socket's queue nor those of other people's
subscribers are ours to keep empty. Every socket has TCP's keepalive.
"""

import ipaddress
from pathlib import Path
from typing import Any

import zmq

from ...errors import UserError
from .keys import read_key

_PING_MS = 1000
_ANSWER_MS = 3000
_FORGET_MS = 10_000


class AddressInUse(UserError):
    """Another program listens there."""


def full_address(address: str) -> str:
    """Accept `5556` and `host:5556` for `tcp://127.0.0.1:5556` and `tcp://host:5556`."""
    if "://" in address:
        return address
    return f"tcp://127.0.0.1:{address}" if address.isdigit() else f"tcp://{address}"


def is_loopback(address: str) -> bool:
    scheme, _, place = full_address(address).partition("://")
    host = place.rpartition(":")[0].strip("[]")
    try:
        return scheme in ("ipc", "inproc") or host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def bind(socket: zmq.Socket[Any], address: str, option: str, keys: Path | None) -> str:
    """Returns the address as bound, with the port that a `*` was given."""
    _keep_alive(socket)
    if keys:
        socket.curve_publickey, socket.curve_secretkey = read_key(keys / "server.key_secret")
        socket.curve_server = True
    address = full_address(address).replace("//localhost:", "//127.0.0.1:")
    socket.ipv6 = "[" in address
    try:
        socket.bind(address)
    except zmq.ZMQError as error:
        if error.errno == zmq.EADDRINUSE:
            raise AddressInUse(
                f"{address} is already in use. Stop what uses it, or choose another address with {option}."
            ) from None
        raise UserError(f"Cannot listen on {address}: {error.strerror}. Give {option} as tcp://HOST:PORT.") from None
    return socket.getsockopt_string(zmq.LAST_ENDPOINT)


def connect(socket: zmq.Socket[Any], address: str, keys: Path | None) -> None:
    _keep_alive(socket)
    socket.connect_timeout = socket.handshake_ivl = _ANSWER_MS
    if socket.type == zmq.SUB:
        socket.rcvhwm = 0
        socket.heartbeat_ivl, socket.heartbeat_timeout, socket.heartbeat_ttl = _PING_MS, _ANSWER_MS, _FORGET_MS
    if keys:
        socket.curve_serverkey = read_key(keys / "server.key")[0]
        socket.curve_publickey, socket.curve_secretkey = read_key(keys / "client.key_secret")
    socket.ipv6 = "[" in address
    try:
        socket.connect(full_address(address))
    except zmq.ZMQError as error:
        raise UserError(f"Cannot connect to {address}: {error.strerror}. Give it as tcp://HOST:PORT.") from None


def _keep_alive(socket: zmq.Socket[Any]) -> None:
    socket.linger = 0
    socket.tcp_keepalive, socket.tcp_keepalive_cnt = 1, 3
    socket.tcp_keepalive_idle = socket.tcp_keepalive_intvl = _ANSWER_MS // 1000
