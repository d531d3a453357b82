"""All that adapts in one pipeline, and the one place that freezes, resets, saves and reports it."""

from collections.abc import Sequence

from ...classifiers.decoder import prefixed, under
from ...interface.feed import AdaptationStatus, AdaptMode
from ...interface.notices import Notice
from ...signal.eeg.stream import Marker
from ..model import Model
from .aligner import Aligner
from .classes import Classes
from .part import AdaptivePart, Step


class Adaptation:
    """Every paradigm has the `aligner`, which moves the reference, and the `classes`, which move the decoder.

    A paradigm may bring `others`, such as a background spectrum or a lag.
    """

    def __init__(self, model: Model, aligner: Aligner, classes: Classes, others: Sequence[AdaptivePart]) -> None:
        self._model, self._aligner, self._classes = model, aligner, classes
        self._parts = [aligner, classes, *others]
        self.mode: AdaptMode = "off"
        self.reset()

    def set_mode(self, mode: AdaptMode) -> None:
        if mode != self.mode:
            self.mode = mode
            for part in self._parts:
                part.set_mode(mode)

    def learn(self, step: Step) -> None:
        for part in self._parts:
            if self.mode != "off" or part.settling:
                part.learn(step)

    def reset(self) -> None:
        for part in self._parts:
            part.reset(under(part.name, self._model.learned))

    def save(self) -> Model:
        learned = {key: array.copy() for part in self._parts for key, array in prefixed(part.name, part.save()).items()}
        model, decoder = self._model, self._classes.learner.decoder
        calibration = model.calibration or (None if decoder is model.decoder else model.decoder)
        saved = Model(model.info, self._aligner.reference, self._classes.patterns.copy(), decoder, learned, calibration)
        return saved.with_info(learned_fingerprints=tuple(self._classes.fingerprints))

    def report(self) -> AdaptationStatus:
        fields = {name: value for part in self._parts for name, value in part.report().items()}
        return AdaptationStatus(mode=self.mode, **fields)

    @property
    def notices(self) -> list[Notice | None]:
        return [part.notice for part in self._parts]

    def mark(self, marker: Marker) -> None:
        for part in self._parts:
            part.mark(marker)

    def restart(self) -> None:
        for part in self._parts:
            part.restart()
