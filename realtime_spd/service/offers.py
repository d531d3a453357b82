"""What a newcomer can choose from: the paradigms that these electrodes can serve, and frequencies that suit them."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..engine.portable import untrained_model
from ..engine.registry import paradigm_of, paradigms, settings_from
from ..errors import UserError
from ..geometry import Array
from ..interface.settings import override
from ..io.files.starter import load_starter
from ..paradigms.imagery.others import suits
from ..signal.eeg.channels import eeg_names, select_channels
from ..signal.eeg.stream import Source
from ..signal.inspection import centred_electrodes
from .calibration.plan import Options, make_plan
from .calibration.protocols import named_protocol
from .config import Config
from .recent import RecentSignal
from .workspace import Workspace

_RESTING_SECONDS = 20.0
_USUAL_TARGETS = {"left": 13.0, "right": 17.0, "up": 21.0}
_USUAL_REFRESH_HZ = 60.0

Targets = dict[str, float]


class RestingSignal:
    """The last seconds of EEG during which no stimulus was shown. They reveal the person's own rhythms."""

    def __init__(self) -> None:
        self._whose: tuple[str, Source] | None = None
        self._recent = RecentSignal(1.0)

    def add(self, visit: str, source: Source, samples: Array, stamps: Array) -> None:
        if (visit, source) != self._whose:
            self._whose, self._recent = (visit, source), RecentSignal(source.rate, _RESTING_SECONDS)
        self._recent.add(samples, stamps, 0.0)

    def chooser(
        self, visit: str, source: Source | None, current: Mapping[str, float], refresh_hz: float
    ) -> Callable[[], Targets]:
        """A function for another thread. It gives the `current` targets, or the usual ones, frequencies that suit."""
        targets = dict(current or _USUAL_TARGETS)
        if source is None:
            return lambda: targets
        # With no EEG at rest, the choice goes by the screen alone.
        raw = (
            self._recent.arrays(_RESTING_SECONDS)[0]
            if (visit, source) == self._whose
            else np.empty((0, len(source.channels)))
        )

        def choose() -> Targets:
            settings = settings_from({"targets": targets})
            used = select_channels(source.name, eeg_names(source), "auto", {}, paradigm_of(settings).sites)
            _, samples, missing, _ = centred_electrodes(source, raw, used)
            resting, refresh = np.where(missing, np.nan, samples), refresh_hz or _USUAL_REFRESH_HZ
            return paradigm_of(settings).task.suited_targets(settings, resting, source.rate, refresh)

        return choose


def paradigm_offers(
    channels: Sequence[str], workspace: Workspace, targets: Callable[[], Targets]
) -> list[dict[str, Any]]:
    """`seconds` is the longest that the usual calibration takes, and the quickest comes first."""
    offers, starter = [], load_starter()
    for name, paradigm in (each for each in paradigms().items() if each[1].task.protocol):
        offer: dict[str, Any] = {"name": name, "title": paradigm.title, "protocol": paradigm.task.protocol}
        try:
            protocol = named_protocol(workspace, offer["protocol"], {}, None)
            protocol = override(protocol, {"targets": targets() if protocol.targets else None})
            plan = make_plan(protocol, Config({}), workspace.root, Options(), None)
            offer |= {
                "warning": paradigm.montage_warning(channels),
                "stimulus": plan.stimulus.kind if plan.stimulus else None,
                "needs_calibration": untrained_model(plan.settings) is None,
                "has_starter": name == starter.paradigm and suits(starter, channels),
                "seconds": round(sum(phase.duration for phase in plan.protocol.phases())),
                "targets": plan.settings.targets,
            }
        except UserError as error:  # A mistake in the data folder's protocol of that name, or too slow a screen.
            offer["warning"] = str(error)
        offers.append(offer)
    return sorted(offers, key=lambda offer: offer.get("seconds", math.inf))
