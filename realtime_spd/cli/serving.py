"""Commands that run the service."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from ..data.errors import UserError
from . import options as o
from .narration import Narrator, show_cue
from .terminal import log, say, stop_on_signal

if TYPE_CHECKING:
    from ..service.loop import LiveLoop
    from ..service.service import Service

_STREAM_WAIT_SECONDS = 10.0


def _service_flags(record: Path | None, no_record: bool, **flags: object) -> dict[str, Any]:
    if record and no_record:
        raise UserError("Give --record or --no-record, not both.")
    given = {name: str(value) if isinstance(value, Path) else value for name, value in flags.items() if value}
    return given | {"record": str(record) if record else False if no_record else None}


def _start(changes: dict[str, Any], model_path: Path | None) -> "Service":
    from threadpoolctl import threadpool_limits

    from ..io.files.model_file import load_model
    from ..io.lsl.library import use_config
    from ..service.service import Service

    use_config()
    threadpool_limits(1)
    return Service(changes, load_model(model_path) if model_path else None)


def serve(
    model: Annotated[
        Path | None, Argument(metavar="[MODEL]", help="Without one, calibrate through the control socket.")
    ] = None,
    stream: o.Stream = None,
    markers: o.Markers = None,
    adapt: o.Adapt = None,
    config: o.Config = None,
    pub: o.Pub = None,
    control: o.Control = None,
    participant: o.Participant = None,
    data_dir: o.DataDir = None,
    record: o.Record = None,
    no_record: o.NoRecord = False,
    keys: o.Keys = None,
    plain_feed: o.PlainFeed = False,
    lsl_out: Annotated[bool, Option("--lsl-out", help="Also publish probabilities and commands on LSL.")] = False,
) -> None:
    """Decode an LSL stream and publish the decisions."""
    sockets = {"pub": pub, "control": control, "keys": keys, "plain_feed": plain_feed, "lsl_out": lsl_out}
    flags = _service_flags(record, no_record, participant=participant, data_dir=data_dir, **sockets)
    changes = o.changes(config, stream=stream, markers=markers, adaptation={"mode": adapt}, service=flags)

    from ..service.loop import LiveLoop

    with closing(_start(changes, model)) as service, LiveLoop(service) as loop:
        stop = stop_on_signal()
        say(f"Feed on {service.endpoints.feed.address} and control on {service.endpoints.control_address}")
        _run(loop, Narrator(service), stop.is_set)


def calibrate(
    protocol: Annotated[Path | None, Argument(metavar="[PROTOCOL.toml]", help="Default: left and right hand.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="MODEL", help="Default: in the participant's folder.")
    ] = None,
    participant: o.Participant = None,
    trials: Annotated[
        int | None, Option(metavar="N", help="Trials for each class, in place of the protocol's.")
    ] = None,
    follow: Annotated[bool, Option("--follow", help="Take the cues from another program's marker stream.")] = False,
    classes: o.Classes = None,
    force: Annotated[bool, Option("--force", help="Go on even if the signal check fails.")] = False,
    then_serve: Annotated[bool, Option("--serve", help="Afterwards, go on decoding with the new model.")] = False,
    decoder: o.Decoder = None,
    channels: o.Channels = None,
    config: o.Config = None,
    stream: o.Stream = None,
    markers: o.Markers = None,
    pub: o.Pub = None,
    control: o.Control = None,
    data_dir: o.DataDir = None,
    record: o.Record = None,
    no_record: o.NoRecord = False,
) -> None:
    """Check the signal, cue, record, train and give a verdict."""
    from ..data.protocol import Protocol
    from ..data.settings import override
    from ..io.files.toml_file import read_toml
    from ..io.files.writing import check_output
    from ..io.lsl.library import clock
    from ..service.loop import LiveLoop

    table = o.class_table(classes)
    if protocol and protocol.suffix.lower() == ".npz":
        raise UserError(f"{protocol} is not a protocol. To name the new model, give -o {protocol}.")
    chosen = read_toml(protocol, Protocol()) if protocol else Protocol()
    chosen = override(chosen, {"trials": trials, "classes": table and list(table), "markers": table})
    if output:
        check_output(output, ".npz")
    flags = _service_flags(record, no_record, pub=pub, control=control, participant=participant, data_dir=data_dir)
    changes = o.changes(config, stream=stream, markers=markers, decoder=decoder, channels=channels, service=flags)
    with closing(_start(changes, None)) as service, LiveLoop(service) as loop:
        stop = stop_on_signal()
        service.on_cue, narrator = show_cue, Narrator(service)
        calibration = service.start_calibration(chosen, output or service.workspace.new_model(None), follow, force)
        deadline = clock() + _STREAM_WAIT_SECONDS
        _run(loop, narrator, lambda: stop.is_set() or service.acquisition.flowing or clock() > deadline)
        if not stop.is_set() and (problem := service.acquisition.problem):
            raise UserError(f"{problem} Start the amplifier, or rehearse with `realtime-spd simulate`.")
        _run(loop, narrator, lambda: stop.is_set() or not calibration.active)
        if calibration.active:
            calibration.cancel()
            narrator.catch_up()
        if calibration.status.state != "done":
            raise Exit(130 if stop.is_set() else 1)
        if then_serve:
            log.info("Decoding on %s. Stop with Ctrl-C.", service.endpoints.feed.address)
            _run(loop, narrator, stop.is_set)


def _run(loop: "LiveLoop", narrator: Narrator, finished: Callable[[], bool]) -> None:
    while not finished():
        loop.turn()
        narrator.catch_up()
