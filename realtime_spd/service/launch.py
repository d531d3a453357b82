"""Starting the service in its real surroundings."""

import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..interface.feed import Cue, Score
from ..interface.settings import Settings, override
from ..io.lsl.library import clock
from ..io.lsl.network import LslNetwork
from ..io.lsl.supervisor import StreamSupervisor
from .dependencies import Dependencies, PlayerControls

if TYPE_CHECKING:
    from ..engine.model import Model
    from .loop import LiveLoop


@dataclass(frozen=True)
class Launched:
    """`seat` counts from 0. It is higher if other players had taken the ports before it."""

    loop: "LiveLoop"
    feed_address: str
    control_address: str
    seat: int


@contextmanager
def searching(settings: Settings) -> Iterator[StreamSupervisor]:
    with closing(StreamSupervisor(LslNetwork(), clock, settings)) as supervisor:
        supervisor.start()
        yield supervisor


@contextmanager
def launch(
    changes: Mapping[str, Any],
    model: "Model | Path | None",
    *,
    player: PlayerControls | None = None,
    classifier: object = None,
    model_path: Path | None = None,
    on_message: Callable[[Cue | Score], None] = lambda message: None,
    resume: bool = True,
    source_problem: Callable[[], str | None] = lambda: None,
    start_simulator: Callable[[], None] | None = None,
) -> Iterator[Launched]:
    """A service that is ready to turn. `classifier` is for the model files that need one."""
    with ExitStack() as stack:
        # The search starts first: the amplifier's samples fill the first window while SciPy is being imported.
        streams = {name: changes.get(name) for name in ("stream", "markers", "names", "unit")}
        supervisor = stack.enter_context(searching(override(Settings(), streams)))

        from threadpoolctl import threadpool_limits

        from ..engine.registry import settings_from
        from ..io.files.model_file import load_model
        from .calibration.trainer import Trainer
        from .endpoints import Endpoints
        from .loop import LiveLoop
        from .lsl_output import LslOutput
        from .models import StoredModel

        def read_model(path: Path) -> "Model":
            return load_model(path, classifier)

        settings = settings_from(changes)
        if isinstance(model, Path):
            stored: StoredModel | None = StoredModel(read_model(model), model)
        else:
            stored = StoredModel(model, model_path) if model else None
        stack.enter_context(threadpool_limits(1))
        endpoints = stack.enter_context(closing(Endpoints(settings.service)))
        disk = stack.enter_context(ThreadPoolExecutor(1, "disk"))
        background = stack.enter_context(ThreadPoolExecutor(1, "background"))
        outlets = stack.enter_context(closing(LslOutput(settings.service.lsl_out)))
        world = Dependencies(
            clock,
            supervisor,
            endpoints.feed,
            endpoints,
            outlets,
            disk,
            background,
            Trainer,
            player,
            source_problem,
            start_simulator,
        )
        loop = stack.enter_context(closing(LiveLoop(world, changes, stored, on_message, read_model, resume)))
        yield Launched(loop, endpoints.feed.address, endpoints.control_address, endpoints.seat)


def run_service(
    changes: Mapping[str, Any],
    model: "Model | Path | None",
    stop: threading.Event,
    player: PlayerControls | None = None,
    on_ready: Callable[[str, str], None] = lambda feed_address, control_address: None,
    model_path: Path | None = None,
    classifier: object = None,
) -> None:
    """Serve in this thread until `stop` is set. `changes` are nested as in a settings file."""
    with launch(changes, model, player=player, classifier=classifier, model_path=model_path) as launched:
        on_ready(launched.feed_address, launched.control_address)
        launched.loop.run(stop.is_set)
