"""The requests of the control socket."""

from typing import Annotated, get_args

import msgspec
from msgspec import Meta, Struct

from .. import limits
from ..errors import UserError, listing
from .feed import AdaptMode

MarkerText = Annotated[str, Meta(min_length=1, max_length=limits.MARKER_CHARACTERS)] | int


class _Request(Struct, tag_field="cmd", tag=str.lower, forbid_unknown_fields=True):
    pass


class Status(_Request):
    """Reply with the fields of a status message."""


class List(_Request):
    """Reply with the names of the participants, the protocols, and this participant's models and earlier visits."""


class Paradigms(_Request):
    """Reply with the `paradigms`, each with its usual protocol and whether these electrodes can serve it.

    SSVEP's has `targets` that suit the person, and a screen that draws `refresh_hz` frames a second.
    """

    refresh_hz: Annotated[float, Meta(ge=0, le=2000)] = 0.0


class Traces(_Request):
    """Reply with the last seconds of each electrode, and their spectra, for a display."""


class Channels(_Request):
    """Reply with the amplifier's `channels`, auxiliary ones too, and whether their names are only `assumed`."""


class Samples(_Request):
    """Reply with one channel's raw `values` and their `times`: those after `since`, and of the last 5 s at most.

    The reply also has the stimulus `markers` of that time. All times are on the EEG's clock.
    """

    channel: str
    since: float | None = None


class Rename(_Request):
    """Say where the electrodes are. `names` maps a channel's present name to its new one, and `-` leaves it out."""

    names: dict[str, Annotated[str, Meta(min_length=1, max_length=limits.NAME_CHARACTERS)]]


class Markers(_Request):
    """Take the cues from the marker stream of this name or source_id, and record it."""

    name: str


class Learning(_Request):
    """Reply with the `points` of the path that learning has taken since the calibration."""


class Commands(_Request):
    """Reply with this visit's last `commands`, the oldest first, and the `time` on the service's clock."""


class Mark(_Request):
    """Give a marker, as if from the marker stream. `time` is when it was shown, on the service's clock.

    A `private` marker tells what a person writes. It never goes to LSL, and it ends the recording unless the user
    asked for one.
    """

    marker: MarkerText
    time: float | None = None
    private: bool = False


class TimedMarker(Struct, forbid_unknown_fields=True):
    """One of the markers of a `marks` request. Its fields are those of `mark`."""

    marker: MarkerText
    time: float | None = None


class Marks(_Request):
    """Give many markers at once, in order. If one of them is refused, none is taken."""

    markers: Annotated[list[TimedMarker], Meta(max_length=limits.MARKERS_PER_REQUEST)]
    private: bool = False


class Clock(_Request):
    """Reply with the `time` on the service's clock."""


class Display(_Request):
    """The participant's screen reports on itself. `stimulating` is false while flicker and flashes are stopped.

    `page` tells several screens apart. The console fills it in for each browser tab.
    """

    refresh_hz: Annotated[float, Meta(ge=0, le=2000)]
    dropped_share: Annotated[float, Meta(ge=0, le=1)]
    stimulating: bool
    page: Annotated[str, Meta(max_length=limits.NAME_CHARACTERS)] = ""


class Participant(_Request):
    """Switch to another participant: unload the model and start a new recording.

    With `resume`, their last model is then loaded, with all that it has learned.
    """

    name: str
    resume: bool = False


class Person(_Request):
    """Say whether the `same` person is in the cap. If not, this visit's learning is undone and the name is dropped."""

    same: bool


class Revert(_Request):
    """Go back to the model as it was when an earlier `visit` began. `list` names the visits."""

    visit: str


class Calibrate(_Request):
    """Start a calibration. With `follow`, cues come from the marker stream or `mark`.

    `start_from` names a model to begin with, and `targets` take the place of the protocol's.
    With `wait`, the cues begin at a `start` request. With
    `keep_better`, a new model at chance does not replace the one in use. With `needs_screen`, the cues of a
    flicker calibration wait until a `display` request says that the targets are flickering.
    """

    protocol: str = "default"
    participant: str | None = None
    name: str | None = None
    trials: int | None = None
    follow: bool = False
    force: bool = False
    start_from: str | None = None
    wait: bool = False
    keep_better: bool = False
    needs_screen: bool = False
    targets: dict[str, float] = {}


class Start(_Request):
    """Let a calibration that waits begin. With `own_stimulus`, it no longer waits for a page to show the stimulus."""

    own_stimulus: bool = False


class Keep(_Request):
    """Keep the model in use, and close the question that a new model at chance has raised."""


class Recover(_Request):
    """Train on the trials of the calibration that a crash cut short, or with `discard` stop offering it.

    `recording` is that of the status's `unfinished`. With it, a request that is sent twice cannot take a second one.
    """

    discard: bool = False
    recording: str | None = None


class Amplifier(_Request):
    """Take the other amplifier that the status offers."""


class Simulate(_Request):
    """Let a service of `start` that has found no amplifier use a simulated one."""


class Finish(_Request):
    """End the calibration early and train on the trials so far."""


class Cancel(_Request):
    """End the calibration without training. Its trials stay in the recording."""


class Load(_Request):
    """Swap in one of this participant's models."""

    name: str


class Flicker(_Request):
    """Decode SSVEP with no calibration. With no `targets`, frequencies are chosen that suit person and screen."""

    targets: dict[str, float] = {}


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


class Intend(_Request):
    """Steer the sandbox's simulated player; `rest` lets go."""

    label: str


class Player(_Request):
    """Set the skill of the sandbox's player, or switch one of its faults on or off."""

    skill: Annotated[float, Meta(ge=0, le=1)] | None = None
    fault: str | None = None
    on: bool = True


Request = (
    (Status | List | Paradigms | Traces | Channels | Samples | Learning | Commands | Clock)
    | (Display | Mark | Marks | Markers | Participant | Person | Revert | Amplifier | Rename | Simulate)
    | (Calibrate | Start | Finish | Cancel | Recover | Keep)
    | (Load | Flicker | Save | Adapt | Reset | Pause | Resume | Intend | Player)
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
        return f'Send JSON such as {{"cmd":"status"}}; the commands are {listing(COMMANDS, len(COMMANDS))}.'
    modes = f" The modes are {listing(get_args(AdaptMode))}." if kind is Adapt else ""
    return f"The fields of {cmd} are: {listing(kind.__struct_fields__)}.{modes}"
