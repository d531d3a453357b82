"""Commands that train on recordings, or replay them."""

from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument, Option

from ..errors import UserError
from . import options as o
from .flags import FileFlags, TrainingFlags, with_flags
from .terminal import progress, say, say_json

ModelOutput = Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")]
Report = Annotated[Path | None, Option(metavar="OUT.html", help="Also write a report.")]


@with_flags
def train(
    flags: TrainingFlags,
    files: o.Files,
    output: ModelOutput,
    decoder: o.Decoder = None,
    classifier: o.Classifier = None,
    takes: o.Takes = None,
    start_from: o.StartFrom = None,
    participant: o.Participant = None,
    report: Report = None,
) -> None:
    """Fit a model on recordings, and say how good it is."""
    from .. import api

    with progress("Training and cross-validating") as advance:
        api.train(
            files,
            output=output,
            classifier=o.classifier_from(classifier),
            start_from=start_from,
            participant=participant,
            report=report,
            jobs=None,
            progress=advance,
            say=say,
            **flags.changes(takes=takes, decoder=o.one_decoder(decoder, classifier)),
        )


@with_flags
def pool(
    flags: TrainingFlags,
    folders: Annotated[list[Path], Argument(metavar="FOLDER...", help="One folder of recordings for each person.")],
    output: ModelOutput,
    decoder: o.Decoder = None,
    report: Report = None,
) -> None:
    """Fit a model on other people, to serve as it is or to start a calibration from."""
    from .. import api

    changes = flags.changes(decoder=decoder)
    with progress("Training and cross-validating") as advance:
        api.pool(folders, output=output, report=report, jobs=None, progress=advance, say=say, **changes)


@with_flags
def replay(
    flags: FileFlags,
    file: o.File,
    model: Annotated[
        Path | None,
        Option("--model", metavar="MODEL", help="The model to decode with. The service's own recordings need none."),
    ] = None,
    targets: o.Targets = None,
    adapt: o.Adapt = None,
    classifier: o.Classifier = None,
    channels: o.Channels = None,
    commands: Annotated[bool, Option("--commands", help="Print the commands instead.")] = False,
) -> None:
    """Print a recording's decisions, one JSON object a line."""
    from ..api import model_under
    from ..engine.portable import untrained_model
    from ..engine.registry import settings_from
    from ..io.xdf.journal import open_own_recording
    from ..offline.replay import replay_recording, replay_session
    from ..offline.training.reading import read_all

    changes = flags.changes(adaptation={"mode": adapt}, targets=o.target_table(targets), channels=channels)
    settings, estimator = settings_from(changes), o.classifier_from(classifier)
    mode = settings.adaptation.mode if adapt else None
    chosen = model_under(changes, model, estimator) or untrained_model(settings)
    if not (flags.stream or flags.markers or flags.names or flags.unit) and (xdf := open_own_recording(file)):
        if flags.config and not chosen:
            raise UserError("A recording replays with the settings that it ran with. To change them, give --model too.")
        outputs = replay_session(xdf, chosen, mode, settings.channels, estimator)
    elif chosen:
        outputs = replay_recording(read_all([file], settings)[0], chosen, mode, settings.channels)
    else:
        raise UserError(
            f"{file} is not one of the service's recordings, so it carries no model. "
            "Give one with --model, or flicker frequencies with --target."
        )
    for decisions, fired in outputs:
        say_json(map(msgspec.json.encode, fired if commands else decisions))
