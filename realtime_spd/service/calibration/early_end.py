"""Ending a calibration of selections as soon as its trials give a good enough model."""

import logging
from concurrent.futures import Executor, Future

from ...interface.feed import Cue
from ...interface.settings import Settings
from ...signal.eeg.recording import Recording
from .buffer import SampleBuffer
from .plan import Plan

log = logging.getLogger(__name__)

_FEWEST_TRIALS = 3


class EarlyEnd:
    """After each trial, the trials so far are cross-validated off the live loop, while the next cue is shown."""

    def __init__(self, plan: Plan, worker: Executor, classifier: object) -> None:
        self._plan, self._worker, self._classifier = plan, worker, classifier
        self._check: Future[bool] | None = None
        self._in_trial = False

    def hear(self, cue: Cue, collected: SampleBuffer | None) -> None:
        self._in_trial, within = cue.phase == "imagery", self._plan.protocol.enough_within
        wanted = within and cue.phase == "cue" and cue.trial > _FEWEST_TRIALS and not self._plan.start
        if wanted and collected and (self._check is None or self._check.done()):
            settings = self._plan.training_settings()
            self._check = self._worker.submit(_is_enough, collected.recording(), settings, self._classifier, within)

    @property
    def is_due(self) -> bool:
        return not self._in_trial and self._check is not None and self._check.done() and self._check.result()


def _is_enough(recording: Recording, settings: Settings, classifier: object, within: float) -> bool:
    from ...offline.evaluation.cross_validation import evaluate
    from ...offline.training.dataset import build_dataset

    try:
        selections = evaluate(build_dataset([recording], settings, classifier), jobs=1)[0].selections
    except Exception as error:
        log.debug("The trials so far could not be scored: %r", error)
        return False  # Training will name the problem, if it lasts.
    return selections is not None and selections.accuracy == 1 and selections.seconds <= within
