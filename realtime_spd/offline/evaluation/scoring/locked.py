"""The table of a paradigm whose observations are locked to events: single ones, or the stimuli of a selection."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ....engine.adaptation.part import Step
from ....engine.model import ModelInfo
from ....engine.registry import paradigm_of
from ....interface.settings import is_rest
from ....paradigms.selection.extractor import Showing, Stopped
from ....paradigms.selection.log import Selection
from ....paradigms.selection.paradigm import Selecting
from ....paradigms.selection.policy import Standing
from ....signal.eeg.trials import Trial
from .table import Cue, Decided, Fired, Table


@dataclass
class _Turn:
    """A selection so far. `standing` stays as it was at the first command."""

    index: int
    first: float
    last: float = 0.0
    standing: Standing | None = None
    commands: list[tuple[float, str]] = field(default_factory=list)


def locked_table(info: ModelInfo, trials: Sequence[Trial], steps: Iterable[Step]) -> Table:
    """Selections are the trials where there are any. Otherwise each event is one."""
    paradigm = paradigm_of(info.settings)
    if isinstance(paradigm, Selecting) and (not trials or any(trial.group is not None for trial in trials)):
        return _of_selections(info, trials, steps)
    trial_of = paradigm.trial_finder(trials, info.setup().framing)
    decisions, commands, classes = [], [], list(info.class_markers)
    for step in steps:
        seen = step.observation
        if (index := trial_of(seen)) >= 0:
            decisions.append(Decided(seen.time, seen.sample, step.probabilities, index, trials[index].label))
            commands += [Fired(step.command.time, step.command.label, index)] if step.command else []
    return Table(info, [Cue(classes[each.label], each.onset, each.end) for each in trials], decisions, commands)


def _of_selections(info: ModelInfo, trials: Sequence[Trial], steps: Iterable[Step]) -> Table:
    onsets, groups = {trial.onset for trial in trials}, {trial.group for trial in trials}
    turns: dict[Selection, _Turn] = {}
    decisions = []
    for step in steps:
        seen, stimulus = step.observation, step.observation.stimulus
        if isinstance(stimulus, Showing) and (stimulus.selection.began in groups or _is_idle(stimulus.selection)):
            turn = turns.setdefault(stimulus.selection, _Turn(len(turns), stimulus.time))
            turn.last, truth = stimulus.time, stimulus.label if stimulus.time in onsets else None
            decisions.append(Decided(seen.time, seen.sample, step.probabilities, turn.index, truth, stimulus.items))
        if isinstance(stimulus, Showing | Stopped) and (found := turns.get(stimulus.selection)):
            if step.outcome and not found.commands:
                found.standing = step.outcome
            if step.command:
                found.commands.append((step.command.time, step.command.label))

    cues, commands, rest_seconds = [], [], 0.0
    for selection, turn in turns.items():
        best, choice = (turn.standing.best, turn.standing.choice) if turn.standing else (None, None)
        guess = (best.item, best.lag) if best else (None, 0.0)
        cues.append(Cue(selection.attended or "", turn.first, turn.last, len(selection.items), *guess))
        # A span may end before its last selection has timed out.
        given = turn.commands or ([(turn.last, choice.item)] if choice and turn.index == len(turns) - 1 else [])
        commands += [Fired(time, label, turn.index, false=_is_idle(selection)) for time, label in given]
        rest_seconds += (turn.last - turn.first) * _is_idle(selection)
    idle = {turn.index for selection, turn in turns.items() if _is_idle(selection)}
    decisions = [each._replace(cue=None) if each.cue in idle else each for each in decisions]
    return Table(info, cues, decisions, commands, rest_seconds)


def _is_idle(selection: Selection) -> bool:
    """`attend:rest` says that no item is meant, unless the screen has one of that name."""
    return is_rest(selection.attended or "") and selection.attended not in selection.items
