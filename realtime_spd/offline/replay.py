"""Decisions for a recording, through the live code."""

import logging
from collections.abc import Iterator
from typing import Any

from ..engine.model import Model
from ..engine.pipeline import LivePipeline, Step
from ..engine.portable import fitted_to, map_to_model
from ..engine.registry import with_overrides
from ..engine.session import Adapting, Connected, Session, Unloaded
from ..errors import UserError
from ..interface.feed import AdaptMode, Command, Decision
from ..interface.numbering import Numbering
from ..io.xdf import journal
from ..io.xdf.container import XdfFile
from ..signal.eeg.channels import ChannelMap
from ..signal.eeg.recording import Recording
from ..signal.eeg.stream import Chunk, Marker
from ..version import __version__

log = logging.getLogger(__name__)

Messages = tuple[list[Decision], list[Command]]


def in_time_order(
    recording: Recording, channels: ChannelMap, start: int = 0, stop: int | None = None
) -> Iterator[Marker | Chunk]:
    """A second of samples at a time, each after the markers that lie in it."""
    earliest = recording.times[start - 1] if start else float("-inf")
    markers = [marker for marker in reversed(recording.markers) if marker.time > earliest]
    second = round(recording.source.rate)
    for block in recording.chunks(channels, start, stop):
        for first in range(0, len(block.times), second):
            chunk = Chunk(block.samples[first : first + second], block.times[first : first + second])
            while markers and markers[-1].time <= chunk.times[-1]:
                yield markers.pop()
            yield chunk


def stream_recording(
    pipeline: LivePipeline, recording: Recording, start: int = 0, stop: int | None = None
) -> Iterator[Step]:
    """The pipeline gets each marker in time. It learns from a cue only under `supervised`, after the trial."""
    for item in in_time_order(recording, map_to_model(recording.source, pipeline.model), start, stop):
        if isinstance(item, Marker):
            pipeline.mark(item.text, item.time, item.duration)
        else:
            yield from pipeline.steps(item)


def replay_recording(
    recording: Recording, model: Model, adapt: AdaptMode | None = None, channels: str | list[str] = "auto"
) -> Iterator[Messages]:
    """Decode any recording, and log what the service would put in its status."""
    model = fitted_to(model, recording.source, channels)
    if notice := map_to_model(recording.source, model).notice:
        log.warning("%s", notice)
    pipeline, numbering, logged = LivePipeline(model, adapt), Numbering(), set[str]()
    for step in stream_recording(pipeline, recording):
        for sentence in set(map(str, pipeline.notices)) - logged:
            log.warning("%s", sentence)
            logged.add(sentence)
        if step.decision:
            yield [numbering.stamp(step.decision)], [numbering.stamp(step.command)] if step.command else []


def replay_session(
    file: XdfFile,
    model: Model | None = None,
    adapt: AdaptMode | None = None,
    channels: str | list[str] = "auto",
    classifier: Any = None,
) -> Iterator[Messages]:
    """Run the service's journal again. `model` and `adapt` replace every model and mode that it used.

    Without them, another version's recording gives the messages that it holds, since the rules have changed.
    """
    entries = journal.read_entries(file)
    if model is None and not any(isinstance(entry.event, journal.Loaded) for entry in entries):
        raise UserError(f"No model was in use while {file.path} was recorded. Give one with --model.")
    if model is None and adapt is None and (writer := file.header.findtext("writer")) != f"realtime-spd {__version__}":
        log.warning(
            "%s was recorded by %r, so these are the messages that it recorded. "
            "With --adapt or --model, this version decodes it again.",
            file.path,
            writer,
        )
        yield journal.messages(file, journal.DECISIONS, Decision), journal.messages(file, journal.COMMANDS, Command)
        return

    def in_mode(chosen: Model) -> Model:
        return with_overrides(chosen, {"adaptation": {"mode": adapt}})

    session, numbering, mismatch, decided = Session(), Numbering(), None, False
    for item in journal.in_order(file, entries):
        match item:
            case (samples, stamps):
                mismatch, decided = session.mismatch or mismatch, decided or not session.mismatch
                decisions, commands = session.push(samples, stamps)
                yield list(map(numbering.stamp, decisions)), list(map(numbering.stamp, commands))
            case journal.Entry(sample, journal.Began() as began):
                session, numbering.counts[Decision] = Session(sample), began.decisions
                session.load(model and in_mode(model))
            case journal.Entry(_, journal.Loaded() as loaded):
                if model is None:
                    session.load(in_mode(loaded.read(classifier)))
            case journal.Entry(_, Adapting()) if adapt:
                pass
            case journal.Entry(_, Unloaded()) if model:
                pass
            case journal.Entry(_, event) if not isinstance(event, journal.Began | journal.Loaded):
                session.apply(event)
                if model and isinstance(event, Connected):
                    fitted = fitted_to(model, event.source, channels)
                    if fitted is not model:
                        session.load(in_mode(model := fitted))
    if mismatch and not decided:
        raise UserError(mismatch)
