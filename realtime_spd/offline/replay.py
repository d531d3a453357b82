"""Decisions for a recording, through the live code."""

import logging
from collections.abc import Iterator

import msgspec

from ..data.errors import UserError
from ..data.messages import AdaptMode, Command, Decision
from ..data.recording import Recording
from ..data.stream import Chunk
from ..io.xdf import journal
from ..io.xdf.container import XdfFile
from ..model import Model
from ..pipeline import LivePipeline, Pipeline
from ..session import Adapting, Session, map_to_model

log = logging.getLogger(__name__)

Output = tuple[list[Decision], list[Command]]


def stream_recording(
    pipeline: Pipeline, recording: Recording, start: int = 0, stop: int | None = None
) -> Iterator[Output]:
    """The pipeline gets each marker in time. It learns from a cue only under `supervised`, after the trial."""
    markers = [
        marker for marker in reversed(recording.markers) if not start or marker.time >= recording.times[start] - 1e-6
    ]
    second = round(recording.source.rate)
    for block in recording.chunks(map_to_model(recording.source, pipeline.model), start, stop):
        for first in range(0, len(block.times), second):
            chunk = Chunk(block.samples[first : first + second], block.times[first : first + second])
            while markers and markers[-1].time <= chunk.times[-1]:
                marker = markers.pop()
                pipeline.mark(marker.text, marker.time, marker.duration)
            yield pipeline.push(chunk), pipeline.commands


def replay_recording(recording: Recording, model: Model, adapt: AdaptMode | None = None) -> Iterator[Output]:
    """Decode any recording, and log what the service would put in its status."""
    if notice := map_to_model(recording.source, model).notice:
        log.warning("%s", notice)
    pipeline, logged = LivePipeline(model, adapt), None
    for output in stream_recording(pipeline, recording):
        if pipeline.notice != logged:
            log.warning("%s", logged := pipeline.notice)
        yield output


def replay_session(file: XdfFile, model: Model | None = None, adapt: AdaptMode | None = None) -> Iterator[Output]:
    """Run the service's journal again. `model` and `adapt` replace every model and mode that it used."""
    entries = journal.read_entries(file)
    if model is None and not any(isinstance(entry.event, journal.Loaded) for entry in entries):
        raise UserError(f"No model was in use while {file.path} was recorded. Give one with --model.")
    session, mismatch, decided = Session(), None, False
    for item in journal.in_order(file, entries):
        match item:
            case (samples, stamps):
                mismatch, decided = session.mismatch or mismatch, decided or not session.mismatch
                yield session.push(samples, stamps)
            case journal.Entry(sample, journal.Began(decisions)):
                session = Session(sample, decisions)
                session.load(model and with_mode(model, adapt))
            case journal.Entry(_, journal.Loaded() as loaded):
                if model is None:
                    session.load(with_mode(loaded.read(), adapt))
            case journal.Entry(_, Adapting()) if adapt:
                pass
            case journal.Entry(_, event) if not isinstance(event, journal.Began | journal.Loaded):
                session.apply(event)
    if mismatch and not decided:
        raise UserError(mismatch)


def with_mode(model: Model, mode: AdaptMode | None) -> Model:
    if mode is None:
        return model
    adaptation = msgspec.structs.replace(model.settings.adaptation, mode=mode)
    return model.with_settings(msgspec.structs.replace(model.settings, adaptation=adaptation))
