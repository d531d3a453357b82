"""The table of a paradigm in which a state is held. It follows from the times of decisions and commands alone."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ....engine.model import ModelInfo
from ....engine.registry import paradigm_of
from ....geometry import Array
from ....interface.settings import is_rest
from ....paradigms.sustained.paradigm import Sustained
from ....signal.eeg.trials import Trial
from ....signal.observation import Observation
from .table import Cue, Decided, Fired, Table

FASTEST_ANSWER_SECONDS = 0.5  # Nobody sees a cue, changes their EEG and has it decoded in less.


def sustained(info: ModelInfo) -> Sustained | None:
    return paradigm if isinstance(paradigm := paradigm_of(info.settings), Sustained) else None


def held_table(
    info: ModelInfo,
    trials: Sequence[Trial],
    decisions: Sequence[Decided],
    commands: Iterable[tuple[float, str]],
    dropped: Sequence[Trial] = (),
) -> Table:
    """Each command is its time and its label. The `dropped` trials are neither scored nor taken for rest."""
    framing, classes = info.setup().framing, list(info.class_markers)
    trial_of = paradigm_of(info.settings).trial_finder(trials, framing)
    cued = sorted([*trials, *dropped], key=lambda trial: trial.onset)
    resting = _resting(info, cued, np.array([each.time for each in decisions])).tolist()
    placed = []
    for decision, rests in zip(decisions, resting, strict=True):
        index = trial_of(Observation(decision.time, decision.sample, None, {}))
        cue, truth = (index, trials[index].label) if index >= 0 else (None, None)
        placed.append(decision._replace(cue=cue, truth=truth, resting=rests))
    cues = [Cue(classes[trial.label], trial.onset, trial.end) for trial in trials]
    table = Table(info, cues, placed, [], sum(resting) * framing.hop_seconds, len(placed) * framing.hop_seconds)
    return replace(table, commands=placed_commands(table, commands))


def placed_commands(table: Table, commands: Iterable[tuple[float, str]]) -> list[Fired]:
    """Which trial each command answers, and whether it came too early for that, or at rest."""
    paradigm, cues, placed = sustained(table.info), table.cues, []
    assert paradigm is not None
    fastest = max(FASTEST_ANSWER_SECONDS, paradigm.reaction)
    for time, label in commands:
        decision = table.decisions[bisect_right(table.decisions, time, key=lambda each: each.time) - 1]
        answered, begun = (bisect_right(cues, at, key=lambda cue: cue.onset) - 1 for at in (time - fastest, time))
        if answered >= 0 and time < cues[answered].end + paradigm.reaction and not is_rest(cues[answered].label):
            placed.append(Fired(time, label, answered))
        else:
            early = begun > answered
            placed.append(Fired(time, label, begun if early else None, early, decision.resting))
    return placed


def _resting(info: ModelInfo, trials: Sequence[Trial], times: Array) -> Array:
    """At which of these times no cue can account for a command."""
    paradigm, classes, window = sustained(info), list(info.class_markers), info.setup().framing.window_seconds
    assert paradigm is not None
    cued_rest, free = np.zeros(len(times), dtype=bool), np.ones(len(times), dtype=bool)
    for before, trial in zip([None, *trials], trials, strict=False):
        if is_rest(classes[trial.label]):
            follows_rest = before and before.end >= trial.onset and before.label == trial.label
            cued_rest |= (times >= trial.onset + (0 if follows_rest else window)) & (times < trial.end)
        else:
            # A window still holds the task for its own length after the cue's end.
            free &= (times < trial.onset + FASTEST_ANSWER_SECONDS) | (times >= trial.end + window)
    return free if paradigm.rests_between_cues or not trials else free & cued_rest
