"""Whether the person is attending at all, as a hidden state that carries from one selection to the next."""

import math

IN_A_TURN, AT_ANY_MOMENT = 0.5, 0.25
"""The probability that someone who is present attends to an item: from the start of a turn, and from any other time.

The first is set low, since a false command costs more than a slow one. In truth they use most of their turns, so a turn
that they let pass is a strong sign that they have left.
"""
_USED_TURNS = 0.9
_MOST_EVIDENCE = 50.0  # For presence, from one selection. So one false command does not open the way for the next.
# How long a person stays, and how long they are away, on average. The unit is a selection that runs to its limit.
_STAYS, _IS_AWAY = 20.0, 50.0


class Attention:
    """A hidden Markov model with two states. Someone who is `present` often attends, and anyone else never does.

    So one empty selection costs the next little, while after three an item needs far more evidence.
    """

    def __init__(self) -> None:
        self.present = 1.0

    def away_odds(self, attending: float) -> float:
        """The odds against any item being attended, given how likely someone who is present would be `attending`."""
        return 1 / (self.present * attending) - 1

    def update(self, attending: float, attended: float, selections: float) -> None:
        """Take the stimulus of so many `selections`, after which an item was `attended` with that probability."""
        if_attending, if_not = attended * self.away_odds(attending), 1 - attended  # The likelihoods, without the prior.
        if_not = max(if_not, if_attending / _MOST_EVIDENCE)
        share = _USED_TURNS if attending == IN_A_TURN else attending
        here = self.present * (share * if_attending + (1 - share) * if_not)
        present = here / (here + (1 - self.present) * if_not)
        leaves, returns = (1 - math.exp(-selections / each) for each in (_STAYS, _IS_AWAY))
        self.present = present * (1 - leaves) + (1 - present) * returns
