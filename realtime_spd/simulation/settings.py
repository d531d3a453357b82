"""The settings that the simulator assumes where the user has given none."""

from collections.abc import Mapping
from typing import Any

from ..engine.registry import paradigm_of, settings_from
from ..interface.settings import Settings, override


def simulated_changes(changes: Mapping[str, Any]) -> dict[str, Any]:
    usual = paradigm_of(override(Settings(), {"paradigm": changes.get("paradigm")})).task.response.usual_changes
    return usual | {name: value for name, value in changes.items() if value is not None}


def simulated_settings(changes: Mapping[str, Any]) -> Settings:
    return settings_from(simulated_changes(changes))
