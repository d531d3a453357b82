"""P300: a flash of what a person attends to evokes a wave that other flashes do not."""

import math
from collections.abc import Iterable, Mapping, Sequence

from ...adaptation.learner import Learner
from ...adaptation.teacher import Teacher
from ...config.settings import DecodingSettings, MarkerTable, Settings, override
from ...eeg.channels import Sites
from ...eeg.classes import candidates, which_markers
from ...eeg.flashes import ATTEND, FLASH, NONTARGET, TARGET, FlashLog, target_label
from ...eeg.stream import Marker
from ...eeg.trials import Trial, class_markers, marker_key
from ...errors import UserError
from ...messages.feed import AdaptMode, Stimulus
from ...model import Model
from ...signal.framing import Framing
from ...signal.setup import Setup
from ..base import ClassMarkers, Paradigm, Parts, TrialFinder
from ..selection.accumulate import Accumulate
from .decoder import FlashConstants, FlashDecoder
from .epochs import EpochConstants, FlashEpochs
from .simulated import Evoked
from .tally import TallyConstants
from .teacher import FlashTeacher


class P300(Paradigm):
    name, title = "p300", "P300"
    defaults = {
        "signal": {"band": (0.5, 20), "window": 0.75},
        "training": {"start": 0, "end": 2},
        "adaptation": {"prior": 30},
    }
    sites = Sites(r"(f|fc|c|cp|p|po|o)z|(c|cp|p)[34]|(p|po)[78]|po[34]|o[12]", 6)
    essential_sites = Sites(r"(c|cp|p|po|o|tp)(z|\d+h?)", 1)
    site_remedy = "Cz, Pz, PO7 and PO8"
    constants = (EpochConstants, FlashConstants, TallyConstants)
    scoring = "flashes"
    figures = ("waveforms", "rounds")
    response = Evoked
    method = (
        "Each epoch was summarised by its covariance with the classes' templates after xDAWN filtering (Barachant and "
        "Congedo 2014), and that score was added to that of a discriminant with a block-Toeplitz noise covariance "
        "(Sosulski and Tangermann 2022)"
    )

    def extractor(self, setup: Setup) -> FlashEpochs:
        return FlashEpochs(setup)

    def decoder(self, setup: Setup) -> FlashDecoder:
        return FlashDecoder(setup)

    def parts(self, model: Model, learner: Learner) -> Parts:
        return Parts(self.extractor(setup := model.info.setup()), Accumulate(setup, learner))

    def teacher(self, model: Model, mode: AdaptMode) -> Teacher:
        return FlashTeacher(model.info.setup()) if mode == "supervised" else Teacher()

    def check_mode(self, mode: str) -> None:
        if mode == "self":
            raise UserError("P300 has no self mode, as one flash is never sure enough. Use recenter or supervised.")

    def completed(self, settings: DecodingSettings, rate: float) -> DecodingSettings:
        return override(settings, {"signal": {"bank": []}})

    def classes(self, counts: Mapping[str, int], settings: Settings) -> ClassMarkers:
        """Of an oddball's two markers, the rarer is the target."""
        keys, found = set(map(marker_key, counts)), candidates(counts)
        if settings.classes:
            target_label(list(settings.classes))
            return class_markers(settings.classes)
        if any(key.startswith(ATTEND) for key in keys) or {TARGET, NONTARGET} <= keys:
            return {NONTARGET: (NONTARGET,), TARGET: (TARGET,)}
        if any(key.startswith(FLASH) for key in keys):
            raise UserError("There are flashes, but no attend:ITEM marker says which item the person attended to.")
        if len(found) == 2 and 2 * min(found.values()) < max(found.values()):
            rare, common = sorted(found, key=found.__getitem__)
            return {NONTARGET: (common,), TARGET: (rare,)}
        raise which_markers(counts, "--class target=2 --class nontarget=1")

    def find_trials(
        self, markers: Iterable[Marker], labels: Mapping[str, int], settings: DecodingSettings
    ) -> list[Trial]:
        flashes, trials = FlashLog(labels), []
        for marker in markers:
            flashes.mark(marker)
        while math.isfinite(flashes.next_time):
            flash = flashes.pop()
            start = flash.time + settings.training.start
            stop = start + settings.signal.window + 2 * settings.signal.hop
            if flash.label is not None:
                trials.append(
                    Trial(flash.label, flash.time, start, stop, stop, flash.selection if flash.items else None)
                )
        return trials

    def trial_finder(self, trials: Sequence[Trial], framing: Framing) -> TrialFinder:
        by_onset = {trial.onset: index for index, trial in enumerate(trials)}
        return lambda observation: by_onset.get(observation.flash.time, -1) if observation.flash else -1

    def stimulus(self, settings: DecodingSettings) -> Stimulus:
        selection = settings.selection
        return Stimulus(
            kind="flashes",
            grid=list(map(list, selection.grid)),
            flash=selection.flash,
            gap=selection.gap,
            limit=selection.limit,
        )

    def cue_marker(self, label: str) -> str:
        return ATTEND + label

    def is_stimulus(self, marker: str) -> bool:
        return marker_key(marker).startswith(FLASH)

    def training_classes(self, classes: MarkerTable) -> MarkerTable:
        return classes if TARGET in map(marker_key, classes) and len(classes) == 2 else {}

    def instruction(self, label: str) -> str:
        return f"Look at {label}, and count its flashes silently."
