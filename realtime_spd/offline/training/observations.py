"""Streaming a span through the live front end, and keeping the observations that training needs."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from ...errors import UserError
from ...interface.notices.decoding import NOT_EEG
from ...interface.settings import is_rest
from ...signal.eeg.channels import map_channels
from ...signal.eeg.stream import Marker
from ...signal.hops import HopStream
from ...signal.observation import Observation
from ...signal.plausibility import ENOUGH_CHANNELS, is_noise
from ...signal.setup import Setup
from ..replay import in_time_order
from .dataset import Dataset, Span

_CLOSEST_SECONDS = 0.2  # Windows any closer are nearly the same window.
_MOST_WINDOWS = 1500
_MOST_VALUES = 12_000_000  # In one band.
_MOST_WINDOW_VALUES = 16_000_000  # A classifier's windows are kept in the model file,
_CLOSEST_WHOLE_WINDOWS = 0.5  # so there are fewer of them.
_BACKGROUND_SECONDS = 1.0
_NOISE_STRIDE = 5  # In chunks, which last a second.
_IDLE_STRETCH_SECONDS = 8.0


@dataclass(frozen=True)
class KeptObservations:
    """`cued` pairs an observation with the index of its trial in the span.

    `background` is spread evenly over the span, cued or not, as the live reference will be. `idle` pairs each
    observation outside the trials with a number for its stretch, if the decoder is to learn what doing nothing is like.
    """

    span: Span
    cued: list[tuple[Observation, int]] = field(default_factory=list)
    background: list[Observation] = field(default_factory=list)
    idle: list[tuple[Observation, int]] = field(default_factory=list)


def collect(dataset: Dataset, span: Span) -> KeptObservations:
    """Long recordings and dense caps are thinned, so memory has a bound whatever their size."""
    setup = dataset.setup(rate=span.recording.source.rate)
    pace = dataset.paradigm.extractor(setup).pace
    cued_stride, background_stride = (max(1, round(seconds / pace)) for seconds in _spacing(dataset))
    trial_of = dataset.paradigm.trial_finder(span.trials, setup.framing)
    is_idle, idle_stride = _idle_finder(dataset, span), max(cued_stride, background_stride // 2)
    collection = KeptObservations(span)
    last_trial = seen_in_trial = -1
    for seen, observation in enumerate(_observations(dataset, setup, span)):
        if seen % background_stride == 0:
            collection.background.append(replace(observation, samples=None))
        if is_idle and seen % idle_stride == 0 and is_idle(observation.time):
            collection.idle.append((replace(observation, samples=None), int(seen * pace / _IDLE_STRETCH_SECONDS)))
        if (trial := trial_of(observation)) >= 0:
            seen_in_trial = seen_in_trial + 1 if trial == last_trial else 0
            last_trial = trial
            if seen_in_trial % cued_stride == 0:
                collection.cued.append((observation, trial))
    return collection


def _idle_finder(dataset: Dataset, span: Span) -> Callable[[float], bool] | None:
    """Whether the window that ends at a time lies wholly outside the trials. None if no idleness is to be learned."""
    has_own_rest = any(map(is_rest, dataset.classes if not dataset.setup().takes_windows else dataset.trained_classes))
    if not dataset.paradigm.learns_idleness or has_own_rest:
        return None
    onsets, window = [trial.onset for trial in span.trials], dataset.framing.window_seconds

    def is_idle(time: float) -> bool:
        last = bisect_right(onsets, time) - 1
        return last < 0 or time - window >= span.trials[last].end

    return is_idle


def _observations(dataset: Dataset, setup: Setup, span: Span) -> Iterator[Observation]:
    hops, extractor = HopStream(setup), dataset.paradigm.extractor(setup)
    channel_map = map_channels(span.recording.source, dataset.channels, setup.rate)
    seconds, noisy = 0, []
    for item in in_time_order(span.recording, channel_map, span.start, span.stop):
        if isinstance(item, Marker):
            extractor.mark(item)
        else:
            yield from (each for hop in hops.push(item) for each in extractor.push(hop) if each.matrices is not None)
            seconds += 1
            if seconds % _NOISE_STRIDE == 0 and setup.channels >= ENOUGH_CHANNELS:
                noisy.append(is_noise(hops.recent(), setup.rate))
    if len(noisy) > 1 and 2 * sum(noisy) > len(noisy):
        # It would become its own reference, and pass the gate.
        raise UserError(f"Most of {span.recording.source.name} cannot be used. {NOT_EEG()}")


def _spacing(dataset: Dataset) -> tuple[float, float]:
    """Seconds between kept observations, within trials and for the background."""
    budget = min(_MOST_WINDOWS, _MOST_VALUES // len(dataset.channels) ** 2)
    span = dataset.framing.span
    cued = sum(trial.stop - trial.start - span for run in dataset.runs for trial in run.trials)
    seconds = sum((run.stop - run.start) / run.recording.source.rate for run in dataset.runs)
    closest = _CLOSEST_SECONDS
    if dataset.setup().takes_windows and dataset.paradigm.learns_idleness:
        closest = max(
            _CLOSEST_WHOLE_WINDOWS, cued * dataset.framing.window * len(dataset.channels) / _MOST_WINDOW_VALUES
        )
    return max(closest, cued / budget), max(_BACKGROUND_SECONDS, 2 * seconds / budget)
