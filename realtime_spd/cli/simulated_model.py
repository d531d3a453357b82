"""A model for the simulated participant, made in a moment."""

from collections.abc import Sequence

from ..config.settings import Settings
from ..model import Model
from ..paradigms import untrained_model
from ..simulation.participant import SimulatedParticipant
from ..simulation.schedules import record_trials


def simulated_model(settings: Settings, participant: SimulatedParticipant, labels: Sequence[str], name: str) -> Model:
    """Calibrated on these labels, unless the paradigm needs no calibration."""
    if model := untrained_model(settings):
        return model
    from ..training.dataset import build_dataset
    from ..training.fitting import train

    calibration = record_trials(participant, labels, participant.response.calibration_trials)
    return train(build_dataset([calibration], settings), name)[0]
