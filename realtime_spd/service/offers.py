"""What a newcomer can choose from: the paradigms, and whether these electrodes can serve each."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import UserError
from ..paradigms import PARADIGMS, settings_from, untrained_model
from .calibration.plan import Options, make_plan
from .calibration.protocols import named_protocol, protocol_of
from .workspace import Workspace


def paradigm_offers(channels: Sequence[str], workspace: Workspace) -> list[Mapping[str, Any]]:
    """`seconds` is the longest that the usual calibration takes, and the quickest comes first."""
    offers: list[Mapping[str, Any]] = []
    for name, paradigm in PARADIGMS.items():
        protocol = protocol_of(name)
        offer = {"name": name, "title": paradigm.title, "protocol": protocol}
        try:
            plan = make_plan(named_protocol(workspace, protocol, {}, None), {}, workspace.root, Options(), None)
        except UserError as error:  # The data folder has a protocol of that name, with a mistake in it.
            offers.append({**offer, "warning": str(error)})
            continue
        offers.append(
            {
                **offer,
                "warning": paradigm.montage_warning(channels),
                "stimulus": plan.stimulus.kind if plan.stimulus else None,
                "needs_calibration": untrained_model(plan.settings) is None,
                "seconds": round(sum(phase.duration for phase in plan.protocol.phases())),
            }
        )
    return sorted(offers, key=lambda offer: offer.get("seconds", math.inf))


def usual_targets() -> dict[str, float]:
    return settings_from(PARADIGMS["ssvep"].response.usual_changes).targets
