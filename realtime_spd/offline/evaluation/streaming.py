"""Streaming recordings through a model, each afresh or one after another, and watching it learn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import msgspec
import numpy as np

from ...engine.adaptation.part import Step
from ...engine.model import Model
from ...engine.pipeline import LivePipeline
from ...engine.portable import fitted_to
from ...engine.session import map_to_model
from ...geometry import Array
from ...interface.feed import AdaptationStatus, AdaptMode
from ...paradigms.sustained.paradigm import Sustained
from ...signal.eeg.trials import Trial
from ..replay import stream_recording
from ..training.dataset import Span
from .scoring.held import held_table, sustained
from .scoring.locked import locked_table
from .scoring.table import Decided, Table

_SECONDS_BETWEEN_FILES = 60.0
_MOMENT_SECONDS = 5.0
_MOST_MOMENTS = 400


@dataclass(frozen=True)
class Moment:
    """The state of adaptation after so many `seconds` of signal."""

    seconds: float
    file: str
    status: AdaptationStatus


def stream(
    model: Model,
    spans: Sequence[Span],
    mode: AdaptMode | None = None,
    in_order: bool = False,
    channels: str | list[str] = "auto",
    course: list[Moment] | None = None,
) -> list[Table]:
    """A table for each span. `in_order` carries the adaptation from one to the next. It is noted in `course`."""
    interval = max(_MOMENT_SECONDS, sum(span.seconds for span in spans) / _MOST_MOMENTS)
    tables, pipeline, end = [], None, 0.0
    for span in spans:
        source = span.recording.source
        if pipeline is None or not in_order:
            pipeline = LivePipeline(fitted_to(model, source, channels), mode)
        else:
            span = _starting_at(span, end + _SECONDS_BETWEEN_FILES)
            pipeline.restart()
            if model.info.people and fitted_to(pipeline.model, source) is not pipeline.model:  # A pool at a new rate.
                pipeline = LivePipeline(fitted_to(pipeline.adapted_model(), source), mode)
        steps = stream_recording(pipeline, span.recording, span.start, span.stop)
        steps = steps if course is None else _noted(steps, pipeline, span, course, interval)
        table, origin = _table(pipeline.model, span, steps), float(span.recording.times[0])
        table = replace(table, file=source.name, origin=origin, seconds=table.seconds or span.seconds)
        tables.append(replace(table, adapt=pipeline.mode, threshold=pipeline.model.threshold))
        end = float(span.recording.times[: span.stop].max())
    return tables


def _table(model: Model, span: Span, steps: Iterator[Step]) -> Table:
    if not (paradigm := sustained(model.info)):
        return locked_table(model.info, span.trials, steps)
    decisions, commands, window = [], [], model.info.setup().framing.window
    for step in steps:
        # The span's first window is not the decoder's to miss: its samples belong to the other side.
        if step.observation.sample >= window:
            decisions.append(Decided(step.observation.time, step.observation.sample, step.probabilities))
            commands += [(step.command.time, step.command.label)] if step.command else []
    table = held_table(model.info, span.trials, decisions, commands, span.dropped)
    return replace(table, spectra=_spectra(model, paradigm, span))


def _spectra(model: Model, paradigm: Sustained, span: Span) -> list[tuple[str, Array]]:
    channels = map_to_model(span.recording.source, model)

    def samples(trial: Trial) -> Array:
        whole = channels.apply(span.samples_of(trial))
        return whole[:, ~np.isnan(whole).all(axis=0)]

    found = ((trial, paradigm.trial_spectrum(partial(samples, trial), model.rate)) for trial in span.trials)
    return [(model.classes[trial.label], spectrum) for trial, spectrum in found if spectrum is not None]


def _noted(
    steps: Iterator[Step], pipeline: LivePipeline, span: Span, course: list[Moment], interval: float
) -> Iterator[Step]:
    """The steps as they are. The adaptation is noted at both ends, and every `interval` seconds between."""
    file, start = span.recording.source.name, span.recording.times[span.start]
    before = course[-1].seconds if course else 0.0
    course.append(Moment(before, file, pipeline.adaptation()))
    for step in steps:
        yield step
        if (seconds := before + min(step.observation.time - start, span.seconds)) >= course[-1].seconds + interval:
            course.append(Moment(seconds, file, pipeline.adaptation()))
    course.append(Moment(before + span.seconds, file, pipeline.adaptation()))


def _starting_at(span: Span, time: float) -> Span:
    """Each file has a clock of its own. Moving it keeps its markers apart from those of the files before."""
    recording, shift = span.recording, time - float(span.recording.times[span.start])
    markers = [msgspec.structs.replace(marker, time=marker.time + shift) for marker in recording.markers]
    moved = replace(recording, times=recording.times + shift, markers=markers)
    trials, dropped = (tuple(trial.moved(shift) for trial in own) for own in (span.trials, span.dropped))
    return replace(span, recording=moved, trials=trials, dropped=dropped)
