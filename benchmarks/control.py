"""Imagery as control: commands under a budget, held classes, and a start from other people."""

from dataclasses import replace

import msgspec
import numpy as np
from folds import COARSE, COARSER, COMMAND_COLUMNS, command_row, folds, in_parallel, without_cues
from physionet import FISTS_FEET, LEFT_RIGHT, load_task, run_path
from tables import print_table

from realtime_spd.engine.pipeline import LivePipeline
from realtime_spd.engine.registry import settings_from
from realtime_spd.io.readers import read_recording
from realtime_spd.offline.evaluation.scoring.metrics import command_scores
from realtime_spd.offline.evaluation.scoring.windows import score_traces, trace_span
from realtime_spd.offline.replay import stream_recording
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import first_trials, record, record_trials

BUDGETS = (0.5, 1.5, 3)
CLASSES = ("left", "right")


def under(trace, **commands):
    return replace(trace, settings=msgspec.structs.replace(trace.settings, **commands))


def commands_task(data, subject, runs):
    """A row for each budget."""
    resting = without_cues(read_recording(run_path(data, subject, 1)))
    pairs = [
        (trace_span(m, run), trace_span(m, resting)) for m, run in folds(load_task(data, subject, runs, True, **COARSE))
    ]
    cases = {f"Budget {budget}": [[under(cued, false_per_minute=budget)] for cued, _ in pairs] for budget in BUDGETS}
    rows = {}
    for name, traces in cases.items():
        scores = score_traces(traces)
        in_run_1 = command_scores([rest.at(scores.threshold) for _, rest in pairs], scores.classes).false_per_minute
        rows[name] = [*command_row(scores.commands), in_run_1]
    return rows


def commands(data):
    results = in_parallel(commands_task, [(data, *task) for task in FISTS_FEET])
    rows = {name: np.nanmean(np.array([each[name] for each in results], float), axis=0) for name in results[0]}
    print_table("Fists/feet with rest", [*COMMAND_COLUMNS, "False a minute in run 1"], rows, ".2f")


def axis_task(data, subject, runs, rest):
    model, run = next(folds(load_task(data, subject, runs, rest, **COARSE)))
    recordings = run.recording, read_recording(run_path(data, subject, 1))
    (times, cued), (_, resting) = (
        np.array([(step.decision.time, step.decision.axis) for step in stream_recording(LivePipeline(model), each)]).T
        for each in recordings
    )
    span = model.info.setup().framing.span
    towards = [(2 * t.label - 1) * cued[t.holds(times, span)].mean() for t in run.trials if t.label < 2]
    return [np.mean(towards), np.abs(resting).mean(), np.mean(resting == 0)]


def axis(data):
    rows = {
        name: np.mean(in_parallel(axis_task, [(data, *task, rest) for task in FISTS_FEET]), axis=0)
        for name, rest in (("With a rest class", True), ("Without", False))
    }
    print_table("The axis", ["Towards the cue", "Deflection in run 1", "Exactly zero in run 1"], rows, ".2f")


def simulated_model():
    return train(build_dataset([record_trials(SimulatedParticipant(), CLASSES, 40)], settings_from(COARSER)))[0]


def holding_task(model, day, settled):
    person, label = SimulatedParticipant(session=day), day % 2
    held = record(
        person, [*first_trials(person.response.trials(CLASSES, day), settled), (CLASSES[label], 32)][not settled :]
    )
    traces = (trace_span(model, without_cues(held), mode) for mode in ("recenter", "off"))
    return [np.mean([row is not None and np.argmax(row) == label for row in trace.rows[-60:]]) for trace in traces]


def holding(_):
    model = simulated_model()
    rows = {
        name: np.mean(in_parallel(holding_task, [(model, day, settled) for day in range(25, 73)]), axis=0)
        for name, settled in (("From the first second", 0), ("After a minute of trials", 10))
    }
    print_table("The last 15 s of a class held for 32 s, 48 simulated days", ["recenter", "off"], rows)


def pool_task(data, subject, runs):
    others = [
        load_task(data, other, runs, **COARSER) for other, same in LEFT_RIGHT if same == runs and other != subject
    ]
    pooled = train(replace(others[0], runs=[run for each in others for run in each.runs]))[0].with_info(
        people=len(others)
    )
    own = load_task(data, subject, runs, **COARSER)

    def accuracy(model, spans):
        return score_traces([[trace_span(model, span) for span in spans]]).accuracy

    def from_one_run(start):
        models = ((train(replace(own, runs=[run], start_from=start))[0], run) for run in own.runs)
        return np.mean([accuracy(model, [each for each in own.runs if each is not run]) for model, run in models])

    return [accuracy(pooled, own.runs), from_one_run(None), from_one_run(pooled)]


def pool(data):
    columns = ["No calibration", "One run alone", "One run after the pool"]
    means = np.mean(in_parallel(pool_task, [(data, *task) for task in LEFT_RIGHT]), axis=0)
    print_table("Leaving one person out", columns, {"Left/right, from three others": means})


TABLES = (commands, axis, holding, pool)
