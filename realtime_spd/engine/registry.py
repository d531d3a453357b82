"""The one registry of paradigms, and settings as each of them would have them."""

import logging
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Any

import msgspec

from ..classifiers import can_learn
from ..classifiers.custom import wants_windows
from ..errors import UserError, listing
from ..interface.settings import LIVE_TABLES, DecodingSettings, Settings, normalized, override
from .paradigm import Paradigm, known_sites

if TYPE_CHECKING:
    from .model import Model

log = logging.getLogger(__name__)

GROUP = "realtime_spd.paradigms"


@cache
def _entry_points() -> dict[str, EntryPoint]:
    return {each.name.lower(): each for each in entry_points(group=GROUP)}


@cache
def paradigm_named(name: str) -> Paradigm:
    """Only the paradigm that is asked for is imported. A name in a file can never import more than an entry point."""
    if name not in (known := _entry_points()):
        raise UserError(
            f"There is no paradigm {name!r:.80}; the choices are {listing(sorted(known))}. "
            "If it comes from a package, install that package."
        )
    try:
        paradigm = known[name].load()()
    except Exception as error:  # Another package's code can raise anything.
        raise UserError(f"The paradigm {name} cannot be loaded from {known[name].value}: {error!r}") from error
    if not isinstance(paradigm, Paradigm):
        raise UserError(f"The paradigm {name} is {known[name].value}, which is not a subclass of Paradigm.")
    return paradigm


@cache
def paradigms() -> dict[str, Paradigm]:
    """All that are installed. A broken one is left out, so that it cannot stop the others."""
    found = {}
    for name in sorted(_entry_points()):
        try:
            found[name] = paradigm_named(name)
        except UserError as error:
            log.warning("%s", error)
    return found


def paradigm_of(settings: DecodingSettings) -> Paradigm:
    return paradigm_named(settings.paradigm)


def settings_from(changes: Mapping[str, Any], classifier: Any = None) -> Settings:
    """The paradigm's defaults under the user's `changes`. Targets imply SSVEP, and a `classifier` its own input."""
    changes = normalized(Settings(), changes)
    if classifier is not None:
        changes.setdefault("decoder", "custom")
        changes.setdefault("takes", "windows" if wants_windows(classifier) else "covariances")
    if changes.get("targets"):
        changes.setdefault("paradigm", "ssvep")
    paradigm = paradigm_of(override(Settings(), {"paradigm": changes.get("paradigm")}))
    if changes.get("targets") and not paradigm.has_targets:
        raise UserError(f"Targets are for SSVEP, but the paradigm is {changes['paradigm']}. Give one or the other.")
    settings = override(override(Settings(), paradigm.defaults), changes)
    if "mode" not in changes.get("adaptation", {}) and not can_learn(settings.decoder, classifier):
        settings = override(settings, {"adaptation": {"mode": "recenter"}})  # This decoder cannot move its classes.
    paradigm.check(settings)
    return settings


def with_overrides(model: "Model", changes: Mapping[str, Any]) -> "Model":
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
    warnings = {each.title: each.montage_warning(channels) for each in paradigms().values()}
    served = [title for title, warning in warnings.items() if not warning]
    summary = [f"These electrodes can serve: {', '.join(served)}."] if served else []
    return summary + [warning for warning in warnings.values() if warning]
