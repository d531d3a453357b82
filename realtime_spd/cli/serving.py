"""Commands that run the service."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from ..errors import UserError
from ..service.config import Config, Task
from . import options as o
from .flags import ServiceFlags, given, with_flags
from .narration import show_message
from .running import run
from .terminal import log

if TYPE_CHECKING:
    from ..engine.model import Model
    from ..service.calibration.protocol import Protocol

_STREAM_WAIT_SECONDS = 10.0


@with_flags
def serve(
    flags: ServiceFlags,
    model: Annotated[
        Path | None,
        Argument(
            metavar="[MODEL]",
            help="A model file, or `starter` for imagery with no calibration. Default: the participant's last model.",
        ),
    ] = None,
    target: o.Targets = None,
    adapt: o.Adapt = None,
    player: o.Player = None,
    keys: o.Keys = None,
    plain_feed: o.PlainFeed = False,
) -> None:
    """Decode an amplifier's EEG and publish the decisions."""
    if model and target:
        raise UserError("A model knows its own targets. Give a model or --target, not both.")
    if model == Path("starter") and not model.exists():
        from ..io.files.starter import STARTER

        model = STARTER
    service = given(player=player, keys=keys, plain_feed=plain_feed)
    config = flags.service_config(targets=o.target_table(target), adaptation={"mode": adapt}, service=service)
    with run(config, model, board=flags.connection()) as running:
        running.greet()
        running.until()


@with_flags
def calibrate(
    flags: ServiceFlags,
    protocol: Annotated[
        Path | None, Argument(metavar="[PROTOCOL]", help="A .toml file, or a name such as four-classes or feedback.")
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="MODEL", help="The model file to write. Default: one in the participant's folder."
        ),
    ] = None,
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
) -> None:
    """Check the signal, cue, record, train and give a verdict."""
    from ..interface.settings import override
    from ..io.files.writing import check_output, require_writable
    from ..service.calibration.plan import START_WORDS, Options, make_plan, task_of
    from ..service.stored import read_stored

    if recover and (protocol or output or trials or classes or start_from):
        raise UserError("--recover keeps the protocol and the model's name of the calibration that was cut short.")
    if output:
        check_output(output, ".npz")
    if recover and not then_serve and flags.record is None:
        flags = replace(flags, no_record=True)
    config = replace(flags.service_config(decoder=o.one_decoder(decoder, flags.classifier)), resume=False)
    table, task = o.class_table(classes), o.changes(None, paradigm=paradigm, targets=o.target_table(target))
    word = str(start_from) if str(start_from) in START_WORDS else None
    start = read_stored(start_from, config) if start_from and not word else None
    chosen = _protocol(protocol, config, task, start.model if start else None).with_trials(trials)
    chosen = override(chosen, {**task, "classes": table and list(table), "markers": table})
    plan = make_plan(chosen, config, Path(), Options(follow, force, start_word=word), start)

    with run(config.for_task(task_of(plan.settings)), None, board=flags.connection()) as running:
        service = running.service
        service.output.on_message = show_message
        if recover:
            progress = service.recover()
        else:
            running.await_signal(_STREAM_WAIT_SECONDS, "Start the amplifier, or rehearse with `realtime-spd simulate`.")
            require_writable((path := output or service.visit.workspace.new_model(None)).parent)
            progress = service.calibrations.start(replace(plan, model_path=path))
        running.until(lambda: not progress.active)
        if then_serve and progress.status.state == "done":
            log.info("Decoding on %s. Stop with Ctrl-C.", running.launched.feed_address)
            running.until()
    if progress.status.state != "done":
        raise Exit(130 if running.stop.is_set() else 1)


def _protocol(name: Path | None, config: Config, task: Task, start: "Model | None") -> "Protocol":
    """A bare name that is no file here is looked up as the service would."""
    from ..interface.settings import merged
    from ..io.files.toml_file import read_toml
    from ..service.calibration.protocol import Protocol
    from ..service.calibration.protocols import DEFAULT, named_protocol
    from ..service.workspace import DEFAULT_PARTICIPANT, Workspace

    if name and name.suffix.lower() == ".npz":
        raise UserError(f"{name} is not a protocol. To name the new model, give -o {name}.")
    if name and (name.is_file() or len(name.parts) > 1):
        return read_toml(name, Protocol())
    workspace = Workspace(Path(config.early_settings.service.data_dir), DEFAULT_PARTICIPANT)
    return named_protocol(workspace, str(name or DEFAULT), merged(config.task, task), start)
