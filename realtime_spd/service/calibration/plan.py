"""What one calibration will do, settled before it starts."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec

from ...engine.model import Model
from ...engine.paradigm import Paradigm
from ...engine.registry import paradigm_of, settings_from
from ...errors import UserError, listing
from ...interface.feed import Stimulus
from ...interface.settings import REST, DecodingSettings, Settings, is_rest, merged, override
from ...signal.eeg.trials import FREE_REST, labels_by_marker, marker_key
from ..config import Config, Task
from ..stored import StoredModel
from .protocol import Phase, Protocol

START_WORDS = ("starter", "nothing")
_OWN_CLASSIFIER = "custom"
_SELECTION_STIMULI = ("flashes", "codes")


@dataclass(frozen=True)
class Options:
    """As in a `calibrate` request. With `force`, a failed check only warns.

    `start_word` is one of `START_WORDS`, for what training begins from. It gives no feedback.
    """

    follow: bool = False
    force: bool = False
    wait: bool = False
    keep_better: bool = False
    needs_screen: bool = False
    start_word: str | None = None


@dataclass(frozen=True)
class Plan:
    """With a `start` model there is feedback: it decodes, and learns meanwhile."""

    protocol: Protocol
    settings: Settings
    model_path: Path
    options: Options
    start: StoredModel | None = None

    @cached_property
    def paradigm(self) -> Paradigm:
        return paradigm_of(self.settings)

    @cached_property
    def stimulus(self) -> Stimulus | None:
        return self.paradigm.task.stimulus(self.settings)

    @property
    def selects(self) -> bool:
        """Whether a trial is the selection of an item, and not a state to hold."""
        return _selects(self.stimulus)

    @cached_property
    def _labels(self) -> dict[str, str]:
        names = self.protocol.class_names
        return {key: names[label] for key, label in labels_by_marker(self.protocol.class_markers()).items()}

    def label_of(self, marker: str) -> str | None:
        """The class or item that a marker cues."""
        if prefix := self.paradigm.task.cue_marker(""):
            return marker.strip()[len(prefix) :].strip() if marker_key(marker).startswith(prefix) else None
        return self._labels.get(marker_key(marker))

    def marker_of(self, phase: Phase) -> str | None:
        """The class is marked at its cue; imagery follows on from the cue and has no marker."""
        if phase.label is None:
            return phase.phase
        return (
            None
            if phase.phase == "imagery"
            else FREE_REST
            if phase.free
            else self.paradigm.task.cue_marker(phase.label)
        )

    def cue_markers(self) -> list[str]:
        if prefix := self.paradigm.task.cue_marker(""):
            return [f"{prefix}ITEM"]
        return [marker for markers in self.protocol.class_markers().values() for marker in markers]

    @property
    def head_start(self) -> StoredModel | None:
        """The start model, if training can begin from it. A user's own classifier takes no head start."""
        usable = self.start and _OWN_CLASSIFIER not in (self.start.model.settings.decoder, self.settings.decoder)
        return self.start if usable and self.paradigm.starts_from_others else None

    def training_settings(self) -> Settings:
        classes = self.paradigm.task.training_classes(
            {name: [*own] for name, own in self.protocol.class_markers().items()}
        )
        # The samples that are kept have their names already.
        return msgspec.structs.replace(override(self.settings, {"classes": classes}), names=None)


def make_plan(protocol: Protocol, config: Config, path: Path, options: Options, start: StoredModel | None) -> Plan:
    """The protocol's paradigm, targets and grid win over the start model's, and those over the user's."""
    if protocol.feedback and start is None:
        raise UserError("Feedback needs a model. Load one, or name one to start from.")
    task, defaults = merged(config.task, task_of(start.model.settings) if start else {}), {}
    if start and paradigm_of(start.model.settings).starts_from_others:
        # The start model's classes can be carried over only in its own bands.
        defaults = {"signal": {"band": start.model.settings.signal.band}}
    if protocol.targets or protocol.paradigm not in ("auto", paradigm_in(task)):
        task = {name: value for name, value in task.items() if name not in ("paradigm", "targets")}
    settings = config.for_task(merged(task, protocol.task()), defaults).training_settings
    if settings.decoder == _OWN_CLASSIFIER and config.classifier is None:
        raise UserError("The decoder `custom` is a classifier of your own. Name it with --classifier.")
    stimulus = paradigm_of(settings).task.stimulus(settings) or Stimulus()
    if _selects(stimulus):
        protocol = protocol.spelling(stimulus.grid, paradigm_of(settings).task.trial_seconds(settings, protocol.rounds))
    elif protocol.text or protocol.grid:
        raise UserError(
            'The protocol has a text or a grid, but nothing flashes. Add paradigm = "cvep" or paradigm = "p300".'
        )
    else:
        protocol = _with_classes(protocol, stimulus.targets, start.model if start else None)
    if not options.follow:
        protocol.check_fits(settings)
    if start:
        _check_start(start.model, settings, () if _selects(stimulus) else protocol.class_names)
    return Plan(protocol, settings, path, options, start)


def task_of(settings: DecodingSettings) -> Task:
    """The settings that say what the participant is shown."""
    return {"paradigm": settings.paradigm, "targets": settings.targets, "selection": {"grid": settings.selection.grid}}


def paradigm_in(task: Task) -> str:
    """Asked before a protocol has added the targets without which the settings would be refused."""
    if "paradigm" in task:
        return override(Settings(), {"paradigm": task["paradigm"]}).paradigm
    return settings_from({"targets": task.get("targets")}).paradigm


def _selects(stimulus: Stimulus | None) -> bool:
    return stimulus is not None and stimulus.kind in _SELECTION_STIMULI


def _with_classes(protocol: Protocol, targets: dict[str, float], start: Model | None) -> Protocol:
    if protocol.classes is None and start and not targets:
        cued = [name for name in start.classes if not (is_rest(name) and protocol.free_rest)]
        return override(protocol, {"classes": cued if len(cued) > 1 else start.classes})
    protocol = override(protocol, {"targets": targets})
    if targets and {*protocol.class_names, REST} != {*targets, REST}:
        raise UserError(
            f"The classes ({listing(protocol.class_names)}) are not the targets ({listing(targets)}). "
            'Name the same ones, or give the protocol its own paradigm, as in paradigm = "imagery".'
        )
    return protocol


def _check_start(model: Model, settings: Settings, classes: tuple[str, ...]) -> None:
    theirs, remedy = model.settings, "Start from another model, or use another protocol."
    if theirs.paradigm != settings.paradigm:
        raise UserError(f"The start model is for {theirs.paradigm}, and the protocol for {settings.paradigm}. {remedy}")
    if theirs.targets != settings.targets:
        raise UserError(f"The start model's targets are {theirs.targets}, not {settings.targets}. {remedy}")
    if unknown := [name for name in classes if name not in model.classes and not is_rest(name)]:
        raise UserError(f"The start model knows {listing(model.classes)}, but not {listing(unknown)}. {remedy}")
