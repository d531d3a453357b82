"""The model in use: where it came from, fitting it to the amplifier, and how it adapts."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ..engine.model import Model
from ..engine.pipeline import LivePipeline, check_mode
from ..engine.portable import fitted_to, map_to_model
from ..engine.registry import paradigm_of
from ..engine.session import Adapting, Reset, Unloaded
from ..errors import UserError
from ..interface.feed import AdaptMode, ModelStatus, Stimulus
from ..interface.notices import Notice
from ..interface.notices import service as say
from .acquisition import Acquisition
from .config import Config
from .lsl_output import LslOutput
from .stored import StoredModel
from .visit import Visit
from .workspace import DEFAULT_PARTICIPANT

NO_MODEL = "No model is loaded. Calibrate, or load one."


class Models:
    """The operator's adaptation mode outlasts a model, but not a participant. `status` describes the model `in_use`.

    That is the one which was `loaded`, but under the name that it was last saved as.
    """

    def __init__(self, config: Config, visit: Visit, acquisition: Acquisition, outlets: LslOutput) -> None:
        self.in_use: StoredModel | None = None
        self.status: ModelStatus | None = None
        self._config, self._channels = config, config.settings.channels
        self._visit, self._acquisition, self._outlets = visit, acquisition, outlets
        self.has_stimulus = self.needs_flicker = False
        self.loaded: StoredModel | None = None
        self._mode: AdaptMode | None = None
        self._teaching = False
        self._unfit: str | None = None
        self._montage_warning: str | None = None

    @property
    def mismatch(self) -> str | None:
        return self._unfit or self._visit.session.mismatch

    def pipeline(self) -> LivePipeline:
        if (pipeline := self._visit.session.pipeline) is None:
            raise UserError("The model is waiting for an amplifier." if self.in_use else NO_MODEL)
        return pipeline

    def use(self, stored: StoredModel | None, checked: bool = True) -> None:
        """If `checked`, a model that does not fit the amplifier is refused, and nothing changes."""
        if stored:
            stored = replace(stored, model=self._config.prepared(stored.model), stored_settings=stored.own_settings)
            if checked and self._acquisition.flowing and (eeg := self._acquisition.eeg):
                map_to_model(eeg.source, fitted_to(stored.model, eeg.source, self._channels))
        elif self._visit.session.pipeline:
            self._visit.recorded.apply(Unloaded())
        self._describe(stored)
        self.loaded = stored
        kind = _stimulus(stored.model).kind if stored else ""
        self.has_stimulus, self.needs_flicker = bool(kind), kind == "flicker"
        self._acquisition.prefer_rate(stored.model.rate if stored and stored.model.info.people else None)
        self.fit(afresh=True)

    def fit(self, afresh: bool = False) -> None:
        """Some models take their channels or their rate from each connection."""
        eeg, running, self._unfit = self._acquisition.eeg, self._visit.session.pipeline, None
        model = self.in_use.model if self.in_use else None
        try:
            model = fitted_to(model, eeg.source, self._channels) if model and eeg else model
        except UserError as error:
            self._unfit = str(error)
        has_channels = model and ((eeg and not self._unfit) or model.info.people)
        if model and has_channels and (afresh or running is None or running.model.id != model.id):
            self._visit.recorded.load(model)
            self._montage_warning = paradigm_of(model.settings).montage_warning(model.channels)
            self._apply_mode()
        if eeg:
            self._outlets.describe(eeg, _labels(model) if model else [])

    def saved_as(self, path: Path) -> None:
        """Until a reset, the model in use goes by this name."""
        if self.in_use:
            self._describe(replace(self.in_use, path=path))

    def adapt(self, mode: AdaptMode) -> None:
        check_mode(self.pipeline().model, mode)
        self._mode, self._teaching = mode, False
        self._visit.recorded.apply(Adapting(mode))

    def forget_mode(self) -> None:
        self._mode = None

    def reset(self) -> None:
        self.pipeline()
        self._visit.recorded.apply(Reset())
        self._describe(self.loaded)

    def teach(self, stored: StoredModel, cues: Mapping[str, tuple[str, ...]]) -> None:
        """Decode with this model, and let it learn from each class's `cues` until `stop_teaching`."""
        known = stored.model.info.class_markers
        markers = {name: own if cues.get(name, (name,)) == (name,) else cues[name] for name, own in known.items()}
        if markers != known:
            stored = replace(stored, model=stored.model.with_info(class_markers=markers))
        if stored is not self.in_use:
            self.use(stored)
        self._teaching = True
        self._apply_mode()

    def stop_teaching(self) -> None:
        if self._teaching:
            self._teaching = False
            self._apply_mode()

    def notices(self) -> list[Notice | None]:
        if self.in_use is None:
            return []
        info, session, participant = self.in_use.model.info, self._visit.session, self._visit.participant
        notices: list[Notice | None] = []
        if session.channel_map and session.channel_map.notice:
            notices.append(say.CHANNELS_MATCHED(how=str(session.channel_map.notice)))
        if pipeline := session.pipeline:
            notices += [*pipeline.notices, say.UNFIT_MONTAGE(why=why) if (why := self._montage_warning) else None]
            if self._mode and self._mode != pipeline.mode and not self._teaching:
                notices.append(say.MODE_UNAVAILABLE(wanted=self._mode, mode=pipeline.mode))
        if info.participant and info.participant.casefold() not in (DEFAULT_PARTICIPANT, participant.casefold()):
            notices.append(say.FOREIGN_MODEL(owner=info.participant, participant=participant))
        if info.verdict and not (info.verdict.above_chance and info.verdict.trusted):
            notices.append(say.MODEL_UNTRUSTED() if info.verdict.above_chance else say.MODEL_AT_CHANCE())
        return notices

    def _apply_mode(self) -> None:
        if (pipeline := self._visit.session.pipeline) is None:
            return
        wishes: list[AdaptMode | None] = ["supervised" if self._teaching else None, self._mode]
        own = pipeline.model.settings.adaptation.mode
        mode = next((wish for wish in wishes if wish and _allows(pipeline.model, wish)), own)
        if mode != pipeline.mode:
            self._visit.recorded.apply(Adapting(mode))

    def _describe(self, stored: StoredModel | None) -> None:
        self.in_use, self.status = stored, None
        if stored:
            name, has_report = self._visit.workspace.describe(stored.path) if stored.path else (None, False)
            self.status = ModelStatus(name, stored.model.info.created, stored.model.info.verdict, has_report)


def _stimulus(model: Model) -> Stimulus:
    return paradigm_of(model.settings).task.stimulus(model.settings) or Stimulus()


def _labels(model: Model) -> list[str]:
    """All that a decision may be about: the items of the model's grid, if it has one, and its classes."""
    return list(dict.fromkeys([*(item for row in _stimulus(model).grid for item in row), *model.classes]))


def _allows(model: Model, mode: AdaptMode) -> bool:
    try:
        check_mode(model, mode)
    except UserError:
        return False
    return True
