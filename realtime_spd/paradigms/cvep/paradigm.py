"""c-VEP: the visual cortex follows the pseudo-random flicker of the item that is looked at."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from ... import limits
from ...engine.paradigm import ClassMarkers, TrialFinder
from ...errors import UserError
from ...interface.feed import Stimulus
from ...interface.settings import DecodingSettings, MarkerTable, Settings
from ...signal.eeg.channels import Sites
from ...signal.eeg.flashes import ATTEND, LIGHT, NONTARGET, TARGET
from ...signal.eeg.stream import Marker
from ...signal.eeg.trials import Trial, describe_markers, marker_key
from ...signal.framing import Framing
from ...signal.setup import Setup
from ..selection.lag import LagBelief
from ..selection.paradigm import Selecting, SelectionTask
from .decoder import CodeDecoder
from .edges import ROW_RATE
from .simulated import CodeResponse
from .stretches import RULES, CodeStretches

_MOST_ITEMS = 64
_MARKERS = (
    "c-VEP needs a light:A,B,C marker for each frame, with the items that are light, and attend:A before each "
    "selection whose item is known."
)


class CodeTask(SelectionTask):
    protocol = "cvep"
    response = CodeResponse

    def stimulus(self, settings: DecodingSettings) -> Stimulus:
        return Stimulus(kind="codes", grid=list(map(list, settings.selection.grid)), seconds=settings.selection.seconds)

    def training_classes(self, classes: MarkerTable) -> MarkerTable:
        return {}

    def instruction(self, label: str) -> str:
        return f"Look steadily at {label}."


class Cvep(Selecting):
    name, title = "cvep", "c-VEP"
    defaults = {
        "signal": {"band": (2, 45), "filter_order": 2, "window": 0.5},
        "training": {"start": 0, "end": 5},
        "adaptation": {"prior": 30},
        "selection": {"confidence": 0.93},
    }
    decoders = ("tslda",)
    sites = Sites(r"(o|po|poo|oi|i)(z|\d+h?)|p[z3478]", 6)
    essential_sites = Sites(r"(o|po|poo|oi|i)(z|\d+h?)", 2)
    site_remedy = "two or more at the back of the head, such as Oz, O1, O2 and POz"
    rules = RULES
    tolerated_jitter, tolerated_late_share = 0.004, 0.05
    figures = ("selection_times", "response")
    task = CodeTask()
    method = (
        "The signal was whitened by a vector autoregression, and compared with each item's predicted response: the sum "
        "of a learned response to each edge of its code (reconvolution, Thielen et al. 2021)"
    )

    def lag_step(self, setup: Setup) -> float:
        return 0.5 / ROW_RATE

    def limit(self, settings: DecodingSettings) -> float:
        return settings.selection.seconds

    def delay(self, settings: DecodingSettings) -> float:
        return settings.signal.hop

    def live_extractor(self, setup: Setup, lag: LagBelief) -> CodeStretches:
        return CodeStretches(setup, lag)

    def extractor(self, setup: Setup) -> CodeStretches:
        return CodeStretches(setup, self.lag(setup), training=True)

    def decoder(self, setup: Setup) -> CodeDecoder:
        return CodeDecoder(setup)

    def check(self, settings: DecodingSettings) -> None:
        if settings.decoder not in self.decoders:
            raise UserError("c-VEP has one decoder, its reconvolution model. Leave out --decoder and --classifier.")
        limits.require_at_most(sum(map(len, settings.selection.grid)), _MOST_ITEMS, "Items in a c-VEP grid")

    def classes(self, counts: Mapping[str, int], settings: Settings) -> ClassMarkers:
        """Only the attended item's flicker is learned from."""
        keys = set(map(marker_key, counts))
        for prefix in (LIGHT, ATTEND):
            if not any(key.startswith(prefix) for key in keys):
                others = {text: count for text, count in counts.items() if not self.is_stimulus(text)}
                found = f" Other markers found: {describe_markers(others)}." if others else ""
                raise UserError(f"There is no {prefix} marker. {_MARKERS}{found}")
        return {TARGET: (TARGET,), NONTARGET: ()}

    def find_trials(
        self, markers: Iterable[Marker], labels: Mapping[str, int], settings: DecodingSettings
    ) -> list[Trial]:
        """One for each selection whose cued item was shown."""
        trials = []
        for selection, own in groupby((lit for lit, _ in self._stimuli(markers, labels)), lambda lit: lit.selection):
            first, *_, last = [lit.time for lit in own] * 2
            if selection.attended in selection.items:
                trials.append(Trial(0, first, first, last, last, selection.began))
        return trials

    def trial_finder(self, trials: Sequence[Trial], framing: Framing) -> TrialFinder:
        by_start = {trial.group: index for index, trial in enumerate(trials)}
        return lambda seen: -1 if seen.features is None else by_start.get(seen.stimulus.selection.began, -1)
