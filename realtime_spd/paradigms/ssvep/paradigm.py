"""SSVEP: the visual cortex follows a flickering target that is looked at."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ...classifiers.decoder import ClassDecoder
from ...classifiers.learner import Learner
from ...engine.model import Model
from ...engine.paradigm import ClassMarkers, Parts
from ...engine.portable import uncalibrated_info
from ...engine.task import Task
from ...errors import UserError, listing
from ...geometry import Array
from ...interface.feed import Stimulus
from ...interface.settings import REST, DecodingSettings, Settings, is_rest, override
from ...signal.eeg.channels import Sites
from ...signal.eeg.trials import class_markers, marker_key
from ...signal.setup import Setup
from ..sustained.covariances import BandCovariances
from ..sustained.paradigm import Sustained
from .background import Background
from .decoder import FlickerDecoder
from .lines import FlickerLines
from .policy import FlickerPolicy
from .rhythms import Rhythms
from .simulated import Flicker
from .spectrum import line_spectrum, misplaced_peaks, suited_targets
from .targets import check_targets

_MARGIN_HZ = 2.0  # Of the broad band beyond the targets, for their background.
_HIGHEST_SHARE = 0.48  # Of the rate.
_NARROW_HZ = 0.5


class FlickerTask(Task):
    protocol = "ssvep"
    response = Flicker

    def suited_targets(
        self, settings: DecodingSettings, resting: Array, rate: float, refresh_hz: float
    ) -> dict[str, float]:
        return suited_targets(list(settings.targets), resting, rate, refresh_hz, settings.signal.window)

    def stimulus(self, settings: DecodingSettings) -> Stimulus:
        return Stimulus(kind="flicker", targets=settings.targets)

    def instruction(self, label: str) -> str:
        return "Look at the cross, away from every target." if is_rest(label) else f"Look steadily at {label}."


class Ssvep(Sustained):
    name, title = "ssvep", "SSVEP"
    defaults = {
        "signal": {"band": (8, 48), "bank_order": 2},
        "training": {"start": 1, "end": 5},
        "commands": {"false_per_minute": 0.5},
    }
    sites = Sites(r"(o|po|poo|oi|i|ppo|p)(z|\d+h?)", 2)
    essential_sites = Sites(r"(o|po|poo|oi|i)(z|\d+h?)", 1)
    site_remedy = "Oz, or O1 and O2"
    usual_threshold, least_threshold = 0.88, 0.83
    tolerated_late_share = 0.2
    has_targets = True
    reaction = 0.5
    rests_between_cues = False  # Eyes may stay on a target.
    figures = ("confusion", "timeline", "control", "spectra")
    task = FlickerTask()
    method = (
        "Each window's canonical correlations with sines at the targets' frequencies and their second harmonics were "
        "compared with the participant's running background at neighbouring frequencies, and combined with the power "
        "through a complex spatial filter learned for each frequency. This score was added to "
        "those of a discriminant on the correlations and of covariances in a narrow band about each target "
        "(Kalunga et al. 2016)"
    )

    def extractor(self, setup: Setup) -> BandCovariances:
        """A classifier that takes windows finds the lines itself, and decides alone."""
        if setup.takes_windows:
            return super().extractor(setup)
        return FlickerLines(setup, background := Background(setup), Rhythms(setup, background))

    def parts(self, model: Model, learner: Learner) -> Parts:
        if (setup := model.info.setup()).takes_windows:
            return super().parts(model, learner)
        background = Background(setup)
        rhythms = Rhythms(setup, background)
        return Parts(FlickerLines(setup, background, rhythms), FlickerPolicy(model, learner), (background, rhythms))

    def decoder(self, setup: Setup) -> ClassDecoder:
        return super().decoder(setup) if setup.takes_windows else FlickerDecoder(setup)

    def check(self, settings: DecodingSettings) -> None:
        super().check(settings)
        check_targets(settings.targets, settings.signal.window)

    def completed(self, settings: DecodingSettings, rate: float) -> DecodingSettings:
        hertz, highest = settings.targets.values(), _HIGHEST_SHARE * rate
        if max(hertz) + _NARROW_HZ >= highest:
            raise UserError(f"A rate of {rate:g} Hz cannot carry a target at {max(hertz):g} Hz. Use a slower flicker.")
        low, high = settings.signal.band
        band = min(low, min(hertz) - _MARGIN_HZ), min(max(high, max(hertz) + _MARGIN_HZ), highest)
        bank = settings.signal.bank or [(each - _NARROW_HZ, each + _NARROW_HZ) for each in hertz]
        return override(
            settings, {"signal": {"band": band, "bank": [] if Setup(settings, rate, 0).takes_windows else bank}}
        )

    def uncalibrated(
        self, settings: DecodingSettings, channels: Sequence[str], rate: float, known: Model | None
    ) -> Model | None:
        if settings.decoder == "custom":
            return None
        settings, size = override(self.completed(settings, rate), {"signal": {"bank": []}}), len(channels)
        info = uncalibrated_info(settings, channels, rate, [*settings.targets, REST])
        patterns = np.zeros((len(info.class_markers), 1, size, size))
        return Model(info, np.eye(size)[None], patterns, FlickerDecoder(info.setup()))

    def classes(self, counts: Mapping[str, int], settings: Settings) -> ClassMarkers:
        named = [*settings.targets, *[REST] * (REST in map(marker_key, counts))]
        cued = class_markers(settings.classes or {name: name for name in named})
        if {name for name in cued if not is_rest(name)} != set(settings.targets):
            raise UserError(
                f"The classes ({listing(cued, 16)}) must be the targets ({listing(settings.targets)}) and, if you "
                "wish, rest. Give each target a --class NAME=MARKER and a --target NAME=HZ of the same name."
            )
        cued = self._with_free_rest(cued, counts)
        return cued if any(map(is_rest, cued)) else cued | {REST: ()}

    def trial_spectrum(self, samples: Callable[[], Array], rate: float) -> Array | None:
        return line_spectrum(samples(), rate)

    def stimulus_doubt(self, settings: DecodingSettings, spectra: Mapping[str, Sequence[Array]]) -> str | None:
        return misplaced_peaks(settings.targets, spectra)
