"""Prints the tables of docs/accuracy.md: python benchmarks/accuracy.py DATA [TABLE...]

That page says what DATA holds.
"""

import argparse
from dataclasses import replace
from itertools import chain, groupby, product
from pathlib import Path

import numpy as np
import pandas as pd
import timing_faults as faults
from accuracy_peers import filter_bank_cca, pyntbci_scores
from code_runs import CALIBRATION, CALIBRATION_SECONDS, PERIOD, TEST, TEST_SECONDS, code_run, with_eeg_moved
from public_runs import a09_days, graz_day, menu_run
from pyriemann.classification import MDM, FgMDM
from pyriemann.estimation import XdawnCovariances
from pyriemann.tangentspace import TangentSpace
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from spellers import ODDBALL, oddball_runs, speller_words
from starter import person_in, starter_of
from tables import print_table
from threadpoolctl import threadpool_limits

from realtime_spd import MDRM, RJDRDL, TSLDA, Adaptive, FgMDRM, benchmark, train
from realtime_spd.engine.pipeline import LivePipeline
from realtime_spd.engine.registry import settings_from
from realtime_spd.interface.settings import override
from realtime_spd.io.files.starter import load_starter, without_calibration
from realtime_spd.offline.benchmark.statistics import Estimate, differences
from realtime_spd.offline.evaluation.scoring.metrics import command_scores, wolpaw_bits
from realtime_spd.offline.evaluation.streaming import stream
from realtime_spd.offline.replay import stream_recording
from realtime_spd.offline.training.dataset import Span, build_dataset
from realtime_spd.offline.training.reading import read_all

COARSE = {"hop": 0.25}  # Four decisions a second, on the usual windows.
ACCURACY_ONLY = {"commands": {"threshold": 0.7}}  # Training then needs no cross-validation.
MODES = ["off", "recenter", "self", "supervised"]
LEDS = {"targets": {"a": 13, "b": 21, "c": 17}, "classes": {"a": 2, "b": 3, "c": 4, "rest": 1}, "signal": COARSE}
COMMANDS = ["hit_rate", "wrong_rate", "false_per_minute", "delay"]
EXTRA = {}  # The keywords of `benchmark` that come from the command line.


def run(people, methods, **keywords):
    return benchmark(dict(list(people.items())[: EXTRA["people"]]), methods, jobs=EXTRA["jobs"], **keywords)


def show(title, table, columns, compared=None):
    """Each mean with its interval over people. A person's rows of one method and mode are averaged first."""
    table = pd.DataFrame(table)[["method", "adapt", "person", *columns]]
    table = table.groupby(["method", "adapt", "person"], sort=False).mean().dropna(how="all").reset_index()
    rows = {
        f"{method}, `{adapt}`": [str(len(own)), *(Estimate.of(own[name], name).in_words() for name in columns)]
        for (method, adapt), own in table.groupby(["method", "adapt"], sort=False)
    }
    print_table(title, ["People", *columns], rows)
    for each in differences(table.assign(error=None), compared) if compared else ():
        print(f"{compared}: {each.later} less {each.first} is {each.estimate.in_words('+')}, p = {each.p:.2g}")
    print(flush=True)


def with_gaze_bits(table):
    """Wolpaw's bits a minute among 20 items, with a second added to each selection for moving the eyes."""
    answered = table.hit_rate + table.wrong_rate
    bits = (table.hit_rate / answered).fillna(0).map(lambda share: wolpaw_bits(20, share)) * answered
    return table.assign(bits=60 * bits / (table.seconds + 1))


def cvep(data):
    paths = sorted(data.glob("cvep/*.npz"))
    people = {p.stem: [code_run(p, CALIBRATION, CALIBRATION_SECONDS), code_run(p, TEST, TEST_SECONDS)] for p in paths}
    table = with_gaze_bits(run(people, {"Ours": {}}, paradigm="cvep", adapt=["off", "self"]))
    show("c-VEP", table, ["hit_rate", "wrong_rate", "seconds", "bits"], "hit_rate")


def cvep_use(data):
    """Few items, no turns, and looking away. It is slow, and so runs only when it is named."""
    rows = {}
    for path in sorted(data.glob("cvep/*.npz"))[: EXTRA["people"]]:
        model = train(code_run(path, CALIBRATION, CALIBRATION_SECONDS), paradigm="cvep")
        few = [faults.answers(model, code_run(path, TEST, TEST_SECONDS, items)) for items in (4, 2)]
        pipeline = LivePipeline(model)
        before = faults.answers(model, code_run(path, slice(20, 45), TEST_SECONDS), pipeline=pipeline)
        away = []
        for trials in slice(100), slice(100):
            pipeline.restart()
            away += faults.answers(model, code_run(path, trials, TEST_SECONDS, 19, away=True), pipeline=pipeline)
        pipeline.restart()
        after = faults.answers(model, code_run(path, slice(80, 100), TEST_SECONDS), pipeline=pipeline)
        rows[path.stem] = [
            *(score for own in few for score in np.mean([answer[:3] for answer in own], axis=0)),
            *without_turns(model, path),
            sum(answer.wrong for answer in away),
            *(np.mean([answer.right for answer in own]) for own in (before, after)),
        ]
    columns = [f"{items} items: {name}" for items in (4, 2) for name in ("right", "wrong", "seconds")]
    columns += ["No turns: looks that fire", "wrong", "looking away", "False in 200", "Right before", "Right after"]
    print_table("c-VEP in use", columns, rows, ".2f")


def cvep_night(data):
    """Eight hours with no look at any item. It is slow, and so runs only when it is named."""
    rows = {}
    for path in sorted(data.glob("cvep/*.npz"))[: EXTRA["people"]]:
        model = train(code_run(path, CALIBRATION, CALIBRATION_SECONDS), paradigm="cvep", signal=COARSE)
        pipeline, rng = LivePipeline(model), np.random.default_rng(0)
        away = code_run(path, slice(100), TEST_SECONDS, 19, away=True)
        evening, morning = (code_run(path, trials, TEST_SECONDS) for trials in (slice(20, 45), slice(80, 100)))
        # The EEG is moved by whole periods of the codes, and then further than any lag, so that it follows no item.
        shifts = (int(rng.integers(60, PERIOD - 60)) + PERIOD * int(rng.integers(300)) for _ in range(46))
        runs = chain([evening], (with_eeg_moved(away, shift) for shift in shifts), [morning])
        before, *night, after = (
            faults.answers(model, faults.later(run, 1000 * at), pipeline=pipeline) for at, run in enumerate(runs)
        )
        false = sum(answer.right or answer.wrong for own in night for answer in own)
        rows[path.stem] = [str(false), *(np.mean([answer.right for answer in own]) for own in (before, after))]
    print_table("c-VEP over a night", ["False commands", "Right before", "Right after"], rows, ".2f")


def without_turns(model, path):
    """With four items: the share of looks that fire, the wrong commands, and the commands while looking away."""
    fired = []
    for away in False, True:
        looks = code_run(path, TEST, TEST_SECONDS, 4, away)
        free = replace(looks, markers=[marker for marker in looks.markers if not faults.begins(marker)])
        fired.append([step.command for step in stream_recording(LivePipeline(model), free) if step.command])
    cues = list(filter(faults.begins, looks.markers))
    answered = [  # A command counts for a look until half a second after it.
        {cue for cue in cues if cue.text == f"attend:{each.label}" and 0 < each.time - cue.time < TEST_SECONDS + 0.5}
        for each in fired[0]
    ]
    return len(set().union(*answered)) / len(cues), answered.count(set()), len(fired[1])


def cvep_peer(data):
    paths = sorted(data.glob("cvep/*.npz"))[: EXTRA["people"]]
    set_ups = list(product([(2, 45), (6, 30)], ["duration", "refe"], [1.0, 10.0]))
    rows = [
        {"method": str(own), "adapt": "-", "person": p.stem} | pyntbci_scores(p, *own) for own in set_ups for p in paths
    ]
    show("pyntbci", with_gaze_bits(pd.DataFrame(rows)), ["hit_rate", "wrong_rate", "seconds", "bits"])


def ssvep(data):
    people = {folder.name: folder for folder in sorted(data.glob("ssvep/*"))}
    untrained = run(people, {"No calibration": {}}, adapt=["off", "self"], train_on=0, warm_up=1, **LEDS)
    table = pd.concat([untrained, run(people, {"Calibrated": {}}, **LEDS)])
    show("SSVEP, on the second recording", table, ["accuracy", *COMMANDS], "hit_rate")


def ssvep_peer(data):
    settings, rows = settings_from(LEDS), []
    for folder in sorted(data.glob("ssvep/*"))[: EXTRA["people"]]:
        dataset = build_dataset(read_all(sorted(folder.glob("*_raw.fif")), settings), settings)
        looks = [
            d for t in stream(without_calibration(settings), dataset.runs) for d in t.decisions if d.truth in (0, 1, 2)
        ]
        ours = sum(bool(d.probabilities) and d.probabilities[d.truth] == max(d.probabilities[:3]) for d in looks)
        for method, accuracy in ("Filter-bank CCA", filter_bank_cca(dataset)), ("Ours", ours / len(looks)):
            rows.append({"method": method, "adapt": "-", "person": folder.name, "accuracy": accuracy})
    show("Among three targets, with no calibration", rows, ["accuracy"], "accuracy")


def quiet(data):
    rows = []
    for hertz, path in product([(13, 17, 21), (10, 12, 15)], sorted(data.glob("rest/*.edf"))[: EXTRA["people"]]):
        settings = settings_from({"targets": dict(zip("abc", hertz, strict=True)), "signal": COARSE})
        (rest,) = read_all([path], settings)
        tables = stream(without_calibration(settings), [Span(rest, 0, len(rest.times), ())])
        rows.append(
            {
                "method": f"{hertz} Hz",
                "adapt": "-",
                "person": path.stem,
                "false": command_scores(tables).false_per_minute,
            }
        )
    show("SSVEP with nothing flickering, commands a minute", rows, ["false"])


def muse(data):
    task = {"targets": {"a": 30, "b": 20}, "classes": {"a": 1, "b": 2}, "training": {"start": 0.5, "end": 3}}
    caps = {"Headband alone": None, "With the extra electrode": "TP9,AF7,AF8,TP10,POz"}
    methods = {f"{cap}, {runs} runs": {"names": caps[cap], "train_on": runs} for cap in caps for runs in (0, 1)}
    table = run({"one": data / "csv"}, methods, channels="all", signal={"hop": 0.1}, **task)
    show("SSVEP on a Muse", table, ["accuracy", "hit_rate", "wrong_rate"])
    show(
        "An oddball on a Muse",
        run({"one": oddball_runs(data)}, p300_methods(), paradigm="p300", classes=ODDBALL),
        ["auc"],
    )


def p300_methods():
    xdawn = make_pipeline(XdawnCovariances(4, estimator="oas"), TangentSpace(), LogisticRegression(max_iter=1000))
    return {"Ours": {}, "pyRiemann": xdawn}


def p300(data):
    people = {path.stem: speller_words(path) for path in sorted(data.glob("speller/*.mat"))}
    methods = p300_methods() | {"Frozen": {"adaptation": {"mode": "off"}}}
    tables = [run({name: own[::way] for name, own in people.items()}, methods, paradigm="p300") for way in (1, -1)]
    pooled = run(
        people, {"A pool of the others": {}}, paradigm="p300", adapt=["off", "self"], train_on="others", warm_up=1
    )
    show("P300 speller", pd.concat([*tables, pooled]), ["auc", "hit_rate", "wrong_rate", "rounds"])
    files = groupby(sorted(data.glob("seven/*.mat")), lambda path: path.name[0])
    menus = run({name: list(map(menu_run, own)) for name, own in files}, {"Ours": {}}, paradigm="p300", train_on=1)
    show("P300 menu", menus, ["auc", "hit_rate", "wrong_rate", "rounds", "false_per_minute", "rest_seconds"])


def p300_timing(data):
    troubles = {
        "No fault": lambda word: word,
        "The lag is 60 ms longer": lambda word: faults.lagged(word, 0.06),
        "The lag is 140 ms longer": lambda word: faults.lagged(word, 0.14),
        "The clock drifts by 0.07%": lambda word: faults.drifting(word, 0.0007),
        "Samples are stamped in bursts of 200 ms": faults.in_bursts,
    }
    people = {path.stem: speller_words(path) for path in sorted(data.glob("speller/*.mat"))}
    tables = [
        run({name: [first, trouble(second)] for name, (first, second) in people.items()}, {title: {}}, paradigm="p300")
        for title, trouble in troubles.items()
    ]
    show("P300 under faults of timing", pd.concat(tables), ["hit_rate", "wrong_rate"])


def imagery(data):
    folders = sorted(data.glob("eegmmidb*/S*"), key=lambda folder: folder.name)
    people = {each.name: [each / f"{each.name}R{number:02}.edf" for number in (4, 8, 12)] for each in folders}
    patterns = {each.name: person_in(each) for each in folders[: EXTRA["people"] and EXTRA["people"] + 2]}
    starts, curve = {}, load_starter().info.curve
    for name in patterns:  # The shipped starter holds these same people, so each gets one that is made of the others.
        starter = starter_of([own for other, own in patterns.items() if other != name])
        starts[name] = starter.with_info(curve=curve, settings=override(starter.settings, {"signal": COARSE}))
    classes, alone = {"left": "T1", "right": "T2"}, {"start_from": "nothing", **ACCURACY_ONLY}
    peer = make_pipeline(TangentSpace(), LogisticRegression(max_iter=1000))
    methods = {
        "30 trials after the starter": {},
        "30 trials alone": alone,
        "30 trials, pyRiemann": {"classifier": peer, **alone},
        "15 trials after the starter": {"train_on": 1, "warm_up": 1, **ACCURACY_ONLY},
        "15 trials alone": {"train_on": 1, "warm_up": 1, **alone},
        "The starter alone": {"train_on": 0, "warm_up": 2},
        "30 trials with a rest class": {"classes": classes | {"rest": "T0"}},
    }
    table = run(people, methods, classes=classes, start_from=starts, train_on=2, signal=COARSE)
    show("Left against right", table[~table.method.str.contains("rest")], ["accuracy"], "accuracy")
    show("Commands", table[table.method.str.contains("30 trials after|starter alone|rest")], [*COMMANDS, "early_rate"])


def days(data):
    files = groupby(sorted(data.glob("bciiv2b/*.npz")), lambda path: path.name[:3])
    people = {name: [graz_day(path, 120 if day else 40) for day, path in enumerate(own)] for name, own in files}
    scheme = {"train_on": 1, "warm_up": 2, "signal": {"hop": 0.5}, **ACCURACY_ONLY}
    cued = run(people, {"With cues": {}}, adapt=MODES, **scheme)
    others = run(people, {"No markers": {"hide_cues": True}}, **scheme)
    show("Days 4 and 5", pd.concat([cued, others]), ["trial_accuracy"], "trial_accuracy")


def a09(data):
    (matrices, labels), second = a09_days(data)
    cases = [{"mode": mode, "anchor": 0.5} for mode in MODES] + [{"mode": "self", "anchor": 0}]  # Live, it is 0.5.
    rows = {
        f"`{kind.__name__}`, {count} trials": [
            Adaptive(kind(), **case).fit(matrices[:count], labels[:count]).score(*second) for case in cases
        ]
        for kind, count in product((TSLDA, MDRM), (40, 288))
    }
    print_table("`Adaptive` on A09, day 1 to day 2", [*MODES, "self, no anchor"], rows)
    lda = make_pipeline(TangentSpace(), LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"))
    estimators = [TSLDA(), FgMDRM(), MDRM(), RJDRDL(), lda, FgMDM(), MDM()]
    scores = {type(each).__name__: [each.fit(matrices, labels).score(*second)] for each in estimators}
    print_table("The estimators on A09", ["Accuracy"], scores)


TABLES = {
    each.__name__: each
    for each in (cvep, cvep_peer, ssvep, ssvep_peer, quiet, muse, p300, p300_timing, imagery, days, a09)
}
SLOW_TABLES = {"cvep_use": cvep_use, "cvep_night": cvep_night}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="*", help=f"default: {', '.join(TABLES)}. Also {', '.join(SLOW_TABLES)}")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--people", type=int, help="only the first few, for a quick look")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(TABLES | SLOW_TABLES):
        parser.error(f"there is no table {', '.join(unknown)}")
    EXTRA.update(jobs=arguments.jobs, people=arguments.people)
    threadpool_limits(1)
    for table in arguments.tables or TABLES:
        (TABLES | SLOW_TABLES)[table](arguments.data)
