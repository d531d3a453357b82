"""The accuracy of motor imagery: decoders and faults."""

import time

import numpy as np
from folds import COARSER, folds, in_parallel, recentered_online, with_samples
from physionet import FISTS_FEET, LEFT_RIGHT, TASKS, load_a09, load_task
from pyriemann.classification import MDM, FgMDM
from pyriemann.estimation import Covariances
from pyriemann.tangentspace import TangentSpace, tangent_space
from scipy import signal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from tables import print_table

from realtime_spd import MDRM, RJDRDL, TSLDA, FgMDRM
from realtime_spd.offline.evaluation.cross_validation import evaluate
from realtime_spd.offline.evaluation.scoring.windows import score_traces, trace_span
from realtime_spd.signal.eeg.channels import map_channels, names_of

GROUPS = ["Left/right", "Fists/feet", "All 12"]
MODES = ["recenter", "off"]


def over(tasks, function, data):
    return in_parallel(function, [(data, *task) for task in tasks])


def by_group(results):
    """Rows of the three means, from one {row name: score} for each of the twelve tasks."""
    split = len(LEFT_RIGHT)
    scores = {name: [result[name] for result in results] for name in results[0]}
    return {name: [np.mean(own[:split]), np.mean(own[split:]), np.mean(own)] for name, own in scores.items()}


def recentered_windows(dataset, run):
    """For pyRiemann: the windows that the product is scored on, in its bands, each whitened by its online mean."""
    framing, recording = dataset.framing, run.recording
    samples = map_channels(recording.source, dataset.channels, dataset.rate).apply(recording.samples[0 : run.stop])
    ends, bands = np.arange(framing.window, run.stop + 1, framing.hop), []
    for band in (dataset.settings.signal.band, *dataset.settings.signal.bank):
        filtered = signal.sosfilt(signal.butter(4, band, "band", fs=dataset.rate, output="sos"), samples, axis=0)
        bands.append(Covariances("oas").transform(np.array([filtered[end - framing.window : end].T for end in ends])))
    labels = np.full(len(ends), -1)
    for trial in run.trials:
        labels[trial.holds(recording.times[ends - 1], framing.span)] = trial.label
    return np.array([recentered_online(each)[labels >= 0] for each in bands]), labels[labels >= 0]


def peer_accuracy(dataset):
    """Tangent vectors of all bands into one logistic regression, trained on two runs and scored on the third."""
    runs = [recentered_windows(dataset, run) for run in dataset.runs]
    runs = [(np.hstack([tangent_space(each, np.eye(each.shape[-1])) for each in bands]), y) for bands, y in runs]
    right = []
    for held, (vectors, labels) in enumerate(runs):
        others = [np.concatenate(part) for part in zip(*runs[:held], *runs[held + 1 :], strict=True)]
        right.extend(LogisticRegression(max_iter=1000).fit(*others).predict(vectors) == labels)
    return np.mean(right)


def decoders_task(data, subject, runs):
    dataset = load_task(data, subject, runs, **COARSER)
    one_band = load_task(data, subject, runs, signal=COARSER["signal"] | {"bank": []})
    return {each.decoder: each.accuracy for each in evaluate(dataset, ["tslda", "mdrm"], jobs=1)} | {
        "tslda, one band": evaluate(one_band, jobs=1)[0].accuracy,
        "pyRiemann, bank, recentering, tangent space": peer_accuracy(dataset),
    }


def decoders(data):
    print_table("Decoders, 21 channels", GROUPS, by_group(over(TASKS, decoders_task, data)))


def faults_task(data, subject, runs):
    outcomes = {}
    rng = np.random.default_rng([subject, *runs])
    for model, run in folds(load_task(data, subject, runs, **COARSER)):
        clean = run.recording.samples[0 : run.stop]
        flat = clean.copy()
        flat[len(flat) // 2 :, [names_of(run.recording.source).index(name) for name in ("C3", "C4")]] = 0
        cases = {"Intact": clean, "Gains changed": clean * rng.lognormal(0, 0.2, clean.shape[1]), "C3, C4 flat": flat}
        for name, samples in cases.items():
            span = with_samples(run, samples)
            for mode in MODES:
                outcomes.setdefault(name, {}).setdefault(mode, []).append(trace_span(model, span, mode))
    return {name: [score_traces([each]).accuracy for each in modes.values()] for name, modes in outcomes.items()}


def faults(data):
    results = over(FISTS_FEET, faults_task, data)
    print_table("Fists/feet", MODES, {name: np.mean([r[name] for r in results], axis=0) for name in results[0]})


def a09(data):
    train_x, train_y, test_x, test_y = load_a09(data)
    lda = make_pipeline(TangentSpace(), LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"))
    estimators = {"MDRM": MDRM(), "FgMDRM": FgMDRM(), "TSLDA": TSLDA(), "R-JDRDL": RJDRDL()}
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


TABLES = (decoders, faults, a09)
