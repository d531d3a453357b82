"""Commands that run the service."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from ..errors import UserError
from . import options as o
from .narration import show_message
from .running import Board, run, service_flags
from .terminal import log, say

if TYPE_CHECKING:
    from ..engine.model import Model
    from ..service.calibration.protocol import Protocol

_STREAM_WAIT_SECONDS = 10.0


def serve(
    model: Annotated[
        Path | None,
        Argument(
            metavar="[MODEL]", help="The model file. Default: the participant's last model, with what it has learned."
        ),
    ] = None,
    target: o.Targets = None,
    board: o.Board = None,
    board_option: o.BoardOptions = None,
    stream: o.Stream = None,
    unit: o.Unit = None,
    markers: o.Markers = None,
    names: o.Names = None,
    channels: o.Channels = None,
    adapt: o.Adapt = None,
    classifier: o.Classifier = None,
    config: o.Config = None,
    pub: o.Pub = None,
    control: o.Control = None,
    participant: o.Participant = None,
    player: o.Player = None,
    data_dir: o.DataDir = None,
    record: o.Record = None,
    no_record: o.NoRecord = False,
    keys: o.Keys = None,
    plain_feed: o.PlainFeed = False,
    lsl_out: Annotated[bool, Option("--lsl-out", help="Also publish probabilities and commands on LSL.")] = False,
) -> None:
    """Decode an LSL stream and publish the decisions."""
    if model and target:
        raise UserError("A model knows its own targets. Give a model or --target, not both.")
    sockets = {"pub": pub, "control": control, "keys": keys, "plain_feed": plain_feed, "lsl_out": lsl_out}
    flags = service_flags(record, no_record, participant=participant, player=player, data_dir=data_dir, **sockets)
    signal = {"stream": stream, "markers": markers, "names": names, "channels": channels, "unit": unit}
    changes = o.changes(config, **signal, targets=o.target_table(target), adaptation={"mode": adapt}, service=flags)
    with run(changes, model, Board(board, board_option), classifier=o.classifier_from(classifier)) as running:
        say(running.greeting)
        running.until()


def calibrate(
    protocol: Annotated[
        Path | None, Argument(metavar="[PROTOCOL]", help="A .toml file, or a name such as four-classes or feedback.")
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="MODEL", help="The model file to write. Default: one in the participant's folder."
        ),
    ] = None,
    participant: o.Participant = None,
    paradigm: o.ParadigmOption = None,
    target: o.Targets = None,
    start_from: o.StartFrom = None,
    trials: Annotated[
        int | None, Option(metavar="N", help="Trials for each class, or items to spell, in place of the protocol's.")
    ] = None,
    follow: Annotated[bool, Option("--follow", help="Take the cues from another program's marker stream.")] = False,
    classes: o.Classes = None,
    force: Annotated[bool, Option("--force", help="Go on even if the signal check fails.")] = False,
    then_serve: Annotated[bool, Option("--serve", help="Afterwards, go on decoding with the new model.")] = False,
    recover: Annotated[bool, Option("--recover", help="Train on the calibration that was last cut short.")] = False,
    decoder: o.Decoder = None,
    channels: o.Channels = None,
    names: o.Names = None,
    config: o.Config = None,
    board: o.Board = None,
    board_option: o.BoardOptions = None,
    stream: o.Stream = None,
    unit: o.Unit = None,
    markers: o.Markers = None,
    pub: o.Pub = None,
    control: o.Control = None,
    data_dir: o.DataDir = None,
    record: o.Record = None,
    no_record: o.NoRecord = False,
) -> None:
    """Check the signal, cue, record, train and give a verdict."""
    from ..interface.settings import merged, override
    from ..io.files.model_file import load_model
    from ..io.files.writing import check_output, require_writable
    from ..io.lsl.library import clock
    from ..service.calibration.plan import Options, make_plan, stimulus_changes
    from ..service.models import StoredModel

    if recover and (protocol or output or trials or classes or start_from):
        raise UserError("--recover keeps the protocol and the model's name of the calibration that was cut short.")
    no_record |= recover and not (then_serve or record)
    if output:
        check_output(output, ".npz")
    flags = service_flags(record, no_record, pub=pub, control=control, participant=participant, data_dir=data_dir)
    signal = {"stream": stream, "markers": markers, "names": names, "channels": channels, "unit": unit}
    changes = o.changes(config, **signal, decoder=decoder, service=flags)
    table, given = o.class_table(classes), o.changes(None, paradigm=paradigm, targets=o.target_table(target))
    start = StoredModel(load_model(start_from), start_from) if start_from else None
    chosen = _protocol(protocol, merged(changes, given), start.model if start else None).with_trials(trials)
    chosen = override(chosen, {**given, "classes": table and list(table), "markers": table})
    plan = make_plan(chosen, changes, Path(), Options(follow, force), start)

    changes = merged(changes, stimulus_changes(plan.settings))
    with run(changes, None, Board(board, board_option), on_message=show_message, resume=False) as running:
        service, deadline = running.service, clock() + _STREAM_WAIT_SECONDS
        if recover:
            progress = service.recover()
        else:
            require_writable((path := output or service.visit.workspace.new_model(None)).parent)
            progress = service.calibrations.start(replace(plan, model_path=path))
            running.until(lambda: not service.signal_problem or clock() > deadline)
            if not running.stop.is_set() and (problem := service.signal_problem):
                raise UserError(f"{problem} Start the amplifier, or rehearse with `realtime-spd simulate`.")
        running.until(lambda: not progress.active)
        if then_serve and progress.status.state == "done":
            log.info("Decoding on %s. Stop with Ctrl-C.", running.launched.feed_address)
            running.until()
    if progress.status.state != "done":
        raise Exit(130 if running.stop.is_set() else 1)


def _protocol(given: Path | None, changes: dict[str, Any], start: "Model | None") -> "Protocol":
    """A bare name that is no file here is looked up as the service would."""
    from ..interface.settings import ServiceSettings
    from ..io.files.toml_file import read_toml
    from ..service.calibration.protocol import Protocol
    from ..service.calibration.protocols import DEFAULT, named_protocol
    from ..service.workspace import DEFAULT_PARTICIPANT, Workspace

    if given and given.suffix.lower() == ".npz":
        raise UserError(f"{given} is not a protocol. To name the new model, give -o {given}.")
    if given and (given.is_file() or len(given.parts) > 1):
        return read_toml(given, Protocol())
    folder = Path(changes.get("service", {}).get("data_dir", ServiceSettings().data_dir))
    return named_protocol(Workspace(folder, DEFAULT_PARTICIPANT), str(given or DEFAULT), changes, start)
