import gc
import os
import tempfile
import uuid
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings
from threadpoolctl import threadpool_limits

from realtime_spd.io.lsl.library import private_config, use_config

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")  # For the processes that the tests start.
gc.set_threshold(50_000)

# Before anything touches LSL: loopback only, in a session that no other program or test run shares.
_lsl_folder = tempfile.TemporaryDirectory()
_lsl_config = Path(_lsl_folder.name, "lsl_api.cfg")
# Each worker has ports of its own. Sharing LSL's 32, they run out, and a stream on any other port is never found.
_port = 17000 + 100 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_ports = f"[ports]\nMulticastPort = {_port}\nBasePort = {_port + 1}\n"
_lsl_config.write_text(private_config(f"test-{uuid.uuid4().hex}").replace("[ports]\n", _ports))
os.environ["LSLAPICFG"] = str(_lsl_config)
use_config()

# The workers of one run inherit this folder.
if "PYTEST_XDIST_WORKER" not in os.environ:
    os.environ["REALTIME_SPD_TEST_MODELS"] = _lsl_folder.name

from processes import Programs  # noqa: E402
from signals import usual_model  # noqa: E402
from simulated_service import bench  # noqa: E402, F401

from realtime_spd import save_model  # noqa: E402
from realtime_spd.simulation.participant import SimulatedParticipant  # noqa: E402
from realtime_spd.simulation.schedules import record_trials  # noqa: E402

threadpool_limits(1)
hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("REALTIME_SPD_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        assert not os.environ.get("CI"), f"CI needs the public recordings in {folder}"
        pytest.skip(f"the public recordings are not in {folder}; set REALTIME_SPD_DATA")
    return folder


@pytest.fixture(scope="session")
def model():
    return usual_model(0.05)


@pytest.fixture(scope="session")
def coarse_model():
    """Five hops to a second, for tests that cover many minutes."""
    return usual_model(0.2)


@pytest.fixture(scope="session")
def model_path(model, tmp_path_factory):
    save_model(model, path := tmp_path_factory.mktemp("model") / "model.npz")
    return path


@pytest.fixture(scope="session")
def run():
    """The model's simulated participant on another day: 12 trials in 80 s."""
    return record_trials(SimulatedParticipant(session=1), ("left", "right"), 12, seed=1)


@pytest.fixture
def programs(tmp_path):
    with Programs(tmp_path) as running:
        yield running
