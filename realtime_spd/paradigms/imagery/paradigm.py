"""Motor imagery: imagined movement weakens the rhythms over the motor cortex."""

from collections.abc import Sequence

from ...classifiers.learner import Learner
from ...engine.model import Model
from ...engine.paradigm import Paradigm, Parts
from ...engine.task import Task
from ...interface.settings import DecodingSettings, is_rest, override
from ...signal.eeg.channels import SENSORIMOTOR, Sites
from ..sustained.paradigm import Sustained
from .axis import SteeringPolicy
from .others import on_montage
from .simulated import Motor

_BANK = ((8.0, 13.0), (13.0, 20.0), (20.0, 30.0))  # Mu, low beta and high beta.
_MOVEMENTS = {
    "left": "opening and closing your left hand",
    "right": "opening and closing your right hand",
    "hands": "opening and closing both hands",
    "fists": "opening and closing both hands",
    "feet": "flexing both feet",
    "tongue": "moving your tongue",
}


class ImageryTask(Task):
    protocol = "left-right"
    response = Motor

    def instruction(self, label: str) -> str:
        if is_rest(label):
            return "Relax, and imagine no movement."
        return f"Without moving, feel yourself {_MOVEMENTS.get(label.casefold(), f'doing this: {label}')}."


class Imagery(Sustained):
    name, title = "imagery", "Motor imagery"
    decoders = (*Paradigm.decoders, "rjdrdl")
    sites, essential_sites = SENSORIMOTOR, Sites(SENSORIMOTOR.pattern, 2)
    site_remedy = "C3, Cz and C4"
    bank_is_optional = starts_from_others = True
    figures = ("confusion", "timeline", "control", "power")
    task = ImageryTask()
    method = "Each window was summarised by its spatial covariance in each band"

    def parts(self, model: Model, learner: Learner) -> Parts:
        return Parts(self.extractor(model.info.setup()), SteeringPolicy(model, learner))

    def uncalibrated(
        self, settings: DecodingSettings, channels: Sequence[str], rate: float, known: Model | None
    ) -> Model | None:
        return known and on_montage(known, settings, channels, rate)

    def completed(self, settings: DecodingSettings, rate: float) -> DecodingSettings:
        """The usual bank is kept to the user's `band`."""
        if settings.signal.bank is not None:
            return settings
        low, high = settings.signal.band
        bank = [band for band in _BANK if low <= band[0] and band[1] <= high and band != (low, high)]
        return override(settings, {"signal": {"bank": bank}})
