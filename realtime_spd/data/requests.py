"""The requests of the control socket."""

from typing import Annotated, get_args

import msgspec
from msgspec import Meta, Struct

from . import limits
from .errors import UserError, listing
from .messages import AdaptMode


class _Request(Struct, tag_field="cmd", tag=str.lower, forbid_unknown_fields=True):
    pass


class Status(_Request):
    """Reply with the fields of a status message."""


class List(_Request):
    """Reply with the names of the participants, the protocols and this participant's models."""


class Mark(_Request):
    """Give a cue now, as if from the marker stream."""

    marker: Annotated[str, Meta(min_length=1, max_length=limits.MARKER_CHARACTERS)] | int


class Participant(_Request):
    """Switch to another participant: unload the model and start a new recording."""

    name: str


class Calibrate(_Request):
    """Start a calibration. With `follow`, cues come from the marker stream or `mark`."""

    protocol: str = "default"
    participant: str | None = None
    name: str | None = None
    trials: int | None = None
    follow: bool = False
    force: bool = False


class Finish(_Request):
    """End the calibration early and train on the trials so far."""


class Cancel(_Request):
    """End the calibration without training. Its trials stay in the recording."""


class Load(_Request):
    """Swap in one of this participant's models."""

    name: str


class Save(_Request):
    """Save the model as adapted so far."""

    name: str | None = None


class Adapt(_Request):
    """Set the adaptation mode; `off` freezes the model as it stands."""

    mode: AdaptMode


class Reset(_Request):
    """Forget all adaptation since the model was loaded."""


class Pause(_Request):
    """Stop decoding and cueing. Recording goes on."""


class Resume(_Request):
    """Go on after a pause."""


Request = (
    Status | List | Mark | Participant | Calibrate | Finish | Cancel | Load | Save | Adapt | Reset | Pause | Resume
)
COMMANDS = {kind.__name__.lower(): kind for kind in get_args(Request)}


def parse_request(frame: bytes) -> Request:
    try:
        return msgspec.json.decode(frame, type=Request, strict=False)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise UserError(f"Bad request: {str(error)[:200]}. {_remedy(frame)}") from None


def _remedy(frame: bytes) -> str:
    try:
        kind = COMMANDS[cmd := msgspec.json.decode(frame)["cmd"]]
    except (ValueError, msgspec.DecodeError, RecursionError, KeyError, TypeError):
        return f'Send JSON such as {{"cmd":"status"}}; the commands are {listing(COMMANDS, 20)}.'
    modes = f" The modes are {listing(get_args(AdaptMode))}." if kind is Adapt else ""
    return f"The fields of {cmd} are: {listing(kind.__struct_fields__)}.{modes}"
