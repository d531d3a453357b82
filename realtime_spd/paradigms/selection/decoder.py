"""What a decoder of selections is, and how training finds each recording's lag."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from ...classifiers.decoder import Decoder, Episode
from ...geometry import Array
from ...signal.observation import View
from ...signal.setup import Setup
from .extractor import Showing
from .lag import Cut, LagBelief
from .rules import Rules
from .tally import Comparison, Tally


def cropped(samples: Array, margin: int, shift: int = 0) -> Array:
    """Take the `margin` of rows off either end of (..., rows, channels), and move the cut by `shift` steps of lag."""
    return samples[..., margin + shift : samples.shape[-2] - margin + shift, :]


class SelectionDecoder(Decoder):
    """Predicts the response to each item's stimulus. `Evidence` compares that with what was observed."""

    classifies_stimuli = False
    """Whether each stimulus has a class, which is still wanted once the selection is answered."""

    def __init__(self, setup: Setup, rules: Rules) -> None:
        self._setup, self._rules = setup, rules

    @abstractmethod
    def compare(self, samples: Array, showing: Showing) -> Comparison:
        """At as many lags as the samples have a margin for, and for each of the showing's items."""

    def probabilities(self, compared: Comparison) -> list[float] | None:
        """Those of the model's classes at the middle lag, if one stimulus has a class."""
        return None

    def joined(self, views: list[View]) -> list[View]:
        """A selection's views at one lag, as few as they can be made, since learning pays for each."""
        return views

    def score(self, episode: Episode) -> float | None:
        """Its confidence in the cued item or, with none, in its own choice. The stimulus is the check on both."""
        tally = Tally(
            episode.views[0].stimulus.selection, Cut(), np.ones((1, 1)), 1.0, self._rules._replace(chance_items=None)
        )
        for view in episode.views:
            assert view.samples is not None
            tally.add(view.stimulus.items, self.compare(view.samples, view.stimulus))
        if (choice := tally.choice()) is None:
            return None
        return choice.attended * choice.shares.get(episode.truth or choice.item, 0.0)

    def _at_own_lags(self, samples: Array, recordings: Array, fit: Callable[[Array, Array], Callable]) -> Array:
        """Training samples without their margin, each recording at its own lag and sign, so equipment can be mixed.

        The last recording sets the zero, as it is likeliest to be from today's equipment. `fit` takes the samples so
        far and which they are. It gives a function from other examples to their observed and predicted values.
        """
        reach, prior = self._rules.lag_reach, LagBelief(self._rules, 1.0).prior(Cut(), True)
        last, *earlier = np.unique(recordings)[::-1]
        aligned, placed, fitted_on = cropped(samples, reach).copy(), recordings == last, 0
        for recording in earlier:
            if placed.sum() >= 2 * fitted_on:
                compare, fitted_on = fit(aligned[placed], placed), placed.sum()
            observed, predicted = compare(own := recordings == recording)
            observed, predicted = observed - observed.mean(axis=0), predicted - predicted.mean()
            fits = predicted @ observed / (np.linalg.norm(predicted) * observed.std(axis=0) + 1e-12)
            scores = np.maximum([fits, -fits], 0) ** 2 / 2 + np.log(prior)
            turned, index = divmod(int(scores.argmax()), len(fits))
            aligned[own] = (1 - 2 * turned) * cropped(samples[own], reach, index - reach)
            placed |= own
        return aligned
