"""Commands that run the service."""

import sys
import threading
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from ..errors import UserError
from ..messages import Cue
from . import options as o
from .terminal import bar, log, printable, say, stop_on_signal

if TYPE_CHECKING:
    from ..service.service import Service

_STREAM_WAIT_SECONDS = 10.0
_PROMPTS = {"ready": "Get ready", "fixation": "+", "pause": "", "break": "Take a break", "end": "Done. Thank you."}


def _service_flags(record: Path | None, no_record: bool, **flags: object) -> dict[str, Any]:
    if record and no_record:
        raise UserError("Give --record or --no-record, not both.")
    given = {name: str(value) if isinstance(value, Path) else value for name, value in flags.items() if value}
    return given | {"record": str(record) if record else False if no_record else None}


def _start(changes: dict[str, Any], model_path: Path | None) -> "Service":
    from threadpoolctl import threadpool_limits

    from ..io.lsl import use_config
    from ..io.model_file import load_model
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
        loop.run(stop.is_set)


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
    from ..io.files import check_output
    from ..io.lsl import clock
    from ..io.toml_file import read_toml
    from ..service.loop import LiveLoop
    from ..service.protocol import Protocol
    from ..settings import override

    table = o.class_table(classes)
    chosen = read_toml(protocol, Protocol()) if protocol else Protocol()
    chosen = override(chosen, {"trials": trials, "classes": table and list(table), "markers": table})
    if output:
        check_output(output, ".npz")
    flags = _service_flags(record, no_record, pub=pub, control=control, participant=participant, data_dir=data_dir)
    changes = o.changes(config, stream=stream, markers=markers, decoder=decoder, channels=channels, service=flags)
    with closing(_start(changes, None)) as service, LiveLoop(service) as loop:
        stop = stop_on_signal()
        service.on_cue = _show_cue
        calibration = service.start_calibration(chosen, output or service.workspace.new_model(None), follow, force)
        deadline = clock() + _STREAM_WAIT_SECONDS
        loop.run(lambda: stop.is_set() or service.acquisition.flowing or clock() > deadline)
        if not stop.is_set() and (problem := service.acquisition.problem):
            raise UserError(f"{problem} Start the amplifier, or rehearse with `realtime-spd simulate`.")
        loop.run(lambda: stop.is_set() or calibration.status.state != "checking")
        for warning in (shown := calibration.status.warnings):
            log.warning("%s", warning)
        loop.run(lambda: stop.is_set() or not calibration.active)
        _conclude(service, stop, len(shown))
        if then_serve:
            log.info("Decoding on %s. Stop with Ctrl-C.", service.endpoints.feed.address)
            loop.run(stop.is_set)


def _conclude(service: "Service", stop: threading.Event, warnings_shown: int) -> None:
    assert service.calibration is not None
    status, recording = service.calibration.status, service.recorded.recorder.status.path
    if status.verdict is None:
        if recording and status.trial:
            names = " ".join(
                f"--class {name}={m}" for name, ms in service.calibration.class_markers.items() for m in ms
            )
            log.info(
                "The trials so far are kept. Train on them with: realtime-spd train %s %s -o MODEL", recording, names
            )
        if status.error:
            raise UserError(status.error)
        log.info("The calibration was stopped at trial %d of %d.", status.trial, status.total)
        raise Exit(130 if stop.is_set() else 1)
    for line in status.warnings[warnings_shown:]:
        say(line)
    say(f"Saved {status.model}, with its report in {status.report}.")
    say(status.verdict.text)
    if not status.verdict.above_chance:
        log.warning("The model is no better than chance.")


def _show_cue(cue: Cue) -> None:
    prompt = _PROMPTS.get(cue.phase, "")
    if cue.label:
        arrow = {"left": "<<<  {}     ", "right": "     {}  >>>"}.get(cue.label.lower(), "{}")
        prompt = arrow.format(cue.label.upper())
    if sys.stderr.isatty():
        line = f"{bar(cue.trial / cue.total, 20)} {cue.trial:>3}/{cue.total}{printable(prompt):^44}"
        print(f"\r{line}", end="\n" if cue.phase == "end" else "", file=sys.stderr, flush=True)
    elif cue.phase != "imagery":
        log.info("Trial %d/%d: %s", cue.trial, cue.total, f"{cue.phase} {cue.label or ''}".strip())
