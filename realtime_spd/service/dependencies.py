"""All that the service needs from outside itself. `launch` passes in the real things, and tests their own."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..io.lsl.supervisor import StreamSupervisor
    from ..io.zmq.publisher import Publisher
    from ..simulation.stand_in import StandIn
    from .calibration.trainer import Trainer
    from .endpoints import Endpoints
    from .lsl_output import LslOutput

Clock = Callable[[], float]


@dataclass(frozen=True)
class Dependencies:
    """`disk` runs, in order, the work that must not make the live loop wait.

    `stand_in` is a simulated person, who may not be switched on yet. `simulated` says that the EEG will be.
    """

    clock: Clock
    streams: "StreamSupervisor"
    feed: "Publisher"
    control: "Endpoints"
    outlets: "LslOutput"
    disk: Executor
    new_trainer: Callable[[], "Trainer"]
    stand_in: "StandIn | None" = None
    simulated: bool = False
