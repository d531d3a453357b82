"""The accuracy of motor imagery: decoders, adaptation and faults."""

import time
from dataclasses import replace

import numpy as np
from folds import folds, in_parallel, with_samples
from physionet import FISTS_FEET, LEFT_RIGHT, TASKS, load_a09, load_task
from pyriemann.classification import MDM, FgMDM
from pyriemann.estimation import Covariances
from pyriemann.tangentspace import TangentSpace
from scipy import signal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from tables import print_table

from realtime_spd import MDRM, RJDRDL, TSLDA, FgMDRM
from realtime_spd.eeg.channels import map_channels, names_of
from realtime_spd.evaluation.cross_validation import evaluate
from realtime_spd.evaluation.scoring.windows import score_traces, trace_span

GROUPS = ["Left/right", "Fists/feet", "All 12"]
MODES = ["recenter", "off", "supervised", "self"]


def over(tasks, function, data):
    return in_parallel(function, [(data, *task) for task in tasks])


def by_group(results):
    """Rows of the three means, from one {row name: score} for each of the twelve tasks."""
    split = len(LEFT_RIGHT)
    scores = {name: [result[name] for result in results] for name in results[0]}
    return {name: [np.mean(own[:split]), np.mean(own[split:]), np.mean(own)] for name, own in scores.items()}


def raw_windows(dataset, run):
    """The scored windows of a run, filtered causally, for estimators outside the pipeline."""
    framing, recording = dataset.framing, run.recording
    samples = map_channels(recording.source, dataset.channels, dataset.rate).apply(recording.samples[0 : run.stop])
    filtered = signal.sosfilt(signal.butter(4, (8, 30), "band", fs=dataset.rate, output="sos"), samples, axis=0)
    ends = np.arange(framing.window, run.stop + 1, framing.hop)
    inside = [(end, t.label) for t in run.trials for end in ends[t.holds(recording.times[ends - 1], framing.span)]]
    return np.array([filtered[end - framing.window : end].T for end, _ in inside]), np.array([y for _, y in inside])


def static_scores(dataset, estimators):
    """Train on every fourth window of two runs, as the pipeline does, and score all of the third."""
    runs = [raw_windows(dataset, run) for run in dataset.runs]
    runs = [(Covariances("oas").transform(windows), labels) for windows, labels in runs]
    right = {}
    for held, (matrices, labels) in enumerate(runs):
        others = [np.concatenate(part)[::4] for part in zip(*runs[:held], *runs[held + 1 :], strict=True)]
        for name, predict in estimators(*others).items():
            right.setdefault(name, []).extend(predict(matrices) == labels)
    return {name: np.mean(hits) for name, hits in right.items()}


def peer(matrices, labels):
    tangent = make_pipeline(TangentSpace(), LogisticRegression(max_iter=1000))
    return {
        "pyRiemann, MDM": MDM().fit(matrices, labels).predict,
        "pyRiemann, tangent space + logistic regression": tangent.fit(matrices, labels).predict,
    }


def decoders_task(data, subject, runs):
    dataset = load_task(data, subject, runs)
    results = evaluate(dataset, ["tslda", "fgmdrm", "mdrm", "rjdrdl"], jobs=1)
    default = {
        "Default: abstentions": results[0].abstention,
        "Default: calibration error": results[0].calibration_error,
    }
    one_band = evaluate(load_task(data, subject, runs, signal={"bank": []}), jobs=1)[0].accuracy
    return (
        {each.decoder: each.accuracy for each in results}
        | {"tslda, one band": one_band}
        | static_scores(dataset, peer)
        | default
    )


def decoders(data):
    results = over(TASKS, decoders_task, data)
    print_table("Decoders, 21 channels", GROUPS, by_group(results))
    print(f"Most abstentions in one task: {max(each['Default: abstentions'] for each in results):.3f}\n")


def adaptation_task(data, subject, runs):
    results = evaluate(load_task(data, subject, runs), ["tslda", "mdrm"], MODES, jobs=1)
    return {f"{each.decoder}, {each.adapt}": each.accuracy for each in results}


def adaptation(data):
    print_table("Adaptation", GROUPS, by_group(over(TASKS, adaptation_task, data)))


def projected(matrices, labels):
    trials = np.cumsum(np.r_[0, np.diff(labels) != 0])  # Consecutive cues of one class count as one.
    reduction = RJDRDL().fit(matrices[::3], labels[::3])
    reduced = reduction.transform(matrices)
    mdrm, tslda = MDRM().fit(reduced, labels), TSLDA().fit(reduced, labels, trials)
    return {
        "MDRM": MDRM().fit(matrices, labels).predict,
        "R-JDRDL projection, then MDRM": lambda others: mdrm.predict(reduction.transform(others)),
        "TSLDA": TSLDA().fit(matrices, labels, trials).predict,
        "R-JDRDL projection, then TSLDA": lambda others: tslda.predict(reduction.transform(others)),
        "R-JDRDL": reduction.predict,
    } | peer(matrices, labels)


def dense_task(data, subject, runs):
    dataset = load_task(data, subject, runs, channels="all")
    return {"Default pipeline": evaluate(dataset, jobs=1)[0].accuracy}


def projection_task(data, subject, runs):
    return static_scores(load_task(data, subject, runs, channels="all"), projected)


def projection(data):
    print_table("Classifiers alone, on all 64 channels", GROUPS, by_group(over(TASKS, projection_task, data)))


def dense(data):
    print_table("All 64 channels", GROUPS, by_group(over(TASKS, dense_task, data)))


def faults_task(data, subject, runs):
    outcomes = {}
    rng = np.random.default_rng([subject, *runs])
    for model, run in folds(load_task(data, subject, runs)):
        clean = run.recording.samples[0 : run.stop]
        flat = clean.copy()
        flat[len(flat) // 2 :, [names_of(run.recording.source).index(name) for name in ("C3", "C4")]] = 0
        cases = {"Intact": clean, "Gains changed": clean * rng.lognormal(0, 0.2, clean.shape[1]), "C3, C4 flat": flat}
        for name, samples in cases.items():
            span = with_samples(run, samples)
            for mode in MODES[:2]:
                outcomes.setdefault(name, {}).setdefault(mode, []).append(trace_span(model, span, mode))
    return {name: [score_traces([each]).accuracy for each in modes.values()] for name, modes in outcomes.items()}


def faults(data):
    results = over(FISTS_FEET, faults_task, data)
    print_table("Fists/feet", MODES[:2], {name: np.mean([r[name] for r in results], axis=0) for name in results[0]})


def shuffled_task(data, subject, runs):
    dataset = load_task(data, subject, runs)
    rng = np.random.default_rng([subject, *runs])

    def shuffle(run):
        labels = rng.permutation([trial.label for trial in run.trials]).tolist()
        return replace(run, trials=tuple(replace(t, label=y) for t, y in zip(run.trials, labels, strict=True)))

    scores = evaluate(replace(dataset, runs=[shuffle(run) for run in dataset.runs]), jobs=1)[0]
    return {"Accuracy": scores.accuracy, "Tasks called better than chance": scores.trial_accuracy > scores.chance_bound}


def shuffled(data):
    print_table("Shuffled labels", GROUPS, by_group(over(TASKS, shuffled_task, data)))


def a09(data):
    train_x, train_y, test_x, test_y = load_a09(data)
    lda = make_pipeline(TangentSpace(), LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"))
    estimators = {"MDRM": MDRM(), "FgMDRM": FgMDRM(), "TSLDA": TSLDA(), "R-JDRDL": RJDRDL()}
    estimators |= {"R-JDRDL, published rule": RJDRDL(rule="joint")}
    estimators |= {"R-JDRDL projection, then MDRM": make_pipeline(RJDRDL(), MDRM())}
    estimators |= {"pyRiemann, MDM": MDM(), "pyRiemann, FgMDM": FgMDM(), "pyRiemann, tangent space + LDA": lda}
    rows = {}
    for name, estimator in estimators.items():
        started = time.perf_counter()
        estimator.fit(train_x, train_y)
        seconds, static, supervised = time.perf_counter() - started, estimator.score(test_x, test_y), None
        if getattr(estimator, "adapts", False):
            right = 0
            for matrix, label in zip(test_x[:, None], test_y[:, None], strict=True):
                right += int(estimator.predict(matrix)[0] == label[0])
                estimator.partial_fit(matrix, label)
            supervised = right / len(test_y)
        rows[name] = [static, supervised, f"{seconds:.1f}"]
    print_table("A09, day 1 to day 2", ["Static", "Supervised", "Fit (s)"], rows)


TABLES = (decoders, adaptation, faults, shuffled, dense, projection, a09)
