"""Commands that train on recordings, or replay them."""

from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument, Option

from ..errors import UserError
from . import options as o
from .terminal import progress, say, say_json

ModelOutput = Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")]
Report = Annotated[Path | None, Option(metavar="OUT.html", help="Also write a report.")]


def train(
    files: o.Files,
    output: ModelOutput,
    classes: o.Classes = None,
    paradigm: o.ParadigmOption = None,
    targets: o.Targets = None,
    decoder: o.Decoder = None,
    classifier: o.Classifier = None,
    takes: o.Takes = None,
    start_from: o.StartFrom = None,
    channels: o.Channels = None,
    config: o.Config = None,
    stream: o.Stream = None,
    markers: o.Markers = None,
    rate: o.Rate = None,
    names: o.Names = None,
    unit: o.Unit = None,
    encoding: o.Encoding = None,
    participant: o.Participant = None,
    report: Report = None,
) -> None:
    """Fit a model on recordings, and say how good it is."""
    from .. import api

    reading = {"stream": stream, "markers": markers, "rate": rate, "names": names, "unit": unit, "encoding": encoding}
    task = o.task_flags(classes, paradigm, targets, decoder, classifier)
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
            **o.changes(config, channels=channels, takes=takes, **task, **reading),
        )


def pool(
    folders: Annotated[list[Path], Argument(metavar="FOLDER...", help="One folder of recordings for each person.")],
    output: ModelOutput,
    classes: o.Classes = None,
    paradigm: o.ParadigmOption = None,
    targets: o.Targets = None,
    decoder: o.Decoder = None,
    channels: o.Channels = None,
    config: o.Config = None,
    names: o.Names = None,
    unit: o.Unit = None,
    encoding: o.Encoding = None,
    report: Report = None,
) -> None:
    """Fit a model on other people, to serve as it is or to start a calibration from."""
    from .. import api

    task = o.task_flags(classes, paradigm, targets, decoder)
    changes = o.changes(config, channels=channels, names=names, unit=unit, encoding=encoding, **task)
    with progress("Training and cross-validating") as advance:
        api.pool(folders, output=output, report=report, jobs=None, progress=advance, say=say, **changes)


def replay(
    file: o.File,
    model: Annotated[
        Path | None,
        Option("--model", metavar="MODEL", help="The model to decode with. The service's own recordings need none."),
    ] = None,
    targets: o.Targets = None,
    adapt: o.Adapt = None,
    classifier: o.Classifier = None,
    channels: o.Channels = None,
    config: o.Config = None,
    stream: o.Stream = None,
    markers: o.Markers = None,
    rate: o.Rate = None,
    names: o.Names = None,
    unit: o.Unit = None,
    encoding: o.Encoding = None,
    commands: Annotated[bool, Option("--commands", help="Print the commands instead.")] = False,
) -> None:
    """Print a recording's decisions, one JSON object a line."""
    from ..engine.registry import settings_from
    from ..io.xdf.journal import open_own_recording
    from ..offline.replay import replay_recording, replay_session
    from ..offline.training.reading import read_all

    reading = {"stream": stream, "markers": markers, "rate": rate, "names": names, "unit": unit, "encoding": encoding}
    changes = o.changes(
        config, adaptation={"mode": adapt}, targets=o.target_table(targets), channels=channels, **reading
    )
    settings, estimator = settings_from(changes), o.classifier_from(classifier)
    mode, chosen = settings.adaptation.mode if adapt else None, o.given_model(model, changes, estimator)
    if not (stream or markers or names or unit) and (xdf := open_own_recording(file)):
        if config and not chosen:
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
