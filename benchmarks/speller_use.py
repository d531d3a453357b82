"""The three P300 spellers under faults of timing, and as they learn from use."""

from dataclasses import replace

import numpy as np
import timing_faults as faults
from folds import in_parallel
from spellers import speller_words
from tables import print_table

from realtime_spd.engine.registry import settings_from
from realtime_spd.offline.evaluation.cross_validation import evaluate_model
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train

SETTINGS = settings_from({"paradigm": "p300"})
FAULTS = {
    "None": lambda word: word,
    "The lag is 60 ms longer": lambda word: faults.lagged(word, 0.06),
    "The lag is 80 ms shorter": lambda word: faults.lagged(word, -0.08),
    "The lag is 140 ms longer": lambda word: faults.lagged(word, 0.14),
    "The clock drifts by 0.07%": lambda word: faults.drifting(word, 0.0007),
    "Samples are stamped in bursts of 200 ms": faults.in_bursts,
    "A marker is sent on each lit frame": faults.on_each_frame,
    "One marker in 180 is lost": lambda word: faults.losing(word, 1 / 180),
    "Markers stop in one selection and return in the next": faults.interrupted,
}


def people(data):
    return [speller_words(path) for path in sorted((data / "speller").glob("*.mat"))]


def fault_answers(words):
    pairs = [(train(build_dataset([own], SETTINGS))[0], other) for own, other in (words, words[::-1])]
    return {
        name: [answer for model, word in pairs for answer in faults.answers(model, fault(word), word)]
        for name, fault in FAULTS.items()
    }


def p300_timing(data):
    results = in_parallel(fault_answers, [(words,) for words in people(data)])
    rows = {
        name: [
            *(sum(answer.right for answer in own[name]) for own in results),
            sum(answer.wrong for own in results for answer in own[name]),
            sum(answer.wrong and answer.confidence >= 0.99 for own in results for answer in own[name]),
        ]
        for name in FAULTS
    }
    print_table("Letters right of ten", ["Person 1", "Person 2", "Person 3", "Wrong", "Wrong at 0.99"], rows, "d")


def first_letters(word, count):
    return replace(word, markers=[marker for own in faults.selections(word)[:count] for marker in own])


def learning_rows(everyone, held):
    """Both words in order, scored on the second: letters 6 to 10."""
    words, others = everyone[held], [word for at, own in enumerate(everyone) if at != held for word in own]
    pool = train(replace(build_dataset(others, SETTINGS), people=len(everyone) - 1))[0]
    copied = train(build_dataset([first_letters(words[0], 1)], SETTINGS))[0]
    rest = replace(words[0], markers=[marker for own in faults.selections(words[0])[1:] for marker in own])
    rows = {}
    for start, model, first in (("A pool of the others", pool, words[0]), ("One copied letter", copied, rest)):
        for mode in ("recenter", "self"):
            (scores,) = evaluate_model(model, [first, words[1]], {}, [mode], in_order=True)
            last = scores.by_trial[-5:]
            right, wrong = (
                np.mean([row.command == row.label for row in last]),
                np.mean([row.command not in (None, row.label) for row in last]),
            )
            rows[f"{start}, `{mode}`"] = [right, wrong, np.mean([_rounds(row.delay) for row in last])]
    return rows


def _rounds(delay):
    """These spellers flash 12 times in 0.9375 s, and a flash is decoded 0.9 s after it."""
    return 15.0 if delay is None else min(15.0, (delay - 0.9) / 0.9375)


def p300_learning(data):
    everyone = people(data)
    results = in_parallel(learning_rows, [(everyone, held) for held in range(len(everyone))])
    rows = {
        name: [*np.mean([own[name] for own in results], axis=0), *(own[name][0] for own in results)]
        for name in results[0]
    }
    print_table("Letters 6 to 10", ["Right", "Wrong", "Rounds", "Person 1", "Person 2", "Person 3"], rows, ".2f")


TABLES = (p300_timing, p300_learning)
