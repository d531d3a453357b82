"""How P300 models of format version 2 decide and learn. They have one fixed lag, and choose even when unsure."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ... import limits
from ...engine.adaptation.learner import Learner
from ...engine.adaptation.part import Step
from ...engine.adaptation.teacher import Teacher, step_for
from ...engine.decoder import ClassLesson, Lesson, probabilities_of
from ...engine.policy import Belief, Policy
from ...geometry import Array, expm, logm
from ...interface.constants import Constants
from ...signal.eeg.flashes import target_label
from ...signal.observation import Observation, View
from ...signal.setup import Setup
from ..selection.constants import TimingConstants
from ..selection.extractor import Showing
from ..selection.log import Selection
from ..selection.policy import Standing
from ..selection.tally import Choice
from .decoder import FlashDecoder, halved


class OldConstants(Constants, frozen=True):
    surest_flash: float  # No one flash is believed beyond this probability,
    least_flashes: int  # nor chooses an item alone.
    inattention_odds: float  # Before any flash, looking away is as likely as this many items together.
    excess_share: float


def is_version_2(setup: Setup) -> bool:
    return not setup.constants(TimingConstants).mends_timing


class OldDecoder(FlashDecoder):
    """Its `scale` holds the weights of the two scores and an intercept, which give a log likelihood ratio."""

    @property
    def centroids(self) -> Array:
        return self._classifier.centroids_

    def probabilities(self, samples: Array) -> list[float]:
        scores = self._scores(self._clipped(samples)[None])[0] * (1, self._linear.spread)
        return probabilities_of([0.0, float(self._scale @ (*scores, 1))])

    def score(self, lesson: Any) -> None:
        return None

    def learn(self, lesson: Any) -> None:
        epochs = self._clipped(lesson.samples)
        mean = expm(logm(self._covariances.transform(epochs)).mean(axis=0))
        self._classifier.partial_fit(mean[None], [lesson.label], step=lesson.step)
        self._linear.move(lesson.label, halved(epochs).mean(axis=0), lesson.step)

    def arrays(self) -> dict[str, Array]:
        return self._part_arrays() | {"scale": self._scale}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        self._restore_parts(arrays)
        self._scale = np.array(arrays["scale"])


class OldPolicy(Policy):
    """Adds each flash's log likelihood ratio to the items that it lit, until one is sure or the limit is reached."""

    def __init__(self, setup: Setup, learner: Learner) -> None:
        self._settings, self._constants, self._learner = (
            setup.settings.selection,
            setup.constants(OldConstants),
            learner,
        )
        self._classes, self._target = setup.classes, target_label(setup.classes)
        self._latest = setup.constants(TimingConstants).latest_flash
        self._selection: Selection | None = None
        self._time = -math.inf
        self._over: bool
        self._moments: Array

    def decide(self, observation: Observation, view: View | None, may_command: bool) -> Belief:
        flash: Showing = observation.stimulus
        decoder = self._learner.decoder
        assert isinstance(decoder, OldDecoder)
        probabilities = decoder.probabilities(view.samples) if view and view.samples is not None else None
        if not flash.items:
            return Belief(
                probabilities, dict(zip(self._classes, probabilities, strict=True)) if probabilities else None
            )
        if flash.selection is not self._selection:
            if self._selection and self._selection.began > flash.time > self._time - self._latest:
                return Belief(probabilities, published=False)  # A late flash of a selection that another has followed.
            self._begin(flash.selection)
        if self._over:
            return Belief(probabilities, published=False)
        self._add(flash, probabilities[self._target] if probabilities else None)
        best, attending = self._best()
        count, total, _ = self._moments[self._columns[best.item]]
        choice, full = best if total > 0 and attending > 0.5 else None, self._flashes >= self._settings.limit
        sure = best.confidence >= self._settings.confidence and count >= self._constants.least_flashes
        due = sure or (full and choice is not None)
        self._over = may_command if due else full
        command = (best.item, best.confidence) if due and may_command else None
        return Belief(
            probabilities,
            best.shares if probabilities else None,
            command,
            True,
            Standing(flash.selection, best, choice),
        )

    def _begin(self, selection: Selection) -> None:
        self._selection, self._flashes, self._over = selection, 0, False
        self._columns: dict[str, int] = {}
        # The count, sum and sum of squares of the scores: for each item, and for all flashes.
        self._moments, self._total = np.zeros((limits.ITEMS, 3)), np.zeros(3)

    def _add(self, flash: Showing, probability: float | None) -> None:
        self._flashes, self._time = self._flashes + 1, flash.time
        lit = [
            self._columns.setdefault(item, len(self._columns)) for item in flash.items if item in flash.selection.items
        ]
        if probability is not None:
            share = min(max(probability, self._constants.surest_flash), 1 - self._constants.surest_flash)
            score = math.log(share / (1 - share))
            self._total += (moments := np.array([1.0, score, score * score]))
            self._moments[lit] += moments

    def _best(self) -> tuple[Choice, float]:
        """The best item, and the probability that the person attends to any.

        The other items' scores should average minus half their variance. They lie higher in someone who looks away,
        and part of that excess is held against every flash.
        """
        moments = self._moments[: len(self._columns)]
        weights = np.exp(moments[:, 1] - moments[:, 1].max())
        shares = dict(zip(self._columns, (weights / weights.sum()).tolist(), strict=True))
        item = max(shares, key=shares.__getitem__)
        count, total, squares = (self._total - moments[self._columns[item]]).tolist()
        excess = max(0.0, total + (squares - total * total / count) / 2) / count if count else 0.0
        scores = moments.dot((-self._constants.excess_share * excess, 1.0, 0.0))
        against = math.log(self._constants.inattention_odds) - np.logaddexp.reduce(scores)
        attending = 1 / (1 + math.exp(min(against, 700)))
        return Choice(item, shares[item] * attending, shares, 1.0, np.zeros(1), np.ones(1)), attending


class OldTeacher(Teacher):
    """Teaches a selection's cued flashes once it is over."""

    def __init__(self, setup: Setup) -> None:
        self._settings = setup.settings
        self._seen: list[tuple[int, View]] = []
        self._selection: Selection | None = None
        self._flashes = 0

    def push(self, step: Step) -> list[Lesson]:
        flash: Showing = step.observation.stimulus
        lessons = self._lessons() if flash.selection is not self._selection else []
        self._selection = flash.selection
        self._flashes += 1
        if flash.label is not None and step.aligned.view:
            self._seen.append((flash.label, step.aligned.view))
        return lessons + self._lessons() if self._flashes >= self._settings.selection.limit else lessons

    def _lessons(self) -> list[Lesson]:
        seen, self._seen, self._flashes = self._seen, [], 0
        by_label = {label: [view for own, view in seen if own == label] for label in (0, 1)}
        seconds = min(map(len, by_label.values())) * self._settings.signal.window
        step = step_for(seconds, self._settings.adaptation.centroid_half_life)
        return [
            ClassLesson(
                label, np.mean([v.logarithms for v in views], axis=0), step, np.array([v.samples for v in views])
            )
            for label, views in by_label.items()
            if seconds
        ]
