"""The stopping rule: when a selection has gathered enough evidence to give its command."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple, cast

from ...classifiers.decoder import Episode
from ...classifiers.learner import Learner
from ...engine.adaptation.part import Step
from ...engine.model import Model
from ...engine.policy import Belief, Policy
from ...interface.notices import Notice
from ...interface.notices.decoding import CODES_AMBIGUOUS, MARKERS_LATE, SELECTION_LATE
from ...signal.eeg.flashes import TARGET
from ...signal.observation import Observation, View
from .attention import AT_ANY_MOMENT, IN_A_TURN, Attention
from .decoder import SelectionDecoder, cropped
from .extractor import Showing, Stopped
from .lag import LagBelief
from .log import CUE_LASTS, Selection
from .rules import Rules
from .tally import Choice, Comparison, Tally

_LATE_AFTER = 2.0  # No command is sent on a stimulus that is decoded this much later than usual.
_GIVES_UP_AT = 5.0  # A new look is weighed once one that begins only now is this many times likelier.
_OVERRUN = 5.0  # An announced selection lapses when its stimulus has run on for this long past its limit.
_RIVAL_SHARES = (0.0025, 0.0002)  # The most that is allowed, before and after shifted codes have been seen.
_TEACHES_FROM = 0.7  # Of presence. Lessons from a night's false commands would breed more of them.
_SURE = 0.99  # That some item is attended.


class Standing(NamedTuple):
    """Where a selection stands after a step. `choice` is the `best` item, if that is likely enough to choose.

    At the one step that concludes it, it has the `views` to learn from. They count by their `weight`, which says how
    surely the person was `present` before it, and attended to an item.
    """

    selection: Selection
    best: Choice | None
    choice: Choice | None
    views: tuple[View, ...] = ()
    weight: float = 0.0
    is_ambiguous: bool = False
    present: float = 1.0


@dataclass
class _Look:
    """The evidence since a look may have begun. `attending` is how likely that was, for someone who is `present`."""

    tally: Tally
    attending: float
    present: float
    best: Choice | None = None
    size: float = 0.0


@dataclass
class _Turn:
    """A selection under way. It takes no more evidence from `full_at` on, and is `answered` once its command is out.

    `whole` is a look that lasts the whole turn, and `late` one that began after that had lost. `look` leads.
    """

    selection: Selection
    announced: bool
    whole: _Look
    look: _Look
    late: _Look | None = None
    newest: float = -math.inf
    views: list[View] = field(default_factory=list)
    size: float = 0.0
    full_at: float | None = None
    answered: bool = False
    concluded: bool = False


class SelectionPolicy(Policy):
    """Gives at most one command for a selection: as soon as an item is sure, or at its end if one is likely enough.

    `limit` is the most that a selection takes, in the size of its stimuli. Stimuli that nothing announced, or that run
    on past their selection, are decoded without turns: one selection follows another at once.
    """

    def __init__(self, model: Model, learner: Learner, lag: LagBelief, limit: float, rules: Rules) -> None:
        assert isinstance(learner.decoder, SelectionDecoder)
        settings = model.settings.selection
        self._classes, self._learner, self._lag, self._limit, self._rules = model.classes, learner, lag, limit, rules
        self._confidence = settings.confidence
        self._least_confidence = min(settings.least_confidence or math.inf, settings.confidence)
        self._turn: _Turn | None = None
        self._lapsed: Selection | None = None
        self._attention = Attention()

    @property
    def _decoder(self) -> SelectionDecoder:
        return cast(SelectionDecoder, self._learner.decoder)

    def reset(self) -> None:
        self._attention = Attention()

    def decide(self, observation: Observation, view: View | None, may_command: bool) -> Belief:
        stimulus: Showing | Stopped = observation.stimulus
        late = stimulus.delay > _LATE_AFTER
        if isinstance(stimulus, Stopped):
            return self._stop(stimulus.selection, may_command and not late)
        self._say(MARKERS_LATE() if late else None, MARKERS_LATE.code)
        decoder, turn = self._decoder, self._turn_of(stimulus)
        view, compared = None if observation.skipped else view, None
        if view and view.samples is not None and (decoder.classifies_stimuli or not turn.answered):
            compared = decoder.compare(view.samples, stimulus)
        probabilities = decoder.probabilities(compared) if compared else None
        if turn.full_at is None and not turn.answered:
            self._add(turn, stimulus, view, compared)
        turn.size, turn.newest = turn.size + stimulus.size, stimulus.time
        if turn.full_at is None and turn.size >= self._limit - 1e-6:
            turn.full_at = stimulus.time
        belief = Belief(published=False)
        if not turn.answered:
            belief = self._judge(turn, turn.full_at is not None, may_command and not late)
            turn.answered |= turn.full_at is not None and not belief.outcome.choice
        if not stimulus.items:  # An oddball has no items, so each of its stimuli is judged by itself.
            belief = belief._replace(
                shares=dict(zip(self._classes, probabilities, strict=True)) if probabilities else None
            )
        if self._is_over(turn):
            self._turn, self._lapsed = None, turn.selection
        return belief._replace(probabilities=probabilities, shares=belief.shares if view else None)

    def _turn_of(self, showing: Showing) -> _Turn:
        """After a short break in the markers the evidence is stale, but it may still be one turn with one command."""
        before, selection = self._turn, showing.selection
        if before and before.selection is selection:
            return before
        unfinished = before and before.announced and before.size < self._limit
        resumed = before if before and unfinished and 0 <= showing.time - before.newest < CUE_LASTS else None
        is_new = selection is not self._lapsed
        announced = is_new and (selection.announced or resumed is not None or self._rules.needs_turns)
        if before and not before.concluded:
            self._note_attention(before)
        look = self._new_look(showing, IN_A_TURN if announced else AT_ANY_MOMENT, is_new)
        self._turn = _Turn(selection, announced, look, look)
        if resumed and resumed.answered and not selection.announced:
            self._turn.answered, self._turn.concluded, self._turn.size = True, True, resumed.size
        return self._turn

    def _new_look(self, showing: Showing, attending: float, may_jump: bool) -> _Look:
        prior, odds = self._lag.prior(showing.cut, may_jump), self._attention.away_odds(attending)
        tally = Tally(showing.selection, showing.cut, prior, odds, self._rules)
        return _Look(tally, attending, self._attention.present)

    def _add(self, turn: _Turn, showing: Showing, view: View | None, compared: Comparison | None) -> None:
        if showing.cut != turn.whole.tally.cut:  # The last selection moved the lag after this one's signal was cut.
            turn.whole, turn.late = self._new_look(showing, turn.whole.attending, True), None
        elif self._has_lost(turn.late or turn.whole):
            turn.late = self._new_look(showing, AT_ANY_MOMENT, True)
        for look in filter(None, (turn.whole, turn.late)):
            look.tally.add(showing.items, compared if showing.items else None)
            look.best, look.size = look.tally.choice(), look.size + showing.size
        # A weak response may lose at first and still point to its item, while chance gives many short fits.
        late = turn.late
        turn.look = late if late and late.best and late.best.confidence >= self._confidence else turn.whole
        if view:
            turn.views.append(replace(view, stimulus=showing))

    def _has_lost(self, look: _Look) -> bool:
        """Whether its evidence is so much against every item that it would count against a later look."""
        return (
            look.best is not None
            and look.best.attended * (1 + _GIVES_UP_AT * (1 / (look.present * AT_ANY_MOMENT) - 1)) < 1
        )

    def _note_attention(self, turn: _Turn) -> None:
        if best := turn.look.best:
            attending = IN_A_TURN if turn.announced else AT_ANY_MOMENT
            self._attention.update(attending, best.attended, min(turn.size / self._limit, 1.0))

    def _judge(self, turn: _Turn, ending: bool, may_command: bool) -> Belief:
        best = turn.look.best
        least = self._least_confidence if turn.announced else self._confidence
        is_likely = best and best.confidence >= least and turn.look.size >= self._rules.least_size
        choice = best if best and is_likely and not self._is_ambiguous(best) else None
        due = choice is not None and (ending or choice.confidence >= self._confidence)
        command = (choice.item, choice.confidence) if choice and due and may_command else None
        if command:
            turn.answered, self.notice = True, None
        standing = Standing(turn.selection, best, choice)
        if not turn.concluded and (command or ending or (not turn.announced and self._has_lost(turn.look))):
            standing = self._conclude(turn, standing)
        return Belief(None, best.shares if best else None, command, outcome=standing)

    def _is_ambiguous(self, best: Choice) -> bool:
        """Only the stimulus's onset parts a lag from a shifted code, and a wrong lag would spoil every selection."""
        return (
            self._rules.may_be_shifted
            and best.attended > 0.5
            and best.rival_share > _RIVAL_SHARES[self._lag.has_seen_shifts]
        )

    def _conclude(self, turn: _Turn, standing: Standing) -> Standing:
        turn.concluded, best, present = True, standing.best, turn.look.present
        self._note_attention(turn)
        weight, is_ambiguous = present * best.attended if best and present > _TEACHES_FROM else 0.0, False
        if best and best.attended > _SURE and (is_ambiguous := self._is_ambiguous(best)):
            self.notice, weight = CODES_AMBIGUOUS(), weight * turn.look.tally.saw_onset
        # While nobody is there, no decoder has anything to be scored on.
        is_empty = present < 0.5 and not standing.choice and not turn.selection.attended
        views = () if is_empty else tuple(turn.views)
        return standing._replace(views=views, weight=weight, is_ambiguous=is_ambiguous, present=present)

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

    def _is_over(self, turn: _Turn) -> bool:
        if not turn.selection.items:
            return turn.full_at is not None
        if not turn.announced:
            return turn.answered or turn.concluded
        overrun = _OVERRUN if turn.selection.announced else 0.0
        return turn.full_at is not None and turn.newest - turn.full_at >= overrun

    def _say(self, notice: Notice | None, code: str) -> None:
        if notice or (self.notice and self.notice.code == code):
            self.notice = notice

    def episodes(self, step: Step) -> list[Episode]:
        """A selection teaches only once it is over, so it never helps to decide itself."""
        standing: Standing | None = step.outcome
        if standing is None or not standing.views:
            return []
        choice, selection, reach = standing.choice, standing.selection, self._lag.reach
        views = []
        for view in standing.views:
            assert view.samples is not None
            cut, found = view.stimulus.cut, choice.likeliest if choice else view.stimulus.cut
            shift = min(max(found.lag - cut.lag, -reach), reach)
            views.append(replace(view, samples=found.sign * cut.sign * cropped(view.samples, reach, shift)))
        guess = {item: standing.weight * share for item, share in choice.shares.items()} if choice else {}
        # An oddball has no items, and its flashes are its cues.
        truth = (selection.attended if selection.attended in selection.items else None) if selection.items else TARGET
        return [Episode(self._decoder.joined(views), guess, truth)]

    def named(self, text: str, episode: Episode) -> str | None:
        return episode.views[0].stimulus.selection.item_named(text)
