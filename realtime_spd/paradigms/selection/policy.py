"""The stopping rule: when a selection has gathered enough evidence to give its command."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from ...engine.adaptation.learner import Learner
from ...engine.model import Model
from ...engine.policy import Belief, Policy
from ...geometry import Array
from ...interface.notices.decoding import MARKERS_LATE, SELECTION_LATE
from ...signal.observation import Observation, View
from .decoder import SelectionDecoder, cropped
from .extractor import Showing, Stopped
from .lag import LagBelief
from .log import CUE_LASTS, Selection
from .rules import Rules
from .tally import AWAY_ODDS, Choice, Tally

_LATE_AFTER = 2.0  # No command is sent on a stimulus that is decoded this much later than usual.
_GIVES_UP_AT = 5.0  # Without turns, evidence is dropped once it has multiplied the odds of looking away by this.


class Standing(NamedTuple):
    """Where a selection stands after a step. `choice` is the `best` item, if that is likely enough to choose.

    It is `concluded` at one step only, and `shown` then has its usable stimuli with their samples.
    """

    selection: Selection
    best: Choice | None
    choice: Choice | None
    concluded: bool = False
    shown: tuple[tuple[Showing, Array], ...] = ()


@dataclass
class _Turn:
    """A selection under way. It is `full` once it takes no more evidence, and `answered` once its command is out."""

    selection: Selection
    tally: Tally
    announced: bool
    newest: float = -math.inf
    shown: list[tuple[Showing, Array]] = field(default_factory=list)
    best: Choice | None = None
    size: float = 0.0
    full: bool = False
    answered: bool = False
    concluded: bool = False


class SelectionPolicy(Policy):
    """Gives at most one command for a selection: as soon as an item is sure, or at its end if one is likely enough.

    `limit` is the most that a selection takes, in the size of its stimuli. Where the paradigm allows it, stimuli that
    no `select` announced are decoded without turns: one selection follows another at once.
    """

    def __init__(self, model: Model, learner: Learner, lag: LagBelief, limit: float, rules: Rules) -> None:
        settings = model.settings.selection
        self._classes, self._learner, self._lag, self._limit = model.classes, learner, lag, limit
        self._rules = rules
        self._confidence = settings.confidence
        self._least_confidence = min(settings.least_confidence or math.inf, settings.confidence)
        self._turn: _Turn | None = None

    def decide(self, observation: Observation, view: View | None, may_command: bool) -> Belief:
        stimulus: Showing | Stopped = observation.stimulus
        late = stimulus.delay > _LATE_AFTER
        if isinstance(stimulus, Stopped):
            return self._stop(stimulus.selection, may_command and not late)
        if late or (self.notice and self.notice.code == MARKERS_LATE.code):
            self.notice = MARKERS_LATE() if late else None
        decoder, samples = self._learner.decoder, view.samples if view else None
        assert isinstance(decoder, SelectionDecoder)
        probabilities = None if samples is None else decoder.probabilities(cropped(samples, self._lag.reach))
        turn = self._turn_of(stimulus)
        turn.size, turn.newest = turn.size + stimulus.size, stimulus.time
        if turn.answered:
            if not turn.selection.announced and turn.announced and turn.size >= self._limit:
                self._turn = None
            return Belief(probabilities, published=False)
        if not turn.full:
            self._add(turn, stimulus, samples, decoder)
        belief = self._judge(turn, turn.full, may_command and not late)._replace(probabilities=probabilities)
        if not stimulus.items:  # An oddball has no items, so each of its stimuli is judged by itself.
            belief = belief._replace(
                shares=(probabilities and dict(zip(self._classes, probabilities, strict=True))) or None
            )
        if turn.full and not belief.outcome.choice:
            turn.answered = True
        if self._starts_again(turn):
            self._turn = None
        return belief if view else belief._replace(shares=None)

    def _turn_of(self, showing: Showing) -> _Turn:
        """After a short break in the markers the evidence is stale, but it may still be one turn with one command."""
        before, selection, rules = self._turn, showing.selection, self._rules
        if before and before.selection is selection:
            return before
        unfinished = before and before.announced and before.size < self._limit
        resumed = before if before and unfinished and showing.time - before.newest < CUE_LASTS else None
        announced = selection.announced or resumed is not None
        odds = AWAY_ODDS if announced else rules.away_odds_without_turns or AWAY_ODDS
        tally = Tally(selection, showing.centre, self._lag.prior(showing.centre), odds, rules)
        self._turn = _Turn(selection, tally, announced)
        if resumed and resumed.answered and not selection.announced:
            self._turn.answered, self._turn.size = True, resumed.size
        return self._turn

    def _add(self, turn: _Turn, showing: Showing, samples: Array | None, decoder: SelectionDecoder) -> None:
        usable = samples is not None and showing.items
        turn.tally.add(showing.items, decoder.compare(samples, showing) if samples is not None and usable else None)
        if samples is not None:
            turn.shown.append((showing, samples))
        turn.best = turn.tally.choice(showing.reach)
        turn.full = turn.size >= self._limit - 1e-6

    def _judge(self, turn: _Turn, ending: bool, may_command: bool) -> Belief:
        best = turn.best
        choice = (
            best if best and best.confidence >= self._least_confidence and turn.size >= self._rules.least_size else None
        )
        due = choice is not None and (ending or choice.confidence >= self._confidence)
        command = (choice.item, choice.confidence) if choice and due and may_command else None
        if command:
            turn.answered, self.notice = True, None
        standing = Standing(turn.selection, best, choice)
        if (command or ending) and not turn.concluded:
            turn.concluded, standing = True, Standing(turn.selection, best, choice, True, tuple(turn.shown))
        return Belief(None, best.shares if best else None, command, outcome=standing)

    def _stop(self, selection: Selection, may_command: bool) -> Belief:
        """The turn stays open, as markers that were only held up may yet go on with it."""
        turn = self._turn
        if turn is None or turn.selection is not selection or turn.answered:
            return Belief(published=False)
        belief = self._judge(turn, True, may_command)
        # In a calibration no command is sent in any case.
        if belief.outcome.choice and not belief.command and selection.cue is None:
            self.notice = self.notice or SELECTION_LATE()
        return belief._replace(published=belief.command is not None)

    def _starts_again(self, turn: _Turn) -> bool:
        if not turn.selection.items:
            return turn.full
        if turn.announced or self._rules.away_odds_without_turns is None:
            return False
        return turn.answered or turn.full or bool(turn.best and turn.best.away_ratio > _GIVES_UP_AT)
