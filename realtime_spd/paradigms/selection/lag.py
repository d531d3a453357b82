"""How the EEG lies against the markers: how much later than in the calibration, and which way up."""

from typing import Any, NamedTuple

import numpy as np

from ...engine.adaptation.part import AdaptivePart, Step
from ...geometry import Array
from ...interface.notices import Notice
from ...interface.notices.decoding import LAG_MOVED, POLARITY_REVERSED
from .rules import Rules

_NOTABLE_SECONDS = 0.04
_LONGEST_LAG = 2.0  # In seconds.
# On a new connection, the probability that the lag is another, and that the signal is upside down.
_NEW_LAG, _NEW_SIGN = 0.5, 0.02
_RULED_OUT = 1e-6
_ABSENT = 0.1  # The probability of presence under which the person has left.
_LONG_STAY = 5.0  # In selections that were attended.
_JUMPS_WITH_SHIFTED_CODES = 0.0002  # With more, no lag could become sure enough to tell neighbours apart.


class Cut(NamedTuple):
    """A lag in steps, and a sign for the samples."""

    lag: int = 0
    sign: int = 1


class LagBelief(AdaptivePart):
    """A probability for each sign and lag. The signal is `cut` at the likeliest. A step of lag lasts `step` seconds.

    Each selection weighs the lags within `reach` of the cut, and moves the belief as far as someone attended to it.
    So a drifting clock is followed far beyond the reach, and looking away moves nothing. A few false commands in a row
    could still move it, so when the person has left, it goes back to where their last long stay had put it.
    """

    name = "lag"

    def __init__(self, rules: Rules, step: float) -> None:
        self._rules, self.step, self.reach = rules, step, rules.lag_reach
        self._furthest = round(_LONGEST_LAG / step)
        apart = np.arange(2 * self.reach + 1)[:, None] - np.arange(2 * self.reach + 1)
        self._wander = np.exp(-((apart / rules.lag_wander) ** 2) / 2)
        self.reset({})

    def _start_at(self, cut: Cut) -> None:
        self.cut, self._belief = cut, np.zeros((2, 2 * (self._furthest + self.reach) + 1))
        near = _NEW_LAG / (2 * self.reach + 1) + (1 - _NEW_LAG) * (np.arange(2 * self.reach + 1) == self.reach)
        self._about(cut)[:] = np.outer([1 - _NEW_SIGN, _NEW_SIGN], near)
        self._stay, self._trusted = 0.0, (cut, self._belief)

    def _about(self, cut: Cut) -> Array:
        """A view of the belief in the lags within reach, with the cut's sign first."""
        return self._belief[:: cut.sign, cut.lag + self._furthest : cut.lag + self._furthest + 2 * self.reach + 1]

    def prior(self, cut: Cut, may_jump: bool) -> Array:
        """(signs, lags) about this cut, for the next selection. The other sign is left out once it is ruled out."""
        near = self._about(cut) @ self._wander + 1e-300
        near = near / near.sum()
        jumps = (_JUMPS_WITH_SHIFTED_CODES if self.has_seen_shifts else self._rules.lag_jumps) * may_jump
        prior = (1 - jumps) * near + jumps * near.mean(axis=1, keepdims=True)
        return prior if prior[1].sum() > _RULED_OUT else prior[:1]

    def learn(self, step: Step) -> None:
        if step.outcome and step.outcome.present < _ABSENT:
            self._stay, (self.cut, self._belief) = 0.0, self._trusted
        if step.outcome is None or not (weight := step.outcome.weight):
            return
        best = step.outcome.best
        self._belief = self._belief * (1 - weight)
        self._about(best.cut)[: len(best.by_lag)] += weight * best.by_lag
        sign, index = np.unravel_index(self._belief.argmax(), self._belief.shape)
        lag = np.clip(index - self._furthest - self.reach, -self._furthest, self._furthest)
        self.cut = Cut(int(lag), 1 - 2 * int(sign))
        self.has_seen_shifts |= step.outcome.is_ambiguous
        self._stay += weight
        if self._stay >= _LONG_STAY:
            self._trusted = self.cut, self._belief

    def reset(self, saved: dict[str, Array]) -> None:
        self.has_seen_shifts = False
        self._start_at(Cut(int(saved.get("centre", 0)), int(saved.get("sign", 1))))

    def save(self) -> dict[str, Array]:
        lag, sign = self._lasting
        return ({"centre": np.array(float(lag))} if lag else {}) | ({"sign": np.array(-1.0)} if sign < 0 else {})

    def restart(self) -> None:
        self._start_at(self._lasting)

    @property
    def _lasting(self) -> Cut:
        """A lag beyond the reach has come from a clock's drift, which starts anew with the next connection."""
        return self.cut if abs(self.cut.lag) <= self.reach else self.cut._replace(lag=0)

    def report(self) -> dict[str, Any]:
        return {"lag_ms": round(1000 * self.cut.lag * self.step, 1)}

    @property
    def notice(self) -> Notice | None:
        if self.cut.sign < 0:
            return POLARITY_REVERSED()
        if abs(self.cut.lag) * self.step < _NOTABLE_SECONDS:
            return None
        return LAG_MOVED(when="later" if self.cut.lag > 0 else "sooner")
