"""Scoring feedback trials from the live decisions, which come before the trial has taught anything."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

from ...interface.feed import Decision, Score
from ...signal.eeg.trials import shortest_trial
from .plan import Plan


@dataclass
class _Trial:
    number: int
    label: str
    first: float
    last: float
    evidence: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    windows: int = 0
    right: int = 0


class FeedbackScorer:
    """A block is the trials between two breaks."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._trial: _Trial | None = None
        self._block = 0
        self._hits: list[bool] = []

    def begin(self, number: int, label: str, time: float) -> None:
        settings = self._plan.settings
        if self._plan.selects:
            self._trial = _Trial(number, label, time, math.inf)
        else:
            self._trial = _Trial(number, label, time + shortest_trial(settings), time + settings.training.end)

    def is_over(self, time: float) -> bool:
        return self._trial is not None and time >= self._trial.last

    def was_blank(self, time: float) -> bool:
        """Whether the open trial is over, and none of its windows could be decoded."""
        return self._trial is not None and self.is_over(time) and not self._trial.windows

    def add(self, decision: Decision) -> None:
        if not ((trial := self._trial) and decision.probabilities and trial.first <= decision.time < trial.last):
            return
        if self._plan.selects:
            trial.evidence.clear()  # Each of these decisions holds the evidence of all before it.
        for label, probability in decision.probabilities.items():
            trial.evidence[label] += probability
        trial.windows += 1
        trial.right += decision.label == trial.label

    def drop(self) -> None:
        self._trial = None

    def end(self, time: float) -> list[Score]:
        """The open trial's score, if there is one. A trial with no usable window says nothing, and gets none."""
        trial, self._trial = self._trial, None
        if trial is None or not trial.windows:
            return []
        total = self._plan.protocol.total
        length = self._plan.protocol.break_every or max(total, trial.number)
        if (block := (trial.number - 1) // length + 1) != self._block:
            self._block, self._hits = block, []
        self._hits.append(max(trial.evidence, key=trial.evidence.__getitem__, default=None) == trial.label)
        score = Score(
            time=time,
            trial=trial.number,
            total=total,
            label=trial.label,
            hit=self._hits[-1],
            accuracy=round(trial.right / trial.windows, 3),
            block=block,
            block_trials=len(self._hits),
            block_hits=sum(self._hits),
            block_done=trial.number % length == 0 or trial.number == total,
        )
        return [score]
