"""Commands that train on recordings, or replay them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Argument, Option

from ..errors import UserError, listing
from . import options as o
from .terminal import log, progress, say, say_json

if TYPE_CHECKING:
    from ..engine.model import Model
    from ..offline.training.dataset import Dataset, Span
    from ..offline.training.screening import Screened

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
    from ..io.files.writing import checked_name

    _check_outputs(output, report)
    reading = {"stream": stream, "markers": markers, "rate": rate, "names": names, "unit": unit, "encoding": encoding}
    task = o.task_flags(classes, paradigm, targets, decoder, classifier)
    changes = o.changes(config, channels=channels, service={"participant": participant}, **task, **reading)

    from ..engine.registry import settings_from
    from ..io.files.model_file import load_model
    from ..offline.training.dataset import build_dataset
    from ..offline.training.reading import read_all, with_recorded_task

    settings = settings_from(with_recorded_task(files, changes))
    if (participant := settings.service.participant) is not None:
        checked_name(participant, "participant")
    estimator = o.classifier_from(classifier)
    start = load_model(start_from, estimator) if start_from else None
    with progress("Reading") as advance:
        recordings = read_all(files, settings, advance)
    _train(build_dataset(recordings, settings, estimator, start), output, report, participant)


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
    _check_outputs(output, report)
    task = o.task_flags(classes, paradigm, targets, decoder)
    settings = o.settings_from(config, channels=channels, names=names, unit=unit, encoding=encoding, **task)

    from ..offline.training.pooling import pooled_dataset

    with progress("Reading") as advance:
        dataset, people = pooled_dataset(folders, settings, advance)
    say(
        f"Pooling {len(people)} people. The score below is for a new person, with no calibration. Each of them is "
        f"scored with a model of the other {len(people) - 1}, so the score of a small pool is too low."
    )
    _train(dataset, output, report, None, people)


def _check_outputs(output: Path, report: Path | None) -> None:
    from ..io.files.writing import check_output

    check_output(output, ".npz")
    if report:
        check_output(report, ".html")


def _train(
    dataset: "Dataset",
    output: Path,
    report: Path | None,
    participant: str | None,
    people: "list[list[Span]] | None" = None,
) -> None:
    from ..offline.evaluation.summary import describe_trials
    from ..offline.evaluation.workflow import train_and_score

    def announce(model: "Model", screened: "Screened") -> None:
        # A paradigm with one decoder has no classes of the user's to name either.
        kind = model.settings.decoder if (plain := len(dataset.paradigm.decoders) > 1) else dataset.paradigm.title
        say(f"Saved {output}: {kind} model {model.id}{f' for {listing(model.classes, 16)}' * plain}.")
        channels = f"{len(model.channels)} channels at {model.rate:g} Hz: {listing(model.channels, 32)}"
        say(f"Trained on {describe_trials(dataset)}, with {channels}.")

    with progress("Training and cross-validating") as advance:
        trained = train_and_score(
            dataset, output, participant=participant, report=report, people=people, on_saved=announce, progress=advance
        )
    for line in trained.notes:
        say(line)
    if trained.report:
        say(f"The report is in {trained.report}.")
    if trained.verdict:
        say(trained.verdict.text)
        if not trained.verdict.above_chance:
            log.warning("The model is no better than chance.")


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
