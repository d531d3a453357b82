"""SSVEP on six people's recordings, on signal with no flicker, and on a Muse."""

import io

import numpy as np
from flicker_peers import filter_bank_cca, riemannian_peers
from folds import COARSE, COMMAND_COLUMNS, command_row, folds, in_parallel, without_cues
from tables import print_table

from realtime_spd.engine.portable import fitted_to, untrained_model
from realtime_spd.engine.registry import settings_from
from realtime_spd.io.files.model_file import model_to_bytes, read_model
from realtime_spd.io.readers import read_recording
from realtime_spd.offline.evaluation.cross_validation import evaluate, evaluate_model
from realtime_spd.offline.evaluation.scoring.metrics import command_scores
from realtime_spd.offline.evaluation.scoring.windows import score_traces, trace_span
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record

TARGETS = {"a": 13, "b": 21, "c": 17}
TASK = {"targets": TARGETS, "classes": {"a": 2, "b": 3, "c": 4, "rest": 1}}
COLUMNS = ["3 flickers", "With rest", *COMMAND_COLUMNS]
# The constants that were chosen on these people, with the values that leaving one out chooses among.
UNTRAINED_CHOICES = [{}, {"response_share": 0.3}, {"response_share": 0.7}]
TRAINED_CHOICES = [{}, {"flicker_weights": (1, 0, 0)}, {"flicker_weights": (0.5, 0.5, 0.5)}]


def subjects(data):
    return sorted((data / "ssvep").iterdir())


def load(folder, changes):
    settings = settings_from(TASK | changes)
    return build_dataset([read_recording(path) for path in sorted(folder.glob("*_raw.fif"))], settings), settings


def under_rules(model, rules):
    changed = model.with_info(constants=model.info.constants | rules)
    return read_model(io.BytesIO(model_to_bytes(changed)), "")


def row_of(pairs):
    traces = [[trace_span(model, run)] for model, run in pairs]
    flickers = [trial for (trace,) in traces for trial in trace.silent.trials if trial.label < len(TARGETS)]
    among_targets = np.concatenate(
        [t.probabilities[:, t.label] == t.probabilities[:, :-1].max(axis=1) for t in flickers]
    )
    scores = score_traces(traces)
    return [among_targets.mean(), scores.accuracy, *command_row(scores.commands)]


def subject_rows(folder, changes, untrained_choices, trained_choices):
    """For no calibration and for calibration: a row for each choice of constants."""
    dataset, settings = load(folder, changes)
    untrained = [(fitted_to(untrained_model(settings), run.recording.source), run) for run in dataset.runs]
    sides = ((untrained, untrained_choices), (list(folds(dataset)), trained_choices))
    return [
        [row_of([(under_rules(m, rules), run) for m, run in pairs]) for rules in choices] for pairs, choices in sides
    ]


def left_out(rows):
    """Each person's row under the constants that do best, in accuracy plus hit rate, on the others."""
    rows = np.array(rows, float)
    merits = rows[..., 1] + rows[..., 2]
    return np.mean(
        [own[np.delete(merits, held, axis=0).mean(axis=0).argmax()] for held, own in enumerate(rows)], axis=0
    )


def peers_row(folder):
    dataset, _ = load(folder, COARSE)
    return [filter_bank_cca(dataset), *riemannian_peers(dataset)]


def ssvep(data):
    people = subjects(data)
    results = in_parallel(subject_rows, [(each, COARSE, UNTRAINED_CHOICES, TRAINED_CHOICES) for each in people])
    rows = {}
    for side, name in enumerate(("No calibration", "Calibrated")):
        rows[f"{name}, leaving one out"] = left_out([each[side] for each in results])
        rows[f"{name}, as shipped"] = np.mean([each[side][0] for each in results], axis=0)
    cca, mdm, tangent = np.mean(in_parallel(peers_row, [(each,) for each in people]), axis=0)
    rows["Filter-bank CCA"] = [cca, *[None] * 5]
    rows["pyRiemann, filter-bank MDM"] = [None, mdm, *[None] * 4]
    rows["pyRiemann, filter-bank tangent space"] = [None, tangent, *[None] * 4]
    print_table("SSVEP, six people", COLUMNS, rows)
    print_table(
        "By person, no calibration", COLUMNS, {p.name: r[0][0] for p, r in zip(people, results, strict=True)}, ".2f"
    )


def false_rate(sources, targets):
    """With no model. A source is a path, or the channels and seconds of a simulated rest."""
    settings, outcomes = settings_from({"targets": targets, **COARSE}), []
    for source in sources:
        if isinstance(source, tuple):
            recording = record(SimulatedParticipant(7, source[0], settings=settings), [("", 60)] * (source[1] // 60))
        else:
            recording = read_recording(source)
        model = fitted_to(untrained_model(settings), recording.source, "all" if isinstance(source, tuple) else "auto")
        outcomes.append(trace_span(model, without_cues(recording)).at(model.threshold))
    return command_scores(outcomes, model.classes).false_per_minute


def quiet(data):
    cases = {f"Simulated, {size} channels, {seconds // 60} min": [(size, seconds)] for size, seconds in ((8, 1200),)}
    cases |= {
        f"PhysioNet {each.name}": sorted(each.glob("*.edf"))[:4] for each in sorted((data / "eegmmidb").iterdir())
    }
    usual = in_parallel(false_rate, [(sources, TARGETS) for sources in cases.values()])
    on_alpha = in_parallel(false_rate, [(sources, {"a": 10, "b": 12, "c": 15}) for sources in cases.values()])
    rows = dict(zip(cases, zip(usual, on_alpha, strict=True), strict=True))
    print_table("False commands a minute, with no flicker", ["13, 17 and 21 Hz", "10, 12 and 15 Hz"], rows, ".2f")


def muse(data):
    recordings = [read_recording(path) for path in sorted((data / "csv").glob("*.csv"))]
    task = {"targets": {"a": 30, "b": 20}, "classes": {"a": 1, "b": 2}, "training": {"start": 0.5, "end": 3}}
    rows = {}
    for name, names in (("Headband alone", None), ("With the extra electrode", "TP9,AF7,AF8,TP10,POz")):
        settings = settings_from(task | {"channels": "all"})
        named = (
            [read_recording(path, names=names) for path in sorted((data / "csv").glob("*.csv"))]
            if names
            else recordings
        )
        (untrained,) = evaluate_model(untrained_model(settings), named, settings.classes, channels="all")
        (trained,) = evaluate(build_dataset(named, settings), jobs=1)
        for how, scores in (("no calibration", untrained), ("calibrated", trained)):
            rows[f"{name}, {how}"] = [scores.accuracy, scores.commands.hit_rate, scores.commands.wrong_rate]
    print_table("Muse, 30 and 20 Hz", ["Accuracy", "Hit rate", "Wrong"], rows, ".2f")


TABLES = (ssvep, quiet, muse)
