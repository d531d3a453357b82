"""Ending a calibration of selections as soon as its trials give a good enough model."""

from concurrent.futures import Executor, Future

from ...interface.feed import Cue
from ...interface.settings import Settings
from ...signal.eeg.recording import Recording
from .buffer import SampleBuffer
from .plan import Plan

_FEWEST_TRIALS = 3


class EarlyEnd:
    """After each trial, the trials so far are cross-validated by the trainer, while the next cue is shown."""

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
        check = None if self._in_trial else self._check
        # If the trials so far cannot be scored, training will name the problem, should it last.
        return check is not None and check.done() and not check.exception() and check.result()


def _is_enough(recording: Recording, settings: Settings, classifier: object, within: float) -> bool:
    from ...offline.evaluation.cross_validation import evaluate
    from ...offline.training.dataset import build_dataset

    selections = evaluate(build_dataset([recording], settings, classifier), jobs=1)[0].selections
    return selections is not None and selections.accuracy == 1 and selections.seconds <= within
