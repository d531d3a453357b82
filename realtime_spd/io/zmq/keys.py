"""CURVE keys on disk.

A service's folder holds `server.key_secret` and, in `allowed/`, the public key of each client. A client's
folder holds `server.key` and `client.key_secret`.
"""

import shutil
from pathlib import Path

import zmq.auth

from ...errors import UserError

ALLOWED = "allowed"


def make_keys(folder: Path, client: str) -> Path:
    """Make the server's keys if there are none, and a new allowed client. Returns the client's folder."""
    bundle = folder / "clients" / client
    if bundle.exists():
        raise UserError(f"{bundle} exists, and keys are never overwritten. Choose another client name.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / ALLOWED).mkdir(exist_ok=True)
    bundle.mkdir(mode=0o700, parents=True)
    if not (folder / "server.key_secret").exists():
        Path(zmq.auth.create_certificates(folder, "server")[1]).chmod(0o600)
    public, secret = zmq.auth.create_certificates(bundle, "client")
    Path(secret).chmod(0o600)
    Path(public).replace(folder / ALLOWED / f"{client}.key")
    shutil.copyfile(folder / "server.key", bundle / "server.key")
    return bundle


def read_key(path: Path) -> tuple[bytes, bytes]:
    """The public key and the secret one, which is empty if the file has none."""
    try:
        public, secret = zmq.auth.load_certificate(path)
    except (OSError, ValueError):
        raise UserError(f"{path} is missing or is not a key. Make keys with `realtime-spd keys`.") from None
    return public, secret or b""
