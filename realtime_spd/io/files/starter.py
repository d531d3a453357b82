"""The shipped model of other people's imagery, and models that need no calibration."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ...engine.model import Model
from ...engine.portable import untrained_model
from ...engine.registry import paradigm_of, settings_from
from ...errors import UserError
from ...interface.settings import LIVE_TABLES, Settings, override
from ...signal.eeg.channels import select_channels
from .model_file import load_model

STARTER = Path(__file__).with_name("starter.npz")


@cache
def load_starter() -> Model:
    """Left against right, from PhysioNet's EEG Motor Movement/Imagery data set (Schalk et al. 2004, ODC-By 1.0)."""
    return load_model(STARTER)


def without_calibration(settings: Settings) -> Model | None:
    """What decodes with these settings and no calibration, if anything does. `fitted_to` gives it its channels."""
    starter = load_starter()
    if settings.paradigm != starter.paradigm or settings.decoder != starter.settings.decoder:
        return untrained_model(settings)
    if settings.signal.band != starter.settings.signal.band:
        raise UserError("The starter was made for the usual signal.band. To change that, train a model.")
    timing = {"signal": {"hop": settings.signal.hop, "window": settings.signal.window}}
    own = {table: getattr(settings, table) for table in (*LIVE_TABLES, "training")}
    return starter.with_info(settings=replace(override(starter.settings, timing), **own))


def uncalibrated(paradigm: str, channels: Sequence[str], rate: float = 250, **settings: Any) -> Model:
    """A model that needs no calibration: "ssvep" with its `targets`, or "imagery" with the classes left and right.

    Other keywords are settings, as in `train`.

    >>> uncalibrated("ssvep", channels=["O1", "Oz", "O2"], rate=250, targets={"left": 13, "right": 17}).classes
    ['left', 'right', 'rest']
    >>> uncalibrated("imagery", channels=["C3", "Cz", "C4"], rate=128).classes
    ['left', 'right']
    """
    chosen = settings_from({"paradigm": paradigm, "channels": channels, "rate": rate, **settings})
    given = chosen.channels.split(",") if isinstance(chosen.channels, str) else chosen.channels
    names, known = select_channels("The model", given, "all", {}), without_calibration(chosen)
    decoding = known.settings if known and known.info.idles else chosen.decoding()
    if not known or not (model := paradigm_of(chosen).uncalibrated(decoding, names, float(rate), known)):
        raise UserError(f"{paradigm_of(chosen).title} needs a calibration with these settings. Use `train`.")
    return model
