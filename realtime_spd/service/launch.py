"""Starting the service in its real surroundings."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import UserError
from ..interface.settings import Settings
from ..io.lsl.inlet import Inlet
from ..io.lsl.library import clock
from ..io.lsl.network import LslNetwork
from ..io.lsl.supervisor import StreamSupervisor
from .config import Config
from .dependencies import Dependencies

if TYPE_CHECKING:
    from ..engine.model import Model
    from ..io.boards.connection import Connection
    from ..simulation.stand_in import StandIn
    from .loop import LiveLoop


@dataclass(frozen=True)
class Launched:
    """`seat` counts from 0. It is higher if other players had taken the ports before it."""

    loop: "LiveLoop"
    feed_address: str
    control_address: str
    seat: int


@contextmanager
def searching(
    settings: Settings, board: "Connection | None" = None, local: Sequence[Inlet] = ()
) -> Iterator[StreamSupervisor]:
    """For an amplifier on LSL, unless there is a `board` or a `local` one, and for the markers that go with it."""
    with ExitStack() as stack:
        if board:
            from ..io.boards.live import LiveBoard

            if settings.stream:
                raise UserError("Give --board or --stream, not both.")
            local = [stack.enter_context(closing(LiveBoard(board, shared=settings.service.lsl_out)))]
        supervisor = stack.enter_context(closing(StreamSupervisor(LslNetwork(local), clock, settings)))
        supervisor.start()
        yield supervisor


@contextmanager
def launch(
    config: Config,
    model: "Model | Path | None",
    board: "Connection | None" = None,
    stand_in: "StandIn | None" = None,
) -> Iterator[Launched]:
    """A service that is ready to turn."""
    with ExitStack() as stack:
        # The search starts first: the amplifier's samples fill the first window while SciPy is being imported.
        supervisor = stack.enter_context(searching(config.early_settings, board, stand_in.streams if stand_in else ()))

        from threadpoolctl import threadpool_limits

        from .calibration.trainer import Trainer
        from .endpoints import Endpoints
        from .loop import LiveLoop
        from .lsl_output import LslOutput
        from .stored import StoredModel, read_stored
        from .visit import first_workspace

        stored = read_stored(model, config) if isinstance(model, Path) else StoredModel(model) if model else None
        simulated = bool((stand_in and stand_in.player) or (board and board.board.is_simulated))
        workspace = first_workspace(config, stored.model.info.participant if stored else None, simulated)
        if workspace.folder.exists():
            workspace.claim().release()  # A second service should name the participant, and not a port in use.
        stack.enter_context(threadpool_limits(1))
        endpoints = stack.enter_context(closing(Endpoints(config.settings.service)))
        disk = stack.enter_context(ThreadPoolExecutor(1, "disk"))
        outlets = stack.enter_context(closing(LslOutput(config.settings.service.lsl_out)))
        world = Dependencies(clock, supervisor, endpoints.feed, endpoints, outlets, disk, Trainer, stand_in, simulated)
        loop = stack.enter_context(closing(LiveLoop(world, config, stored)))
        yield Launched(loop, endpoints.feed.address, endpoints.control_address, endpoints.seat)
