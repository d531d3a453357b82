"""Models that have learned, and recordings, as version 3 of their formats wrote them."""

from pathlib import Path

import numpy as np
import pytest
from signals import assert_replays_as_it_ran, decided, unpacked

from realtime_spd import load_model
from realtime_spd.io.readers import read_recording

FROZEN = Path(__file__).parents[1] / "fixtures" / "version-3"
pytestmark = pytest.mark.parametrize("paradigm", ["imagery", "ssvep", "p300", "cvep"])


@pytest.fixture
def session(paradigm, tmp_path):
    return unpacked(f"version-3/{paradigm}-session.xdf.gz", tmp_path / "session.xdf")


def test_a_session_replays_as_it_ran(session):
    assert len(assert_replays_as_it_ran(session)) >= 5


@pytest.mark.parametrize("mode", ["off", "recenter", "self", "supervised"])
def test_a_model_decides_as_it_did(paradigm, session, mode):
    _, confidence, commands = decided(read_recording(session), load_model(FROZEN / f"{paradigm}.npz"), mode)
    then = np.load(FROZEN / f"{paradigm}-decided.npz")
    assert confidence == pytest.approx(then[mode], abs=1e-6)
    assert commands == list(then[f"{mode}-commands"])
