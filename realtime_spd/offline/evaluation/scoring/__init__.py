"""The one scorer. Streamed recordings and live sessions both become a `Table`, and all scores follow from that."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from ....engine.registry import paradigm_of
from ....paradigms.selection.paradigm import Selecting
from ....paradigms.sustained.paradigm import Sustained
from .metrics import area_under_curve, summarise
from .scores import Scores
from .selections import guesses, selection_scores
from .table import Table
from .thresholds import within_budget
from .verdicts import control_verdict, event_verdict

_TIMELINE_SECONDS = 0.25


def score(folds: Sequence[Sequence[Table]]) -> Scores:
    """The tables come in a list for each fold. A model that is scored as it is has one fold."""
    info = folds[0][0].info
    paradigm = paradigm_of(info.settings)
    if isinstance(paradigm, Sustained):
        return _held_scores(folds, paradigm)
    tables = [table for fold in folds for table in fold]
    scores, guessed, unsteady_lag = summarise(tables), 0.0, 0.0
    if len(scores.classes) == 2 and any(each.truth is not None for table in tables for each in table.decisions):
        scores.auc, scores.chance_bound = area_under_curve(tables)
    if isinstance(paradigm, Selecting) and any(cue.items for table in tables for cue in table.cues):
        scores.selections = selection_scores(tables, scores.commands)
        guessed, steps = guesses(tables)
        unsteady_lag = steps * paradigm.lag_step(info.setup())
    events = "flashes" if isinstance(paradigm, Selecting) else "events"
    return replace(scores, verdict=event_verdict(scores, events, guessed, unsteady_lag))


def _held_scores(folds: Sequence[Sequence[Table]], paradigm: Sustained) -> Scores:
    tables, threshold, curve = within_budget(folds, paradigm.least_threshold)
    scores = replace(summarise(tables), threshold=threshold, curve=curve, timeline=_timeline(tables))
    scores.verdict = control_verdict(scores)
    spectra = [each for table in tables for each in table.spectra]
    by_class = {name: [spectrum for own, spectrum in spectra if own == name] for name in scores.classes}
    if doubt := paradigm.stimulus_doubt(tables[0].info.settings, by_class):
        scores.verdict.text += f" {doubt}"
    return scores


def _timeline(tables: Sequence[Table]) -> list[tuple[float, float]]:
    """The accuracy of the windows that end at each time after a cue."""
    right: dict[int, list[bool]] = {}
    for table in tables:
        times = [each.time for each in table.decisions]
        for cue in (each.cue for each in table.outcomes):
            start, stop = np.searchsorted(
                times, (cue.onset, min(cue.end, cue.onset + table.info.settings.training.end))
            )
            for each in table.decisions[start:stop]:
                step = int((each.time - cue.onset) / _TIMELINE_SECONDS)
                right.setdefault(step, []).append(each.predicted == table.classes.index(cue.label))
    return [((step + 0.5) * _TIMELINE_SECONDS, float(np.mean(own))) for step, own in sorted(right.items())]
