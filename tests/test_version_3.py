"""Models that have learned, and recordings, as version 3 of their formats wrote them."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from signals import assert_replays_as_it_ran

from realtime_spd import load_model
from realtime_spd.io.readers import read_recording
from realtime_spd.replay import replay_recording

FROZEN = Path(__file__).with_name("fixtures") / "version-3"
pytestmark = pytest.mark.parametrize("paradigm", ["imagery", "ssvep", "p300", "cvep"])


@pytest.fixture
def session(paradigm, tmp_path):
    content = gzip.decompress((FROZEN / f"{paradigm}-session.xdf.gz").read_bytes())
    (path := tmp_path / "session.xdf").write_bytes(content)
    return path


def test_a_session_replays_as_it_ran(session):
    assert len(assert_replays_as_it_ran(session)) >= 5


@pytest.mark.parametrize("mode", ["off", "recenter", "self", "supervised"])
def test_a_model_decides_as_it_did(paradigm, session, mode):
    steps = list(replay_recording(read_recording(session), load_model(FROZEN / f"{paradigm}.npz"), mode))
    confidence = [max((each.probabilities or {"": 0}).values()) for decisions, _ in steps for each in decisions]
    then = np.load(FROZEN / f"{paradigm}-decided.npz")
    assert confidence == pytest.approx(then[mode], abs=1e-6)
    assert [f"{each.label} {each.time:.3f}" for _, fired in steps for each in fired] == list(then[f"{mode}-commands"])
