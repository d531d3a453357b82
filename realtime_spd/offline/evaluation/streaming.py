"""Streaming recordings through a model as it is, each afresh or one after another, and watching it learn."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from ...engine.adaptation.part import Step
from ...engine.model import Model
from ...engine.pipeline import LivePipeline
from ...engine.portable import fitted_to
from ...engine.registry import paradigm_of
from ...geometry import Array, logm, upper
from ...interface.feed import AdaptMode
from ...signal.eeg.stream import Chunk
from ..training.dataset import Span
from .course import Moment
from .scoring import SCORINGS

_SECONDS_BETWEEN_FILES = 60.0
_MOMENT_SECONDS = 5.0
_MOST_MOMENTS = 400


class _WatchedPipeline(LivePipeline):
    """Notes the state of its adaptation every `interval` samples."""

    def watch(self, file: str, moments: list[Moment], interval: int) -> None:
        self._file, self._moments, self._interval, self._unnoted = file, moments, interval, 0
        self.note()

    def steps(self, chunk: Chunk) -> Iterator[Step]:
        yield from super().steps(chunk)
        self._unnoted += len(chunk.times)
        if self._unnoted >= self._interval:
            self.note()

    def note(self) -> None:
        seconds = (self._moments[-1].seconds if self._moments else 0.0) + self._unnoted / self.model.rate
        status, last = self.adaptation(), self._moments[-1] if self._moments else None
        still = last and last.status.centroid_shifts == status.centroid_shifts
        self._moments.append(Moment(seconds, self._file, status, last.centroids if last and still else self._places()))
        self._unnoted = 0

    def _places(self) -> dict[str, Array]:
        """Each class's centroid in the tangent space, in the first band if there are several."""
        centroids = self.adapted_model().decoder.centroids
        first = centroids.reshape(len(centroids), -1, *centroids.shape[-2:])[:, 0]
        return dict(zip(self.model.classes, upper(logm(first)).astype("f4"), strict=False))


def traces(
    model: Model,
    spans: Sequence[Span],
    mode: AdaptMode | None = None,
    in_order: bool = False,
    channels: str | list[str] = "auto",
) -> tuple[list[Any], list[Moment]]:
    """The scoring's trace of each span, and how the adaptation went. `in_order` carries it from one to the next."""
    trace, pipeline, end = SCORINGS[paradigm_of(model.settings).scoring].trace, None, 0.0
    seconds = sum((span.stop - span.start) / span.recording.source.rate for span in spans)
    traced: list[Any] = []
    moments: list[Moment] = []
    for span in spans:
        source = span.recording.source
        if pipeline is None or not in_order:
            pipeline = _WatchedPipeline(fitted_to(model, source, channels), mode)
        else:
            span = _starting_at(span, end + _SECONDS_BETWEEN_FILES)
            pipeline.restart()
            if model.info.people and fitted_to(pipeline.model, source) is not pipeline.model:  # A pool at a new rate.
                pipeline = _WatchedPipeline(fitted_to(pipeline.adapted_model(), source), mode)
        pipeline.watch(source.name, moments, round(source.rate * max(_MOMENT_SECONDS, seconds / _MOST_MOMENTS)))
        traced.append(trace(pipeline.model, span, mode, pipeline))
        pipeline.note()
        end = float(span.recording.times[: span.stop].max())
    return traced, moments


def _starting_at(span: Span, time: float) -> Span:
    """Each file has a clock of its own. Moving it keeps its markers apart from those of the files before."""
    recording, shift = span.recording, time - float(span.recording.times[span.start])
    markers = [msgspec.structs.replace(marker, time=marker.time + shift) for marker in recording.markers]
    trials = tuple(
        replace(
            trial,
            **{
                name: at + shift
                for name in ("onset", "start", "stop", "end", "group")
                if (at := getattr(trial, name)) is not None
            },
        )
        for trial in span.trials
    )
    return replace(span, recording=replace(recording, times=recording.times + shift, markers=markers), trials=trials)
