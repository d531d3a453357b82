"""Scoring a state that is held: each window in a trial, and the commands that each threshold would give."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import msgspec
import numpy as np

from ....engine.model import Model
from ....engine.pipeline import LivePipeline
from ....engine.registry import paradigm_of
from ....engine.session import map_to_model
from ....geometry import Array
from ....interface.feed import AdaptMode
from ....interface.operating_point import OperatingPoint, point_within
from ....interface.settings import CommandSettings, DecodingSettings, is_rest
from ....paradigms.sustained.dwell import Dwell, smoothing_gain
from ....paradigms.sustained.paradigm import Sustained
from ....signal.eeg.trials import Trial
from ...replay import stream_recording
from ...training.dataset import Span
from .budget import THRESHOLDS, false_rates, smoothed_odds, worth_choosing
from .metrics import command_scores, summarise
from .outcomes import SpanOutcome, TrialOutcome
from .scores import Scores
from .verdicts import control_verdict

_LEAST_REST_SECONDS = 15.0


@dataclass(frozen=True)
class WindowTrace:
    """A span's probabilities, from which its commands follow for any threshold, as commands change nothing.

    `answering` holds, for each trial, its cue's time and the times between which a command counts for it.
    `fixed` says that the model's own `threshold` stands, whatever this rest would call for.
    """

    classes: list[str]
    decoder: str
    adapt: str
    settings: CommandSettings
    threshold: float
    fixed: bool
    least_threshold: float
    pace: float
    times: Array
    rows: list[list[float] | None]
    resting: Array
    answering: list[tuple[float, float, float]]
    silent: SpanOutcome
    decoding: DecodingSettings
    spectra: list[tuple[str, Array]]

    @cached_property
    def rest_odds(self) -> Array:
        """(hops of rest, commands)."""
        undecided = [1 / len(self.classes)] * len(self.classes)
        gain = smoothing_gain(self.settings, self.pace)
        odds = smoothed_odds(np.array([row or undecided for row in self.rows]).reshape(-1, len(undecided)), gain)
        decided = np.array([row is not None for row in self.rows], dtype=bool)
        return odds[self.resting & decided][:, [not is_rest(name) for name in self.classes]]

    def at(self, threshold: float) -> SpanOutcome:
        step = Dwell(self.settings, threshold, self.pace, self.classes).step
        fired = [(index, command[0]) for index, row in enumerate(self.rows) if (command := step(row))]
        times = self.times[[index for index, _ in fired]]
        trials = []
        for trial, (cued, start, stop) in zip(self.silent.trials, self.answering, strict=True):
            first = np.flatnonzero((times >= start) & (times < stop))[:1]
            answer = [replace(trial, command=fired[each][1], delay=float(times[each] - cued)) for each in first]
            trials += answer or [trial]
        return replace(self.silent, trials=trials, false_commands=sum(bool(self.resting[index]) for index, _ in fired))


def trace_span(
    model: Model, span: Span, adapt: AdaptMode | None = None, pipeline: LivePipeline | None = None
) -> WindowTrace:
    """A `pipeline` of this model goes on from what it has learned; otherwise a new one starts in mode `adapt`."""
    paradigm, framing = paradigm_of(model.settings), model.info.setup().framing
    pipeline = pipeline or LivePipeline(model, adapt)
    assert isinstance(paradigm, Sustained)
    trial_of = paradigm.trial_finder(span.trials, framing)
    # The span's first window is not the decoder's to miss: its samples belong to the other side.
    seen = [
        (step.observation.time, trial_of(step.observation), step.probabilities)
        for step in stream_recording(pipeline, span.recording, span.start, span.stop)
        if step.observation.sample >= framing.window
    ]
    times, owners, rows = (
        np.array([each[0] for each in seen]),
        np.array([each[1] for each in seen]),
        [each[2] for each in seen],
    )
    abstention = [np.nan] * len(model.classes)
    probabilities = np.array([row or abstention for row in rows]).reshape(-1, len(abstention))
    predicted = np.where(np.isnan(probabilities[:, 0]), -1, probabilities.argmax(axis=1))

    trials, answering = [], []
    cued_rest, free = np.zeros(len(times), dtype=bool), np.ones(len(times), dtype=bool)
    for index, trial in enumerate(span.trials):
        if is_rest(model.classes[trial.label]):
            follows_rest = (
                index and span.trials[index - 1].end >= trial.onset and span.trials[index - 1].label == trial.label
            )
            cued_rest |= (times >= trial.onset + (0 if follows_rest else framing.window_seconds)) & (times < trial.end)
        else:
            # A window still holds the task for its own length after the cue's end.
            free &= (times < trial.onset) | (times >= trial.end + framing.window_seconds)
        during = (times >= trial.onset) & (times < trial.stop)
        timeline = np.column_stack([times[during] - trial.onset, predicted[during] == trial.label])
        if (owners == index).any():
            onset = trial.onset - span.recording.times[0]
            trials.append(TrialOutcome(trial.label, probabilities[owners == index], timeline, onset=float(onset)))
            answering.append((trial.onset, trial.onset + paradigm.reaction, trial.end + paradigm.reaction))
    resting, pace = free if paradigm.rests_between_cues or not span.trials else free & cued_rest, framing.hop_seconds
    commands = model.settings.commands
    has_rest = any(markers and is_rest(name) for name, markers in model.info.class_markers.items())
    return WindowTrace(
        model.classes,
        model.settings.decoder,
        pipeline.mode,
        commands,
        model.threshold,
        commands.threshold is not None or bool(model.info.curve) or not (has_rest and model.info.people),
        paradigm.least_threshold,
        pace,
        times,
        rows,
        resting,
        answering,
        SpanOutcome(trials, 0, float(resting.sum() * pace), len(times) * pace, span.recording.source.name),
        model.settings,
        _spectra(model, paradigm, span),
    )


def _spectra(model: Model, paradigm: Sustained, span: Span) -> list[tuple[str, Array]]:
    recording, channels = span.recording, map_to_model(span.recording.source, model)

    def samples(trial: Trial) -> Array:
        whole = channels.apply(recording.samples[recording.index_at(trial.start) : recording.index_at(trial.stop)])
        return whole[:, ~np.isnan(whole).all(axis=0)]

    found = ((trial, paradigm.trial_spectrum(partial(samples, trial), recording.source.rate)) for trial in span.trials)
    return [(model.classes[trial.label], spectrum) for trial, spectrum in found if spectrum is not None]


def score_traces(folds: Sequence[Sequence[WindowTrace]]) -> Scores:
    """Each fold's commands are at the threshold that the other folds' rest calls for."""
    first = folds[0][0]
    thresholds = [each for each in THRESHOLDS if each >= first.least_threshold]
    has_rest = any(map(is_rest, first.classes))
    outcomes = [[[trace.at(each) for trace in fold] for each in thresholds if has_rest] for fold in folds]

    def curve_without(held: int | None) -> list[OperatingPoint]:
        kept = [own for index, own in enumerate(outcomes) if index != held]
        by_threshold = [[each for own in fold for each in own] for fold in zip(*kept, strict=True)]
        return _curve(thresholds, by_threshold, [t for index, fold in enumerate(folds) if index != held for t in fold])

    def threshold_on(curve: list[OperatingPoint]) -> float:
        usable = curve and not first.fixed
        return point_within(curve, first.settings.false_per_minute).threshold if usable else first.threshold

    chosen = [threshold_on(curve_without(held)) for held in range(len(folds))]
    final = [trace.at(threshold) for fold, threshold in zip(folds, chosen, strict=True) for trace in fold]
    scores, curve = summarise(final, first.classes, first.decoder, first.adapt), curve_without(None)
    rest_seconds = sum(each.rest_seconds for each in final)
    scores = msgspec.structs.replace(scores, threshold=threshold_on(curve), rest_seconds=rest_seconds, curve=curve)
    verdict = control_verdict(scores)
    if doubt := _stimulus_doubt([trace for fold in folds for trace in fold]):
        verdict = msgspec.structs.replace(verdict, text=f"{verdict.text} {doubt}")
    return msgspec.structs.replace(scores, verdict=verdict)


def _stimulus_doubt(traces: list[WindowTrace]) -> str | None:
    paradigm, spectra = paradigm_of(traces[0].decoding), [each for trace in traces for each in trace.spectra]
    assert isinstance(paradigm, Sustained)
    by_class = {name: [spectrum for own, spectrum in spectra if own == name] for name in traces[0].classes}
    return paradigm.stimulus_doubt(traces[0].decoding, by_class)


def _curve(
    thresholds: list[float], outcomes: list[list[SpanOutcome]], traces: list[WindowTrace]
) -> list[OperatingPoint]:
    if not outcomes or not outcomes[0]:
        return []
    rest_odds, seconds = (
        np.concatenate([each.rest_odds for each in traces]),
        sum(each.rest_seconds for each in outcomes[0]),
    )
    if len(rest_odds) * traces[0].pace < _LEAST_REST_SECONDS:
        return []
    counts = [sum(each.false_commands for each in own) for own in outcomes]
    commands = [command_scores(own, traces[0].classes) for own in outcomes]
    rates = false_rates(thresholds, counts, seconds / 60, rest_odds)
    return worth_choosing(
        [
            OperatingPoint(threshold, round(rate, 3), count, round(own.hit_rate, 3), own.median_delay)
            for threshold, rate, count, own in zip(thresholds, rates, counts, commands, strict=True)
        ]
    )
