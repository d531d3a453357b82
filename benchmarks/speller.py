"""P300 on three spellers and a Muse oddball, and on simulated people who look away."""

from dataclasses import replace

import numpy as np
from folds import in_parallel
from pyriemann.classification import MDM
from pyriemann.estimation import XdawnCovariances
from pyriemann.tangentspace import TangentSpace
from scipy import signal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from spellers import ODDBALL, oddball_runs, speller_words
from tables import print_table

from realtime_spd.engine.registry import settings_from
from realtime_spd.offline.evaluation.cross_validation import evaluate
from realtime_spd.offline.replay import replay_recording
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.signal.eeg.channels import map_channels
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record_trials

SETTINGS = settings_from({"paradigm": "p300"})


def epochs(dataset, run):
    recording, step = run.recording, round(dataset.rate / 64)
    samples = map_channels(recording.source, dataset.channels, dataset.rate).apply(recording.samples[0 : run.stop])
    sections = signal.butter(4, (0.5, 20), "band", fs=dataset.rate, output="sos")
    filtered = signal.sosfilt(sections, samples - samples[0], axis=0)
    limit = 4 * np.median(np.abs(filtered), axis=0) / 0.6745
    starts = [recording.index_at(trial.onset) for trial in run.trials]
    cut = [np.clip(filtered[start : start + dataset.framing.window : step], -limit, limit).T for start in starts]
    return np.array(cut), np.array([trial.label for trial in run.trials])


def peer_aucs(dataset):
    runs, scores = [epochs(dataset, run) for run in dataset.runs], ([], [])
    for held, (signals, _) in enumerate(runs):
        others = [np.concatenate(part) for part in zip(*runs[:held], *runs[held + 1 :], strict=True)]
        mdm = make_pipeline(XdawnCovariances(4, estimator="oas"), MDM()).fit(*others)
        scores[0].extend(mdm.transform(signals) ** 2 @ (1, -1))
        recentered = TangentSpace(tsupdate=True)  # On the mean of the whole held-out run, which flatters it a little.
        tangent = make_pipeline(XdawnCovariances(4, estimator="oas"), recentered, LogisticRegression(max_iter=1000))
        scores[1].extend(tangent.fit(*others).decision_function(signals))
    return [roc_auc_score(np.concatenate([labels for _, labels in runs]), own) for own in scores]


def shuffled(recording):
    moved = [index for index, marker in enumerate(recording.markers) if not marker.text.startswith("attend")]
    markers = list(recording.markers)
    for index, other in zip(moved, np.random.default_rng(0).permutation(moved), strict=True):
        markers[index] = type(markers[index])(markers[index].time, recording.markers[other].text)
    return replace(recording, markers=markers)


def rows_of(recordings, settings):
    dataset = build_dataset(recordings, settings)
    results = evaluate(dataset, ["tslda", "mdrm"], jobs=1)
    results += evaluate(build_dataset(list(map(shuffled, recordings)), settings), jobs=1)
    rows = {}
    for name, scores in zip(("tslda", "mdrm", "Shuffled markers"), results, strict=True):
        own = scores.selections
        letters = (
            [
                own.by_round[-1],
                own.accuracy,
                1 - own.accuracy - own.unanswered,
                own.rounds,
                own.per_minute,
                own.bits_per_minute,
            ]
            if own
            else []
        )
        rows[name] = [scores.auc, *letters]
    names = ("pyRiemann, xDAWN + MDM", "pyRiemann, xDAWN + tangent space")
    return rows | {name: [auc] for name, auc in zip(names, peer_aucs(dataset), strict=True)}


def p300(data):
    results = in_parallel(
        rows_of, [(speller_words(path), SETTINGS) for path in sorted((data / "speller").glob("*.mat"))]
    )
    rows = {name: np.mean([each[name] for each in results], axis=0) for name in results[0]}
    columns = [
        "AUC",
        "Letters after 15 rounds",
        "Letters, stopping",
        "Wrong",
        "Rounds used",
        "Letters a minute",
        "Bits a minute",
    ]
    print_table("Three spellers", columns, {name: [*row, *[None] * (7 - len(row))] for name, row in rows.items()})
    print_table("By person", columns, {str(n): each["tslda"] for n, each in enumerate(results, 1)}, ".2f")
    print_table(
        "Muse oddball", ["AUC"], rows_of(oddball_runs(data), settings_from({"paradigm": "p300", "classes": ODDBALL}))
    )


def away_task(seed):
    def day(number, labels, count):
        return record_trials(SimulatedParticipant(seed, session=number, settings=SETTINGS), labels, count, number)

    model, _ = train(build_dataset([day(0, "BRAIN", 5)], SETTINGS))
    return sum(len(fired) for _, fired in replay_recording(day(1, ["rest"], 20), model))


def looking_away(_):
    counts = in_parallel(away_task, [(100 + seed,) for seed in range(8)])
    print_table(
        "Eight simulated people, 20 selections each",
        ["Choices", "Most by one"],
        {"Looking away": [sum(counts), max(counts)]},
        "d",
    )


TABLES = (p300, looking_away)
