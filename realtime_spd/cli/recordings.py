"""Commands that work on recordings."""

import filecmp
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Option

from ..data.errors import EmptyRecording, UserError, listing
from . import options as o
from .terminal import log, progress, say, say_json, say_table

if TYPE_CHECKING:
    from ..data.settings import Settings
    from ..offline.dataset import Dataset


def _dataset(files: list[Path], settings: "Settings") -> "Dataset":
    from ..io.readers import read_recording
    from ..offline.dataset import build_dataset

    recordings, used = [], []
    with progress("Reading") as advance:
        for done, path in enumerate(files, 1):
            try:
                recordings.append(read_recording(path, settings.stream, settings.markers, settings.rate))
                used.append(path)
            except EmptyRecording as error:
                if done == len(files) and not recordings:
                    raise
                log.warning("%s It is left out.", error)
            advance(done, len(files))
    for first, second in combinations(used, 2):
        if filecmp.cmp(first, second, shallow=False):
            raise UserError(f"{first} and {second} are the same recording, which would be tested on itself.")
    return build_dataset(recordings, settings)


def _note_kept(kept: Path | None) -> None:
    if kept:
        log.info("The file that was there is kept as %s.", kept)


def train(
    files: o.Files,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    classes: o.Classes = None,
    decoder: o.Decoder = None,
    channels: o.Channels = None,
    config: o.Config = None,
    stream: o.Stream = None,
    markers: o.Markers = None,
    rate: o.Rate = None,
    participant: o.Participant = None,
) -> None:
    """Fit a model on recordings, and say how good it is."""
    from ..io.files.writing import check_output

    check_output(output, ".npz")
    flags = {"decoder": decoder, "channels": channels, "stream": stream, "markers": markers, "rate": rate}
    settings = o.settings_from(config, classes=o.class_table(classes), service={"participant": participant}, **flags)
    dataset = _dataset(files, settings)

    from ..io.files.model_file import save_model
    from ..offline import evaluation, metrics, summary, training
    from ..pipeline import check_mode

    with progress("Training"):
        model, screened = training.train(dataset, settings.service.participant)
    check_mode(model, settings.adaptation.mode)
    _note_kept(save_model(model, output))
    say(f"Saved {output}: {settings.decoder} model {model.id} for {listing(model.classes, 16)}.")
    trials, names = len(set(screened.trials.tolist())), listing(model.channels, 32)
    say(f"Trained on {trials} trials of {len(model.channels)} channels at {model.rate:g} Hz: {names}.")
    for line in summary.left_out_lines(dataset, screened):
        say(line)
    try:
        with progress("Cross-validating") as advance:
            verdict = metrics.verdict_of(evaluation.evaluate(dataset, progress=advance)[0])
    except UserError as error:
        log.warning("The model could not be cross-validated, so its accuracy is unknown. %s", error)
        return
    say(verdict.text)
    if not verdict.above_chance:
        log.warning("The model is no better than chance.")


def evaluate(
    files: o.Files,
    classes: o.Classes = None,
    decoder: Annotated[
        list[str] | None, Option(metavar="NAME", help="tslda, mdrm, fgmdrm or rjdrdl; repeat to compare.")
    ] = None,
    adapt: Annotated[
        list[str] | None, Option(metavar="MODE", help="off, recenter, supervised or self; repeat to compare.")
    ] = None,
    channels: o.Channels = None,
    config: o.Config = None,
    stream: o.Stream = None,
    markers: o.Markers = None,
    rate: o.Rate = None,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
    report: Annotated[Path | None, Option(metavar="OUT.html", help="Also write a report.")] = None,
    jobs: Annotated[int | None, Option(min=1, metavar="N", help="Folds to run at once.")] = None,
) -> None:
    """Cross-validate through the live pipeline."""
    from ..io.files.writing import check_output, write_atomically

    if report:
        check_output(report, ".html")
    decoders = [o.settings_from(None, decoder=name).decoder for name in _split(decoder)]
    modes = [o.settings_from(None, adaptation={"mode": mode}).adaptation.mode for mode in _split(adapt)]
    flags = {"channels": channels, "stream": stream, "markers": markers, "rate": rate}
    settings = o.settings_from(config, classes=o.class_table(classes), decoder=next(iter(decoders), None), **flags)
    dataset = _dataset(files, settings)

    from ..offline import evaluation, metrics, summary, training

    with progress("Cross-validating") as advance:
        results = evaluation.evaluate(dataset, decoders, modes, jobs, advance)
    first, verdict = results[0], metrics.verdict_of(results[0])
    if as_json:
        say_json([msgspec.json.encode(msgspec.structs.asdict(first) | {"verdict": verdict, "results": results})])
    else:
        rows = summary.score_rows(results)
        say_table(["", *(f"{each.decoder}, {each.adapt}" for each in results)], ([name, *rows[name]] for name in rows))
        say()
        confusion = zip(first.classes, first.confusion, strict=True)
        say_table(["Cued \\ decoded", *first.classes, "no decision"], ([name, *counts] for name, counts in confusion))
        say()
        say(f"{first.decoder}, {first.adapt}: {verdict.text}" if len(results) > 1 else verdict.text)
    if report:
        from ..offline.report import render_report

        with progress("Writing the report"):
            page = render_report(dataset, *training.train(dataset, settings.service.participant), results)
        _note_kept(write_atomically(report, page))
        log.info("The report is in %s.", report)


def _split(values: list[str] | None) -> list[str]:
    return [part for value in values or [] for part in value.split(",")]


def replay(
    file: o.File,
    model: Annotated[
        Path | None, Option("--model", metavar="MODEL", help="Not needed for the service's own recordings.")
    ] = None,
    adapt: o.Adapt = None,
    stream: o.Stream = None,
    markers: o.Markers = None,
    rate: o.Rate = None,
    commands: Annotated[bool, Option("--commands", help="Print the commands instead.")] = False,
) -> None:
    """Print a recording's decisions, one JSON object a line."""
    from ..io.files.model_file import load_model
    from ..io.readers import read_recording
    from ..io.readers.xdf_file import open_xdf
    from ..io.xdf.journal import is_own_recording
    from ..offline.replay import replay_recording, replay_session

    settings = o.settings_from(None, adaptation={"mode": adapt}, rate=rate)
    mode = settings.adaptation.mode if adapt else None
    loaded = load_model(model) if model else None
    if file.suffix.lower() == ".xdf" and not (stream or markers) and is_own_recording(xdf := open_xdf(file)):
        outputs = replay_session(xdf, loaded, mode)
    elif loaded:
        outputs = replay_recording(read_recording(file, stream, markers, settings.rate), loaded, mode)
    else:
        raise UserError(
            f"{file} is not one of the service's recordings, so it carries no model. Give one with --model."
        )
    for decisions, fired in outputs:
        say_json(map(msgspec.json.encode, fired if commands else decisions))
