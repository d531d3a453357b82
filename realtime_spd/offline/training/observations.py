"""Streaming a span through the live front end, and keeping the observations that training needs."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ...signal.eeg.channels import map_channels
from ...signal.eeg.stream import Marker
from ...signal.hops import HopStream
from ...signal.observation import Observation
from ...signal.setup import Setup
from ..replay import in_time_order
from .dataset import Dataset, Span

_CLOSEST_SECONDS = 0.2  # Windows any closer are nearly the same window.
_MOST_WINDOWS = 1500
_MOST_VALUES = 12_000_000  # In one band.
_BACKGROUND_SECONDS = 1.0


@dataclass(frozen=True)
class KeptObservations:
    """`cued` pairs an observation with the index of its trial in the span.

    `background` is spread evenly over the span, cued or not, as the live reference will be.
    """

    span: Span
    cued: list[tuple[Observation, int]] = field(default_factory=list)
    background: list[Observation] = field(default_factory=list)


def collect(dataset: Dataset, span: Span) -> KeptObservations:
    """Long recordings and dense caps are thinned, so memory has a bound whatever their size."""
    setup = dataset.setup(rate=span.recording.source.rate)
    pace = dataset.paradigm.extractor(setup).pace
    cued_stride, background_stride = (max(1, round(seconds / pace)) for seconds in _spacing(dataset))
    trial_of = dataset.paradigm.trial_finder(span.trials, setup.framing)
    collection = KeptObservations(span)
    last_trial = seen_in_trial = -1
    for seen, observation in enumerate(_observations(dataset, setup, span)):
        if seen % background_stride == 0:
            collection.background.append(observation)
        if (trial := trial_of(observation)) >= 0:
            seen_in_trial = seen_in_trial + 1 if trial == last_trial else 0
            last_trial = trial
            if seen_in_trial % cued_stride == 0:
                collection.cued.append((observation, trial))
    return collection


def _observations(dataset: Dataset, setup: Setup, span: Span) -> Iterator[Observation]:
    hops, extractor = HopStream(setup), dataset.paradigm.extractor(setup)
    channel_map = map_channels(span.recording.source, dataset.channels, setup.rate)
    for item in in_time_order(span.recording, channel_map, span.start, span.stop):
        if isinstance(item, Marker):
            extractor.mark(item)
        else:
            yield from (each for hop in hops.push(item) for each in extractor.push(hop) if each.matrices is not None)


def _spacing(dataset: Dataset) -> tuple[float, float]:
    """Seconds between kept observations, within trials and for the background."""
    budget = min(_MOST_WINDOWS, _MOST_VALUES // len(dataset.channels) ** 2)
    span = dataset.framing.span
    cued = sum(trial.stop - trial.start - span for run in dataset.runs for trial in run.trials)
    seconds = sum((run.stop - run.start) / run.recording.source.rate for run in dataset.runs)
    return max(_CLOSEST_SECONDS, cued / budget), max(_BACKGROUND_SECONDS, 2 * seconds / budget)
