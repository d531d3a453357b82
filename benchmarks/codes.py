"""c-VEP on three people's recordings, beside pyntbci."""

from dataclasses import replace

import numpy as np
import timing_faults as faults
from code_runs import CALIBRATION, CALIBRATION_SECONDS, RATE, TEST, TEST_SECONDS, code_run
from folds import in_parallel
from pyntbci.classifiers import rCCA
from pyntbci.stopping import BayesStopping
from scipy import signal
from tables import print_table

from realtime_spd.engine.registry import settings_from, with_overrides
from realtime_spd.offline.evaluation.scoring.metrics import wolpaw_bits
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train

SETTINGS = settings_from({"paradigm": "cvep"})
COLUMNS = ["Right", "Wrong", "Seconds", "Bits a minute"]
CONFIDENCES = (0.8, 0.9, 0.93, 0.96, 0.99)
GAZE_SECONDS = 1.0


def people(data):
    return sorted((data / "cvep").glob("*.npz"))


def calibrated(*paths):
    runs = [code_run(path, CALIBRATION, CALIBRATION_SECONDS) for path in paths]
    return train(replace(build_dataset(runs, SETTINGS), people=len(paths)))[0]


def row_of(answers, items=20):
    right, wrong, seconds = np.mean([answer[:3] for answer in answers], axis=0)
    bits = wolpaw_bits(items, right / (right + wrong)) * (right + wrong) if right else 0.0
    return [right, wrong, seconds, 60 * bits / (seconds + GAZE_SECONDS)]


def peer_rows(path):
    """rCCA with its Bayesian stop, in several ordinary set-ups. It always answers by the end of a trial."""
    stored, rows = np.load(path), {}
    codes, labels = stored["V"][:, ::2], stored["y"]
    for band in ((2, 45), (6, 30)):
        filtered = signal.sosfiltfilt(signal.butter(4, band, "bandpass", fs=RATE, output="sos"), stored["X"] * 1e6)
        eeg, rate = filtered[..., ::2], RATE // 2
        for event, cost in ((event, cost) for event in ("duration", "refe") for cost in (1.0, 10.0)):
            decoder = rCCA(codes, rate, event, onset_event=True, encoding_length=0.3, score_metric="inner")
            stop = BayesStopping(decoder, 0.1, rate, cr=cost, max_time=TEST_SECONDS)
            # Its stop is fitted for trials as long as those it saw, so it gets 6.3 s of each where we get 4.2 s.
            stop.fit(eeg[CALIBRATION, :, : round(TEST_SECONDS * rate)], labels[CALIBRATION])
            steps = np.arange(1, round(10 * TEST_SECONDS) + 1)
            chosen = np.array([stop.predict(eeg[TEST, :, : step * rate // 10]) for step in steps])
            first = (chosen >= 0).argmax(axis=0)
            right = chosen[first, np.arange(len(first))] == labels[TEST]
            rows[band, event, cost] = row_of(list(zip(right, ~right, steps[first] / 10, strict=True)))
    return rows


def person_rows(path, others):
    model, run = calibrated(path), code_run(path, TEST, TEST_SECONDS)
    troubled = faults.losing(faults.lagged(run, 0.033, 0.008), 0.02)
    return {
        "Learning from use (the default)": row_of(faults.answers(model, run)),
        "Frozen": row_of(faults.answers(model, run, mode="recenter")),
        "The lag 33 ms longer, give or take 8, and 2% of markers lost": row_of(faults.answers(model, troubled, run)),
        "No calibration: a pool of the other two, learning": row_of(faults.answers(calibrated(*others), run)),
        "Four items": row_of(faults.answers(model, code_run(path, TEST, TEST_SECONDS, items=4)), 4),
        "Two items": row_of(faults.answers(model, code_run(path, TEST, TEST_SECONDS, items=2)), 2),
    }


def cvep(data):
    paths = people(data)
    results = in_parallel(person_rows, [(path, [each for each in paths if each != path]) for path in paths])
    rows = {name: np.mean([own[name] for own in results], axis=0) for name in results[0]}
    peers = in_parallel(peer_rows, [(path,) for path in paths])
    means = {name: np.mean([own[name] for own in peers], axis=0) for name in peers[0]}
    for title, column in (("highest bit rate", 3), ("most accurate", 0)):
        best = max(means, key=lambda name, column=column: means[name][column])
        rows[f"pyntbci at its {title}: {best}"] = means[best]
    print_table("c-VEP, three people", COLUMNS, rows, ".2f")
    print_table(
        "By person", COLUMNS, {p.stem: next(iter(own.values())) for p, own in zip(paths, results, strict=True)}, ".2f"
    )


def curve_rows(path):
    model, runs = calibrated(path), [code_run(path, TEST, TEST_SECONDS, 20 - away, away) for away in (False, True)]
    rows = []
    for confidence in CONFIDENCES:
        changed = with_overrides(model, {"selection": {"confidence": confidence}})
        looking, away = (row_of(faults.answers(changed, run)) for run in runs)
        rows.append([*looking, away[1]])
    return rows


def without_turns(path):
    """With no `select` markers: the share of looks that fire, and commands a minute: right, wrong, and looking away."""
    model, counts = calibrated(path), []
    for away in (False, True):
        run = code_run(path, TEST, TEST_SECONDS, 4, away)
        cues = [marker for marker in run.markers if faults.begins(marker)]
        free = replace(run, markers=[marker for marker in run.markers if not faults.begins(marker)])
        fired = [step.command for step in faults.stream_recording(faults.LivePipeline(model), free) if step.command]
        # A command counts for a look until half a second after it.
        answered = [
            cue
            for each in fired
            for cue in cues
            if cue.text == f"attend:{each.label}" and 0 < each.time - cue.time < TEST_SECONDS + 0.5
        ]
        minutes = len(cues) * TEST_SECONDS / 60
        looking = [
            len(set(answered)) / len(cues),
            len(answered) / minutes,
            max(0, len(fired) - len(answered)) / minutes,
        ]
        counts += [len(fired) / minutes] if away else looking
    return counts


def cvep_silence(data):
    paths = people(data)
    results = np.array(in_parallel(curve_rows, [(path,) for path in paths]))
    rows = dict(zip(map(str, CONFIDENCES), results.mean(axis=0), strict=True))
    # Each person gets the lowest confidence that keeps the other two within 5% while they look away.
    chosen = [
        int(np.argmax(np.delete(results, held, axis=0).mean(axis=0)[:, -1] <= 0.05)) for held in range(len(paths))
    ]
    rows["Leaving one out"] = np.mean([own[index] for own, index in zip(results, chosen, strict=True)], axis=0)
    print_table("`selection.confidence`", [*COLUMNS, "A command while looking away"], rows, ".3f")
    rates = dict(
        zip((path.stem for path in paths), in_parallel(without_turns, [(path,) for path in paths]), strict=True)
    )
    print_table(
        "Four items without turns, commands a minute",
        ["Share of looks that fire", "Right", "Wrong", "Looking away"],
        rates,
        ".2f",
    )


TABLES = (cvep, cvep_silence)
