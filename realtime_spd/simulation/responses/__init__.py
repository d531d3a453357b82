"""How the simulated participant responds to a task. A paradigm names its response here."""

from collections.abc import Mapping
from typing import Any

from ...data.settings import DecodingSettings, Settings, override
from ...paradigms import paradigm_of, settings_from
from .base import Response
from .evoked import Evoked
from .flicker import Flicker
from .motor import Motor

RESPONSES: dict[str, type[Response]] = {"motor": Motor, "flicker": Flicker, "evoked": Evoked}


def response_to(settings: DecodingSettings) -> type[Response]:
    return RESPONSES[paradigm_of(settings).response]


def simulated_changes(changes: Mapping[str, Any]) -> dict[str, Any]:
    """The user's changes, over what the simulator assumes where they have said nothing."""
    usual = response_to(override(Settings(), {"paradigm": changes.get("paradigm")})).usual_changes
    return usual | {name: value for name, value in changes.items() if value is not None}


def simulated_settings(changes: Mapping[str, Any]) -> Settings:
    return settings_from(simulated_changes(changes))
