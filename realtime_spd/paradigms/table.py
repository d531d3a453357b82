"""The table of paradigms, and settings as each of them would have them."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from ..classifiers import CLASSIFIERS
from ..config.settings import LIVE_TABLES, DecodingSettings, Settings, normalized, override
from ..errors import UserError
from ..model import Model
from .base import Paradigm, known_sites
from .cvep.paradigm import Cvep
from .imagery.paradigm import Imagery
from .p300.paradigm import P300
from .ssvep.paradigm import Ssvep

log = logging.getLogger(__name__)

PARADIGMS: dict[str, Paradigm] = {each.name: each for each in (Cvep(), Imagery(), Ssvep(), P300())}


def paradigm_of(settings: DecodingSettings) -> Paradigm:
    return PARADIGMS[settings.paradigm]


def settings_from(changes: Mapping[str, Any]) -> Settings:
    """The paradigm's defaults under the user's `changes`. Targets imply SSVEP."""
    changes = normalized(Settings(), changes)
    if changes.get("targets") and changes.setdefault("paradigm", Ssvep.name) != Ssvep.name:
        raise UserError(f"Targets are for SSVEP, but the paradigm is {changes['paradigm']}. Give one or the other.")
    paradigm = paradigm_of(override(Settings(), {"paradigm": changes.get("paradigm")}))
    settings = override(override(Settings(), paradigm.defaults), changes)
    if "mode" not in changes.get("adaptation", {}) and not CLASSIFIERS[settings.decoder].adapts:
        settings = override(settings, {"adaptation": {"mode": "recenter"}})  # This decoder cannot move its classes.
    paradigm.check(settings)
    return settings


def with_overrides(model: Model, changes: Mapping[str, Any]) -> Model:
    """The model under those of the user's settings that may change after training."""
    changes = {table: own for table, own in normalized(Settings(), changes).items() if table in LIVE_TABLES}
    settings, commands = override(model.settings, changes), changes.get("commands", {})
    if "false_per_minute" in commands and "threshold" not in commands:
        if model.info.curve:
            unset = msgspec.structs.replace(settings.commands, threshold=None)
            settings = msgspec.structs.replace(settings, commands=unset)
        else:
            log.warning("false_per_minute has no effect on this model, which was not calibrated with rest.")
    return model.with_settings(settings)


def montage_advice(channels: Sequence[str]) -> list[str]:
    """What these electrodes can serve, and what to move for the rest. Nothing if their names do not say."""
    if not known_sites(channels):
        return []
    warnings = {each.title: each.montage_warning(channels) for each in PARADIGMS.values()}
    served = [title for title, warning in warnings.items() if not warning]
    summary = [f"These electrodes can serve: {', '.join(served)}."] if served else []
    return summary + [warning for warning in warnings.values() if warning]
