"""Imagery as control: commands under a budget, held classes, long sessions, and a start from other people."""

from dataclasses import replace

import msgspec
import numpy as np
from folds import COMMAND_COLUMNS, command_row, folds, in_parallel, without_cues
from physionet import FISTS_FEET, LEFT_RIGHT, load_task, run_path
from tables import print_table

from realtime_spd.config.operating_point import point_within
from realtime_spd.evaluation.cross_validation import evaluate, evaluate_model
from realtime_spd.evaluation.scoring.metrics import command_scores
from realtime_spd.evaluation.scoring.windows import score_traces, trace_span
from realtime_spd.io.readers import read_recording
from realtime_spd.paradigms import settings_from
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import first_trials, record, record_trials
from realtime_spd.training.dataset import build_dataset, find_runs
from realtime_spd.training.fitting import train

BUDGETS = (0.5, 1, 1.5, 3)
CLASSES = ("left", "right")
SHORT_WINDOWS = {"signal": {"window": 1}, "commands": {"smoothing": 0.6}}
COARSE = {"signal": {"hop": 0.2}}


def under(trace, **commands):
    return replace(trace, settings=msgspec.structs.replace(trace.settings, **commands))


def commands_task(data, subject, runs, changes):
    """A row for each budget, and for each of two thresholds that are the same for everyone."""
    resting = without_cues(read_recording(run_path(data, subject, 1)))
    pairs = [
        (trace_span(m, run), trace_span(m, resting))
        for m, run in folds(load_task(data, subject, runs, True, **changes))
    ]
    cases = {f"Budget {budget}": [[under(cued, false_per_minute=budget)] for cued, _ in pairs] for budget in BUDGETS}
    cases |= {
        f"Threshold {each}": [[replace(cued, threshold=each, fixed=True)] for cued, _ in pairs] for each in (0.55, 0.6)
    }
    rows = {}
    for name, traces in cases.items():
        scores = score_traces(traces)
        in_run_1 = command_scores([rest.at(scores.threshold) for _, rest in pairs], scores.classes).false_per_minute
        rows[name] = [*command_row(scores.commands), in_run_1]
    return rows


def commands(data):
    for title, changes in (("Fists/feet with rest", {}), ("The same from 1 s windows", SHORT_WINDOWS)):
        results = in_parallel(commands_task, [(data, *task, changes) for task in FISTS_FEET])
        rows = {name: np.nanmean(np.array([each[name] for each in results], float), axis=0) for name in results[0]}
        print_table(title, [*COMMAND_COLUMNS, "False a minute in run 1"], rows, ".2f")


def budget_task(seed):
    def day(number, rest):
        return record_trials(SimulatedParticipant(seed, session=number), CLASSES, 40, number, free_rest=rest)

    dataset = build_dataset([day(0, 30)], settings_from({"signal": {"hop": 0.1}}))
    model, (scores,) = train(dataset)[0], evaluate(dataset, jobs=1)
    runs, _ = find_runs([day(1, 150), day(2, 150)], dataset.class_markers, dataset.settings)
    traces = [trace_span(model, run) for run in runs]
    chosen = (point_within(scores.curve, budget).threshold for budget in BUDGETS)
    return [command_scores([each.at(threshold) for each in traces], model.classes) for threshold in chosen]


def budget(_):
    """Twelve simulated people, each calibrated with two minutes of free rest, and then on two other days."""
    rows = {}
    for allowed, own in zip(
        BUDGETS, zip(*in_parallel(budget_task, [(100 + n,) for n in range(12)]), strict=True), strict=True
    ):
        rates = np.array([each.false_per_minute for each in own])
        within = f"{np.count_nonzero((rates >= allowed / 2) & (rates <= 2 * allowed))} of {len(rates)}"
        rows[f"Budget {allowed}"] = [rates.mean(), rates.min(), rates.max(), within, np.mean([e.hit_rate for e in own])]
    print_table(
        "Simulated rest", ["False a minute", "Least", "Most", "Within a factor of two", "Hit rate"], rows, ".2f"
    )


def simulated_model():
    return train(build_dataset([record_trials(SimulatedParticipant(), CLASSES, 40)], settings_from(COARSE)))[0]


def holding_task(model, day, settled):
    person, label = SimulatedParticipant(session=day), day % 2
    held = record(
        person, [*first_trials(person.response.trials(CLASSES, day), settled), (CLASSES[label], 32)][not settled :]
    )
    traces = (trace_span(model, without_cues(held), mode) for mode in ("recenter", "off"))
    return [np.mean([row is not None and np.argmax(row) == label for row in trace.rows[-75:]]) for trace in traces]


def holding(_):
    model = simulated_model()
    rows = {
        name: np.mean(in_parallel(holding_task, [(model, day, settled) for day in range(25, 73)]), axis=0)
        for name, settled in (("From the first second", 0), ("After a minute of trials", 10))
    }
    print_table("The last 15 s of a class held for 32 s, 48 simulated days", ["recenter", "off"], rows)


def long_task(model, day):
    session = record_trials(SimulatedParticipant(session=day), CLASSES, 1108, day)
    results = evaluate_model(model, [session], {}, ["recenter", "self"])
    return [np.mean([row.accuracy for row in scores.by_trial[-277:]]) for scores in results]


def long_session(_):
    model = simulated_model()
    rows = dict(zip(("Day 4", "Day 5"), in_parallel(long_task, [(model, 4), (model, 5)]), strict=True))
    print_table("The last half hour of two simulated hours", ["recenter", "self"], rows)


def pool_task(data, subject, runs):
    others = [load_task(data, other, runs) for other, same in LEFT_RIGHT if same == runs and other != subject]
    pooled = train(replace(others[0], runs=[run for each in others for run in each.runs]))[0].with_info(
        people=len(others)
    )
    own = load_task(data, subject, runs)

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


TABLES = (commands, budget, holding, long_session, pool)
