"""Streaming a span through the live front end, and keeping the windows that training needs."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..data.channels import map_channels
from ..features.windows import WindowStream
from ..geometry import Array
from .dataset import Dataset, Span

_CLOSEST_SECONDS = 0.2  # Windows any closer are nearly the same window.
_MOST_WINDOWS = 1500
_MOST_VALUES = 12_000_000
_BACKGROUND_SECONDS = 1.0


@dataclass(frozen=True)
class Kept:
    """A raw covariance with the faults that its samples showed. `trial` indexes the span's trials."""

    covariance: Array
    faults: dict[int, str]
    trial: int = -1


@dataclass(frozen=True)
class Collection:
    """`background` is spread evenly over the span, cued or not, as the live reference will be."""

    span: Span
    cued: list[Kept] = field(default_factory=list)
    background: list[Kept] = field(default_factory=list)


class TrialFinder:
    """Says which trial, if any, holds the window that ends at a time."""

    def __init__(self, span: Span, window_span: float) -> None:
        self._trials = span.trials
        self._starts = [trial.start for trial in span.trials]
        self._window_span = window_span

    def __call__(self, time: float) -> int:
        index = bisect_right(self._starts, time) - 1
        return index if index >= 0 and self._trials[index].holds(time, self._window_span) else -1


def collect(dataset: Dataset, span: Span) -> Collection:
    """Long recordings and dense caps are thinned, so memory has a bound whatever their size."""
    framing = dataset.framing
    cued_stride, background_stride = _strides(dataset, dataset.runs)
    stream = WindowStream(dataset.settings, dataset.rate, len(dataset.channels))
    trial_at = TrialFinder(span, framing.span)
    collection = Collection(span)
    channel_map = map_channels(span.recording.source, dataset.channels, dataset.rate)
    hops = last_trial = hops_in_trial = -1
    for chunk in span.recording.chunks(channel_map, span.start, span.stop):
        for window in stream.push(chunk):
            if window.covariance is None:
                continue
            hops += 1
            if hops % background_stride == 0:
                collection.background.append(Kept(window.covariance, window.faults))
            if (trial := trial_at(window.time)) >= 0:
                hops_in_trial = hops_in_trial + 1 if trial == last_trial else 0
                last_trial = trial
                if hops_in_trial % cued_stride == 0:
                    collection.cued.append(Kept(window.covariance, window.faults, trial))
    return collection


def _strides(dataset: Dataset, runs: Sequence[Span]) -> tuple[int, int]:
    framing = dataset.framing
    budget = min(_MOST_WINDOWS, _MOST_VALUES // len(dataset.channels) ** 2)
    cued = sum(trial.stop - trial.start - framing.span for run in runs for trial in run.trials)
    seconds = sum(run.stop - run.start for run in runs) / dataset.rate
    return (
        framing.hops_in(max(_CLOSEST_SECONDS, cued / budget)),
        framing.hops_in(max(_BACKGROUND_SECONDS, 2 * seconds / budget)),
    )
