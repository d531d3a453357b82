"""Comparing methods over people, from runs, folders and MOABB, on one core, two, and a cluster."""

import csv
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from unittest.mock import patch

import mne
import numpy as np
import pandas as pd
import pytest
from pyriemann.classification import MDM
from pyriemann.estimation import Covariances
from signals import cli, saved
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from realtime_spd import UserError, benchmark, evaluate, save_model, train
from realtime_spd.engine.registry import settings_from
from realtime_spd.offline.benchmark.methods import methods_of
from realtime_spd.offline.benchmark.moabb import MoabbPerson
from realtime_spd.offline.benchmark.own_code import code_of
from realtime_spd.offline.benchmark.statistics import Estimate, differences
from realtime_spd.offline.evaluation.workflow import fitted
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.pooling import pooled
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import record_trials

QUICK = {"signal": {"hop": 0.5, "bank": []}, "start_from": "nothing", "commands": {"threshold": 0.7}}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def people():
    def run(seed, day):
        return record_trials(SimulatedParticipant(seed, 5, 100, session=day), ("left", "right"), 6, day)

    return {name: [run(seed, day) for day in (8, 9, 10)] for seed, name in enumerate(["a", "=b", "<c"], 1)}


@pytest.fixture(scope="module")
def files(people, tmp_path_factory):
    root = tmp_path_factory.mktemp("people")
    return {
        name: [saved(run, root / name / f"run{day}_raw.fif") for day, run in enumerate(runs, 8)]
        for name, runs in people.items()
    }


@pytest.fixture(scope="module")
def expected(files):
    return benchmark(files, adapt=["off", "self"], cache=False, **QUICK)


def scores_of(table):
    return table.drop(columns=["cpu_seconds", "train_cpu_seconds"])


def test_a_row_equals_train_and_evaluate_by_hand(data, tmp_path):
    runs = [data / f"eegmmidb21/S006/S006R{number:02}.edf" for number in (4, 8, 12)]
    classes, settings = (
        {"left": "T1", "right": "T2", "rest": "T0"},
        {"signal": {"hop": 0.5, "bank": []}, "channels": "C3,Cz,C4"},
    )
    options = {"train_on": 1, "cache": False, "report": tmp_path / "a.html", **settings}
    (row,) = benchmark({"S006": runs}, {"ours": "mdrm"}, classes, **options).itertuples()
    assert "starter was made from S006R04" in row.warning and "starter was made" in options["report"].read_text("utf-8")
    scores = evaluate(runs[1:], model=train(runs[:1], classes, decoder="mdrm", **settings), in_order=True)
    assert (row.person, row.method, row.adapt, row.trials) == ("S006", "ours", "self", scores.trials)
    assert (row.accuracy, row.trial_accuracy) == (scores.accuracy, scores.trial_accuracy)
    for name in "hit_rate", "wrong_rate", "false_per_minute", "bits_per_minute":
        assert getattr(row, name) == scores.commands[name]
    assert row.cpu_seconds > 0 and row.rest_seconds > 10


def test_a_bad_file_or_a_lacking_mode_gives_a_row_with_the_reason(people, tmp_path):
    (bad := tmp_path / "bad_raw.fif").write_text("no EEG")
    everyone = {"a": people["a"], "bad": [bad, bad], "one run": people["a"][:1], "twice": people["a"][:1] * 2}
    table = benchmark(everyone, {"mine": LogisticRegression()}, adapt=["off", "self"], **QUICK)
    assert table.accuracy.notna().tolist() == table.error.isna().tolist() == [True] + [False] * 7
    reasons = "cannot adapt", "Cannot read", "none is left", "was trained on"
    assert all(reason in error for reason, error in zip(reasons, table.error[1::2], strict=True))
    with pytest.raises(UserError, match="Did you mean decoder"):
        benchmark(people, {"mine": {"decodr": "mdrm"}})


def test_rows_are_kept_across_an_interruption_and_a_stale_one_is_never_used(files, expected, tmp_path):
    people = {"a": [Path(shutil.copy(run, tmp_path)) for run in files["a"]], "=b": files["=b"]}
    kept = tmp_path / "cache/realtime-spd/benchmark"

    def interrupt(done, total):
        if list(kept.glob("*.json")):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        benchmark(people, adapt=["off", "self"], progress=interrupt, **QUICK)
    times = {json.loads(path.read_text())["cpu_seconds"] for path in kept.glob("*.json")}
    first = benchmark(people, adapt=["off", "self"], **QUICK)
    assert set(first.cpu_seconds[:2]) == times
    pd.testing.assert_frame_equal(scores_of(first), scores_of(expected[:4]))

    def is_reused(methods=None, **changes):
        return benchmark({"a": people["a"]}, methods, adapt="off", **QUICK | changes).cpu_seconds[0] in times

    assert is_reused() and not is_reused(train_on=1) and not is_reused(quality={"gate": 2})
    times.add(benchmark({"a": people["a"]}, [LogisticRegression()], adapt="off", **QUICK).cpu_seconds[0])
    assert is_reused([LogisticRegression()]) and not is_reused([LogisticRegression(C=2)])
    (tmp_path / "run10_events.tsv").write_text("onset\ttrial_type\n10\tleft\n20\tright\n")
    assert not is_reused()


def test_a_row_follows_the_markers_that_its_own_method_reads(files, tmp_path):
    runs = [Path(shutil.copy(run, tmp_path)) for run in files["a"][:2]]

    def accuracy(swapped):
        for run in runs:
            events, _ = mne.events_from_annotations(mne.io.read_raw(run), {"left": 1, "right": 2}, verbose="error")
            codes = 3 - events[:, 2] if swapped and run == runs[1] else events[:, 2]
            rows = (f"{at / 100}\t0\t{code}\n" for at, code in zip(events[:, 0], codes, strict=True))
            side = run.with_name(run.name.replace("_raw.fif", "_events.tsv"))
            side.write_text("onset\ttrial_type\tside\n" + "".join(rows))
        methods = {"first": {}, "second": {"markers": "side", "classes": {"left": 1, "right": 2}}}
        return benchmark({"a": runs}, methods, adapt="off", **QUICK).accuracy[1]

    assert accuracy(swapped=False) == pytest.approx(1 - accuracy(swapped=True))


@pytest.mark.parametrize("edit", ["GAIN = 3", "def helper(x): return x - GAIN"])
def test_an_estimators_hash_follows_the_helpers_and_globals_of_a_notebook(edit):
    cells = {"__name__": "notebook"}
    exec("GAIN = 2\ndef helper(x): return x * GAIN\ndef step(x): return [helper(each) for each in x]", cells)
    estimator = make_pipeline(FunctionTransformer(partial(cells["step"])), MDM())
    before = list(code_of(estimator, {}))
    assert list(code_of(estimator, {})) == before
    exec(edit, cells)
    assert list(code_of(estimator, {})) != before


@pytest.mark.parametrize(
    "body",
    [
        "import lab_tools.gains; return [lab_tools.gains.scaled(each) for each in x]",
        "from lab_tools import gains as own; return own.scaled(x)",
        "from lab_tools.gains import GAIN; return GAIN * x",
    ],
)
def test_an_estimators_hash_follows_a_module_that_it_imports_only_when_it_runs(body, tmp_path, monkeypatch):
    (tmp_path / "lab_tools").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    exec(f"def step(x): {body}", cells := {"__name__": "notebook"})

    def hashed(gain):
        (tmp_path / "lab_tools/gains.py").write_text(f"GAIN = {gain}\ndef scaled(x): return GAIN * x")
        with patch.dict(sys.modules):  # As in a new process.
            return list(code_of(FunctionTransformer(cells["step"]), {}))

    assert hashed(2) == hashed(2) != hashed(30)


@pytest.mark.parametrize("failure", ["OSError", "SystemExit"])
def test_a_module_that_cannot_be_imported_does_not_stop_the_hash(failure, tmp_path, monkeypatch):
    (tmp_path / "lab_gpu.py").write_text(f"raise {failure}")
    monkeypatch.syspath_prepend(tmp_path)
    exec("def step(x):\n if x is None: import lab_gpu", cells := {"__name__": "notebook"})
    assert list(code_of(FunctionTransformer(cells["step"]), {}))


def test_a_method_is_what_its_name_says_beside_a_shared_classifier():
    shared = {"classifier": MDM()}
    assert [each.name for each in methods_of(None, shared)] == ["MDM"]
    named, other = methods_of({"ours": "tslda", "mine": {"train_on": 1}}, shared)
    assert (named.changes["decoder"], named.classifier, other.classifier) == ("tslda", None, shared["classifier"])


def test_each_person_is_left_out_of_their_pool_or_has_a_start_of_their_own(people, tmp_path):
    settings = settings_from({key: QUICK[key] for key in ("signal", "commands")})
    dataset, _ = pooled({name: people[name] for name in ("=b", "<c")}, settings)
    save_model(fitted(dataset)[0], pool := tmp_path / "pool.npz")
    methods = {
        "left out": {"train_on": "others"},
        "by hand": {"train_on": 0, "start_from": {"a": pool, "=b": pool, "<c": pool}},
    }
    table = benchmark(people, methods, adapt="recenter", warm_up=2, **QUICK)
    assert table.accuracy[0] == table.accuracy[1] and table.trials[0] == 6
    assert table.error[::2].isna().all() and all("was trained on" in each for each in table.error[3::2])


def test_a_pool_of_one_other_person_does_not_begin_from_the_starter(people):
    two = {name: people[name][:2] for name in ("a", "=b")}
    methods = {"pool": {"train_on": "others"}, "by hand": {"train_on": 0, "start_from": train(two["=b"], **QUICK)}}
    table = benchmark(two, methods, adapt="recenter", cache=False, **QUICK)
    assert table.accuracy[0] == table.accuracy[1]


def test_hidden_cues_teach_nothing(people):
    methods = {"shown": {}, "hidden": {"hide_cues": True}}
    table = benchmark({"a": people["a"]}, methods, adapt=["recenter", "supervised"], train_on=1, **QUICK)
    assert table.accuracy[0] == table.accuracy[2] == table.accuracy[3] != table.accuracy[1]


def quick_file(folder):
    (path := folder / "quick.toml").write_text("signal = {hop = 0.5, bank = []}\ncommands.threshold = 0.7")
    return path


def test_the_command_gives_the_same_table_on_two_cores_as_csv_and_as_a_page(files, expected, tmp_path):
    outputs = "--csv", tmp_path / "t.csv", "--report", tmp_path / "t.html", "--config", quick_file(tmp_path)
    folders = [runs[0].parent for runs in files.values()]
    said = cli("benchmark", *folders, "--adapt", "off,self", "--start-from", "nothing", "--jobs", 2, *outputs)
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    assert [row["person"] for row in rows[::2]] == ["a", "'=b", "<c"]
    assert [float(row["accuracy"]) for row in rows] == pytest.approx(expected.accuracy.tolist(), abs=1e-6)
    assert "tslda, self against tslda, off: accuracy" in said
    page = (tmp_path / "t.html").read_text("utf-8")
    assert Estimate.of(expected.accuracy[::2], "accuracy").in_words() in page and page.count("<img") >= 6


def test_differences_are_paired_by_person():
    first = np.array([0.5, 0.9, 0.6, 0.8, 0.7, 0.55])
    gains = np.array([0.01, 0.02, 0.03, 0.04, 0.05, 0.03])
    table = pd.DataFrame(
        {"person": [*"abcdef", *"fedcba"], "method": ["x"] * 6 + ["y"] * 6, "adapt": "off", "error": None}
    )
    (found,) = differences(table.assign(accuracy=np.r_[first, (first + gains)[::-1]]), "accuracy")
    assert found.estimate == pytest.approx((0.03, 0.01516, 0.04484, 6), abs=1e-5) and found.p == 2 / 64
    assert Estimate.of([0.1, 0.9], "hit_rate") == (0.5, 0, 1, 2)


def test_a_cluster_gives_the_same_table_though_a_worker_is_killed(files, expected, tmp_path):
    from distributed import LocalCluster

    unseen = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=unseen) as cluster:
        options = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard", "--no-nanny"]
        options += ["--nthreads", "1", "--local-directory", tmp_path]
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, *options]
        workers = [subprocess.Popen([*command, "--name", name], stderr=subprocess.DEVNULL) for name in ("a", "b")]
        try:
            cluster.wait_for_workers(2, timeout=60)
            (doomed,) = (each for each in cluster.scheduler.workers.values() if each.name == "a")
            with ThreadPoolExecutor() as thread:
                running = thread.submit(
                    benchmark, files, adapt=["off", "self"], scheduler=cluster.scheduler_address, cache=False, **QUICK
                )
                while not doomed.processing:
                    assert not running.done(), running.result()
                    time.sleep(0.01)
                workers[0].kill()
                pd.testing.assert_frame_equal(scores_of(running.result(120)), scores_of(expected))
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


@pytest.fixture
def moabb(tmp_path, monkeypatch):
    """With a cache of its own, and no way to download."""

    def refuse(*_, **__):
        raise AssertionError("MOABB tried to download")

    for name in "MNE_DATA", "MNE_DATASETS_EEGBCI_PATH", "MNE_DATASETS_SSVEPEXO_PATH", "_MNE_FAKE_HOME_DIR":
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("MOABB_DOWNLOAD_PROVIDER", "upstream")
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    import moabb.datasets

    return moabb.datasets


def into_cache(moabb, file, url, sign):
    root = Path(os.environ["MNE_DATA"], f"MNE-{sign}-data")
    (path := moabb.download._sanitize_path(moabb.download._normalize_destination(url, root))).parent.mkdir(
        parents=True, exist_ok=True
    )
    shutil.copy(file, path)


def test_moabb_s_sessions_interval_and_names_are_followed(moabb):
    dataset = moabb.fake.FakeDataset(("left_hand", "right_hand"), 2, 2, 1, seed=0, duration=65, n_events=6)
    dataset.interval = [2, 6]
    for classes in None, dataset.event_id:
        runs = MoabbPerson(1, dataset).read({"classes": classes})
        found = build_dataset(runs.recordings, runs.settings)
        first, event = found.runs[0].trials[0], 2 + 1 / 128
        assert (first.onset, first.start, first.stop) == pytest.approx((event + 2, event + 2.5, event + 6))
        assert (found.classes, runs.calibration, len(found.runs[0].trials)) == (["left", "right"], 2, 6)


@pytest.mark.parametrize(
    ("paradigm", "events", "count"),
    [("imagery", ("a", "b", "c"), 18), ("ssvep", ("13", "17"), 18), ("p300", ("Target", "NonTarget"), 60)],
)
def test_moabb_s_noise_is_scored_at_chance(moabb, paradigm, events, count):
    dataset = moabb.fake.FakeDataset(events, 2, 1, 1, paradigm=paradigm, seed=0, duration=40, n_events=count)
    (row,) = benchmark(dataset, signal={"hop": 0.1}, commands={"threshold": 0.9}, cache=False).itertuples()
    assert row.trials == count and (row.auc if paradigm == "p300" else row.accuracy) < 0.7


def test_moabb_s_physionet_is_scored_as_its_files_are(moabb, data):
    for run in 4, 8, 12, 6, 10, 14:
        name = f"S001/S001R{run:02}.edf"
        into_cache(moabb, data / "eegmmidb" / name, moabb.physionet_mi.BASE_URL + name, "eegbci")
    settings = QUICK | {"channels": "C3,Cz,C4", "training": {"end": 3}}
    loaded = (dataset := moabb.PhysionetMI()).get_data([1])
    dataset.get_data = lambda subjects: loaded  # MOABB is slow to load them.
    ours = benchmark(dataset, classes={"a": "hands", "b": "feet"}, subjects=[1], cache=False, **settings)
    files = {1: [data / f"eegmmidb/S001/S001R{run:02}.edf" for run in (6, 10, 14)]}
    theirs = benchmark(files, classes={"a": "T1", "b": "T2"}, cache=False, **settings)
    assert ours.trials[0] == 15 and ours.accuracy[0] == theirs.accuracy[0] > 0.6
    runs = MoabbPerson(1, dataset).read({})
    assert (list(runs.settings.classes), len(runs.recordings)) == (["left", "right", "rest"], 3)


def test_moabb_s_kalunga_gives_its_frequencies(moabb, data, tmp_path):
    for number, file in enumerate(sorted((data / "ssvep/subject03").glob("*_raw.fif")), 1):
        raw = mne.io.read_raw(file, preload=True, verbose="error").pick("eeg")
        info = mne.create_info(["STI 014"], raw.info["sfreq"], "stim")
        stim = mne.io.RawArray(np.zeros((1, raw.n_times)), info, raw.first_samp, verbose="error")
        raw.add_channels([stim], force_update_info=True).add_events(mne.read_events(str(file).replace("_raw", "-eve")))
        raw.save(path := tmp_path / f"subject03_run{number}_raw.fif", verbose="error")
        into_cache(moabb, path, moabb.ssvep_exo.SSVEPEXO_URL + path.name, "ssvepexo")
    (tmp_path / "coarse.toml").write_text("signal.hop = 0.5")
    flags = "--subjects", 3, "--train-on", 0, "--warm-up", 1, "--config", tmp_path / "coarse.toml", "--json"
    (row,) = json.loads(cli("benchmark", "--moabb", "kalunga2016", "--no-cache", *flags))
    assert (row["person"], row["trials"]) == (3, 32) and row["accuracy"] > 0.8


def test_moabb_s_codes_come_from_its_trigger_channels(moabb, data):
    stored = np.load(data / "cvep/sub-01.npz")
    eeg, items, codes = stored["X"][:16, :, :1008], stored["y"][:16], np.tile(stored["V"][:, ::4], 2).T.astype(int)

    def run(trials):
        info = mne.create_info(["Fpz", "T7", "O1", "POz", "Oz", "Iz", "O2", "T8"], 240, "eeg")
        raw = mne.io.RawArray(np.hstack([eeg[0], *eeg[trials], eeg[0]]), info, verbose="error")
        onsets = 1008 * (1 + np.arange(len(items[trials])))
        raw = moabb.utils.add_stim_channel_trial(raw, onsets, items[trials])
        return moabb.utils.add_stim_channel_epoch(raw, onsets, items[trials], codes[:-2], 60)

    dataset = moabb.Thielen2021()
    dataset._get_single_subject_data = lambda subject: {"0": {"0": run(slice(1, 8)), "1": run(slice(8, 16))}}
    (row,) = benchmark(dataset, subjects=[1], cache=False).itertuples()
    assert (row.trials, row.wrong_rate) == (8, 0) and row.hit_rate > 0.8


def test_an_estimator_of_windows_is_compared_on_the_same_trials(people):
    methods = {"ours": "mdrm", "mine": make_pipeline(Covariances("oas"), MDM())}
    table = benchmark({"a": people["a"]}, methods, adapt="recenter", **QUICK)
    assert table.trials.tolist() == [6, 6] and table.accuracy[1] == pytest.approx(table.accuracy[0], abs=0.15)
    both = evaluate(people["a"][:2], decoder="mdrm", classifier=methods["mine"], **QUICK).results
    assert [each["decoder"] for each in both] == ["mdrm", "custom"]
    assert both[0]["accuracy"] == evaluate(people["a"][:2], decoder="mdrm", adapt=both[0]["adapt"], **QUICK).accuracy
