"""A model for the simulated participant, made in a moment."""

from collections.abc import Sequence

from ..engine.model import Model
from ..engine.portable import untrained_model
from ..interface.settings import Settings
from ..simulation.participant import SimulatedParticipant
from ..simulation.schedules import record_trials


def simulated_model(settings: Settings, participant: SimulatedParticipant, labels: Sequence[str], name: str) -> Model:
    """Calibrated on these labels, unless the paradigm needs no calibration."""
    if model := untrained_model(settings):
        return model
    from ..offline.training.dataset import build_dataset
    from ..offline.training.fitting import train

    calibration = record_trials(participant, labels, participant.response.calibration_trials)
    return train(build_dataset([calibration], settings), name)[0]
