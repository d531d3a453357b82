"""What the first release decided stays decided."""

from pathlib import Path

import numpy as np
import pytest
from signals import assert_replays_as_it_ran, unpacked

from realtime_spd import Chunk, Pipeline, load_model, save_model
from realtime_spd.io.readers import read_recording

FROZEN = Path(__file__).parents[1] / "fixtures" / "release-1"


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return unpacked("release-1/session.xdf.gz", tmp_path_factory.mktemp("frozen") / "session.xdf")


def test_the_frozen_session_replays_as_it_ran(session):
    assert len(assert_replays_as_it_ran(session)) == 23


@pytest.mark.parametrize("case", [name for name in np.load(FROZEN / "decisions.npz") if "commands" not in name])
def test_a_frozen_model_decides_as_it_did(session, case):
    decoder, mode = case.split("-")
    recording, expected = read_recording(session), np.load(FROZEN / "decisions.npz")
    pipeline = Pipeline(load_model(FROZEN / f"{decoder}.npz"), mode)
    decisions = pipeline.push(Chunk(recording.samples[0:10_500], recording.times[:10_500]))
    shares = [each.probabilities["left"] if each.probabilities else np.nan for each in decisions]
    np.testing.assert_allclose(shares, expected[case], atol=1e-6)
    np.testing.assert_allclose([each.time for each in pipeline.commands], expected[f"{case}-commands"], atol=1e-3)


def test_a_version_1_model_saved_again_is_the_same_model(tmp_path):
    save_model(old := load_model(FROZEN / "tslda.npz"), tmp_path / "again.npz")
    again = load_model(tmp_path / "again.npz")
    assert (again.id, again.info, again.threshold) == (old.id, old.info, 0.6)
