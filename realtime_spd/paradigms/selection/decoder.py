"""What a decoder of selections is, what it learns from, and how training finds each recording's lag."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...engine.decoder import Decoder, Lesson
from ...geometry import Array
from ...signal.setup import Setup
from .extractor import Showing
from .lag import LagBelief
from .rules import Rules
from .tally import AWAY_ODDS, Tally


def cropped(samples: Array, margin: int, shift: int = 0) -> Array:
    """Take the `margin` of rows off either end of (..., rows, channels), and move the cut by `shift` steps of lag."""
    return samples[..., margin + shift : samples.shape[-2] - margin + shift, :]


@dataclass(frozen=True)
class SelectionLesson(Lesson):
    """A selection's stimuli, each with its samples at the likeliest lag.

    `shares` say how likely each item was the attended one. The lesson counts by its `weight`, from 0 to 1.
    Earlier lessons fade with this `half_life`. `truth` is the cued item, under `supervised`.
    """

    shown: list[tuple[Showing, Array]]
    shares: dict[str, float]
    weight: float
    half_life: float
    truth: str | None = None

    @property
    def teaches(self) -> bool:
        return self.weight > 0


class SelectionDecoder(Decoder):
    """Predicts the response to each item's stimulus. `Evidence` compares that with what was observed."""

    def __init__(self, setup: Setup, rules: Rules) -> None:
        self._setup, self._rules = setup, rules

    @abstractmethod
    def compare(self, samples: Array, showing: Showing) -> tuple[Array, Array]:
        """Observed values (values, lags) and predicted ones (values, the showing's items), with a noise of about one.

        There are as many lags as the samples have a margin for.
        """

    def probabilities(self, samples: Array) -> list[float] | None:
        """Those of the model's classes for samples without a margin, if one stimulus has a class."""
        return None

    def score(self, lesson: SelectionLesson) -> float | None:
        """Its confidence in the cued item or, with none, in its own choice. The stimulus is the check on both."""
        rules = self._rules
        tally = Tally(lesson.shown[0][0].selection, 0, np.ones(1), AWAY_ODDS, rules)
        for showing, samples in lesson.shown:
            tally.add(showing.items, self.compare(samples, showing))
        if (choice := tally.choice(0)) is None:
            return None
        return choice.confidence * choice.shares.get(lesson.truth or choice.item, 0.0) / choice.shares[choice.item]

    def _at_own_lags(self, samples: Array, recordings: Array, fit: Callable[[Array, Array], Callable]) -> Array:
        """Training samples without their margin, each recording cut at its own lag, so that screens can be mixed.

        The last recording sets the zero, as it is likeliest to be from today's equipment. `fit` takes the samples so
        far and which they are. It gives a function from other examples to their observed and predicted values.
        """
        reach, prior = self._rules.lag_reach, LagBelief(self._rules, 1.0).prior(0)
        last, *earlier = np.unique(recordings)[::-1]
        aligned, placed, fitted_on = cropped(samples, reach).copy(), recordings == last, 0
        for recording in earlier:
            if placed.sum() >= 2 * fitted_on:
                compare, fitted_on = fit(aligned[placed], placed), placed.sum()
            observed, predicted = compare(own := recordings == recording)
            observed, predicted = observed - observed.mean(axis=0), predicted - predicted.mean()
            scores = np.maximum(predicted @ observed, 0) / (np.linalg.norm(predicted) * observed.std(axis=0) + 1e-12)
            aligned[own] = cropped(samples[own], reach, int((scores**2 / 2 + np.log(prior)).argmax()) - reach)
            placed |= own
        return aligned
