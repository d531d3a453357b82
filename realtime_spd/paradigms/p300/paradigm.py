"""P300: a flash of what a person attends to evokes a wave that other flashes do not."""

from collections.abc import Iterable, Mapping

from ...engine.paradigm import ClassMarkers
from ...errors import UserError
from ...interface.feed import Stimulus
from ...interface.settings import DecodingSettings, MarkerTable, Settings
from ...signal.eeg.channels import Sites
from ...signal.eeg.classes import candidates, which_markers
from ...signal.eeg.flashes import ATTEND, FLASH, NONTARGET, TARGET, target_label
from ...signal.eeg.stream import Marker
from ...signal.eeg.trials import Trial, class_markers, marker_key
from ...signal.setup import Setup
from ..selection.lag import LagBelief
from ..selection.paradigm import Selecting, SelectionTask
from .decoder import FlashDecoder
from .epochs import EPOCH_BINS, RULES, FlashEpochs
from .simulated import Evoked

_SPELLER_MARKERS = (
    "A speller sends flash:A,B,C at each flash, with the lit items, and attend:A before a selection whose item is "
    "known. BCI2000's states and BCI-Essentials' markers are read as they are; for numeric row and column codes, "
    "set codes.rows and codes.columns."
)
_TAIL_SECONDS = 0.4  # Beyond an epoch's end, for its margin of lags and for timestamps that come in bursts.


class FlashTask(SelectionTask):
    protocol = "p300"
    response = Evoked

    def stimulus(self, settings: DecodingSettings) -> Stimulus:
        selection = settings.selection
        return Stimulus(
            kind="flashes",
            grid=list(map(list, selection.grid)),
            flash=selection.flash,
            gap=selection.gap,
            limit=selection.limit,
        )

    def trial_seconds(self, settings: DecodingSettings, rounds: int) -> float:
        selection = settings.selection
        flashes = rounds * (len(selection.grid) + max(map(len, selection.grid)))
        return round(flashes * (selection.flash + selection.gap), 3)

    def training_classes(self, classes: MarkerTable) -> MarkerTable:
        return classes if TARGET in map(marker_key, classes) and len(classes) == 2 else {}

    def instruction(self, label: str) -> str:
        return f"Look at {label}, and count its flashes silently."


class P300(Selecting):
    name, title = "p300", "P300"
    defaults = {
        "signal": {"band": (0.5, 20), "window": 0.75},
        "training": {"start": 0, "end": 2},
        "adaptation": {"prior": 30},
        "selection": {"least_confidence": 0.5},
    }
    sites = Sites(r"(f|fc|c|cp|p|po|o)z|(c|cp|p)[34]|(p|po)[78]|po[34]|o[12]", 6)
    essential_sites = Sites(r"(c|cp|p|po|o|tp)(z|\d+h?)", 1)
    site_remedy = "Cz, Pz, PO7 and PO8"
    rules = RULES
    tolerated_jitter, tolerated_late_share = 0.01, 0.2
    figures = ("waveforms", "rounds")
    task = FlashTask()
    method = (
        "Each epoch was summarised by its covariance with the classes' templates after xDAWN filtering (Barachant and "
        "Congedo 2014), and that score was added to that of a discriminant with a block-Toeplitz noise covariance "
        "(Sosulski and Tangermann 2022)"
    )

    def lag_step(self, setup: Setup) -> float:
        return setup.framing.window_seconds / EPOCH_BINS

    def limit(self, settings: DecodingSettings) -> float:
        return settings.selection.limit

    def delay(self, settings: DecodingSettings) -> float:
        return settings.training.start + settings.signal.window

    def live_extractor(self, setup: Setup, lag: LagBelief) -> FlashEpochs:
        return FlashEpochs(setup, lag)

    def extractor(self, setup: Setup) -> FlashEpochs:
        return FlashEpochs(setup, self.lag(setup))

    def decoder(self, setup: Setup) -> FlashDecoder:
        return FlashDecoder(setup)

    def classes(self, counts: Mapping[str, int], settings: Settings) -> ClassMarkers:
        """Of an oddball's two markers, the rarer is the target."""
        keys, found = set(map(marker_key, counts)), candidates(counts)
        if settings.classes:
            target_label(list(settings.classes))
            return class_markers(settings.classes)
        if any(key.startswith(ATTEND) for key in keys) or {TARGET, NONTARGET} <= keys:
            return {NONTARGET: (NONTARGET,), TARGET: (TARGET,)}
        if any(key.startswith(FLASH) for key in keys):
            raise UserError(
                f"There are flashes, but no attend:ITEM marker says what the person attended to. {_SPELLER_MARKERS}"
            )
        if len(found) == 2 and 2 * min(found.values()) < max(found.values()):
            rare, common = sorted(found, key=found.__getitem__)
            return {NONTARGET: (common,), TARGET: (rare,)}
        raise UserError(f"{which_markers(counts, '--class target=2 --class nontarget=1')} {_SPELLER_MARKERS}")

    def find_trials(
        self, markers: Iterable[Marker], labels: Mapping[str, int], settings: DecodingSettings
    ) -> list[Trial]:
        trials = []
        for flash, label in self._stimuli(markers, labels):
            start = flash.time + settings.training.start
            stop = start + settings.signal.window + _TAIL_SECONDS
            if label is not None:
                trials.append(
                    Trial(label, flash.time, start, stop, stop, flash.selection.began if flash.items else None)
                )
        return trials
