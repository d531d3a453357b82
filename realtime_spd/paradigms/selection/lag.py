"""How much later than in the calibration the EEG follows a marker, as a belief that each selection updates."""

from typing import Any

import numpy as np

from ...engine.adaptation.part import AdaptivePart, Step
from ...geometry import Array
from ...interface.notices import Notice
from ...interface.notices.decoding import LAG_MOVED
from .rules import Rules

_NOTABLE_SECONDS = 0.04
_LONGEST_LAG = 2.0  # In seconds.


class LagBelief(AdaptivePart):
    """A probability for each lag within `reach` steps of the likeliest, `centre`. A step lasts `step` seconds.

    The centre moves with the belief, so a drifting clock is followed far beyond the reach.
    """

    name = "lag"

    def __init__(self, rules: Rules, step: float) -> None:
        self._rules, self.step, self.reach = rules, step, rules.lag_reach
        self._offsets = np.arange(-self.reach, self.reach + 1)
        self._start_at(0)

    def _start_at(self, centre: int) -> None:
        self.centre, self._lags, self._belief = centre, np.array([centre]), np.ones(1)

    def prior(self, centre: int) -> Array:
        """The probabilities of the lags about this centre, for the next selection."""
        rules, apart = self._rules, (centre + self._offsets)[:, None] - self._lags
        near = np.exp(-((apart / rules.lag_wander) ** 2) / 2) @ self._belief + 1e-300
        return (1 - rules.lag_jumps) * near / near.sum() + rules.lag_jumps / len(near)

    def learn(self, step: Step) -> None:
        if step.outcome is not None and step.outcome.concluded and (best := step.outcome.best):
            self._lags, self._belief = best.lags, best.lag_shares
            furthest = round(_LONGEST_LAG / self.step)
            self.centre = int(np.clip(self._lags[self._belief.argmax()], -furthest, furthest))

    def reset(self, saved: dict[str, Array]) -> None:
        self._start_at(int(saved.get("centre", 0)))

    def save(self) -> dict[str, Array]:
        return {"centre": np.array(float(self.centre))} if self.centre and self._reaches_zero else {}

    def restart(self) -> None:
        if not self._reaches_zero:
            self._start_at(0)

    @property
    def _reaches_zero(self) -> bool:
        """A lag beyond the reach has come from a clock's drift, which starts anew with the next connection."""
        return abs(self.centre) <= self.reach

    def report(self) -> dict[str, Any]:
        return {"lag_ms": round(1000 * self.centre * self.step, 1)}

    @property
    def notice(self) -> Notice | None:
        if abs(self.centre) * self.step < _NOTABLE_SECONDS:
            return None
        return LAG_MOVED(when="later" if self.centre > 0 else "sooner")
