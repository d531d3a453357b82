"""Protocol files, and the phases that they stand for."""

import hashlib
import tomllib
from collections import Counter
from pathlib import Path

import pytest

from realtime_spd import UserError
from realtime_spd.interface.settings import override
from realtime_spd.io.files.toml_file import read_toml
from realtime_spd.service.calibration.plan import Options, make_plan
from realtime_spd.service.calibration.protocol import Protocol
from realtime_spd.service.config import Config

ROOT = Path(__file__).parents[2]
SHIPPED = {path.stem: path for path in (ROOT / "calibration").glob("*.toml")}


def planned(path, trials=None):
    return make_plan(read_toml(path, Protocol()).with_trials(trials), Config({}), Path(), Options(), None).protocol


def test_a_version_1_file_gives_the_phases_that_the_first_release_gave():
    phases = [
        (p.phase, p.label, p.duration, p.trial) for p in planned(ROOT / "tests/fixtures/protocol-v1.toml").phases()
    ]
    assert hashlib.sha256(repr(phases).encode()).hexdigest()[:12] == "bc26a677da4e"


def test_a_version_2_file_opens():
    protocol = planned(ROOT / "tests/fixtures/protocol-v2.toml")
    assert (protocol.text, protocol.imagery, protocol.total) == (("Play", "Quit", "Play"), 3.5, 3)


@pytest.mark.parametrize("name", ["left-right", "hands-feet-rest", "four-classes", "ssvep"])
def test_shipped_protocols_are_balanced_and_seeded_with_free_rest_spread_through_them(name):
    protocol = planned(SHIPPED[name])
    phases, classes = protocol.phases(), protocol.class_names
    order = [phase.label for phase in phases if phase.phase == "cue" and not phase.free]
    assert Counter(order) == dict.fromkeys(classes, protocol.trials)
    assert set(Counter(order[: 2 * len(classes)]).values()) == {2}
    assert phases == protocol.phases() != override(protocol, {"seed": 1}).phases()
    free = [phase for phase in phases if phase.free]
    assert sum(phase.duration for phase in free) == protocol.free_rest and all(20 <= p.duration <= 30 for p in free)
    assert free[0].trial <= len(order) / 4 and free[-1].trial >= 3 * len(order) / 4


def test_ssvep_takes_two_to_three_minutes():
    assert 120 <= sum(phase.duration for phase in planned(SHIPPED["ssvep"]).phases()) <= 180


@pytest.mark.parametrize(("trials", "seconds"), [(2, 20), (10, 60), (40, 120)])
def test_fewer_trials_get_less_free_rest(trials, seconds):
    assert sum(phase.duration for phase in planned(SHIPPED["left-right"], trials).phases() if phase.free) == seconds


def test_a_text_is_spelled_in_the_grid_s_own_items(tmp_path):
    (path := tmp_path / "p.toml").write_text('paradigm = "P300"\ntext = "Hi there"')
    assert "".join(planned(path).text) == "HI_THERE" and "".join(planned(path, 10).text) == "HI_THEREHI"
    path.write_text('paradigm = "p300"\ngrid = [["a", "b"], ["c", "d"]]\ntrials = 8')
    assert Counter(planned(path).text) == dict.fromkeys("abcd", 2)


def test_the_wheel_carries_every_shipped_protocol():
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert wheel["force-include"] == {f"calibration/{n}.toml": f"realtime_spd/protocols/{n}.toml" for n in SHIPPED}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('classes = ["left"]', "Two or more"),
        ('classes = ["left", "pause"]', "name of a phase"),
        ('classes = ["left", "Free Rest"]', "name of a phase"),
        ("trials = 1000\nimagery = 60", "over the limit"),
        ("trails = 10", "Did you mean trials"),
        ("version = 4", "version"),
        ("imagery = 1", "Lengthen imagery"),
        ('text = "HELLO"', 'paradigm = "p300"'),
        ('paradigm = "p300"\ntext = "HÉ!"', "'É', '!', which the grid lacks"),
        ('paradigm = "p300"\ngrid = [["a", "a"]]', "each once"),
        ('paradigm = "p300"\ntext = "AB"\nrounds = 100\ngrid = [["A", "B"], []]', "empty row"),
        ('paradigm = "ssvep"', "targets"),
        ("[targets]\na = 13\nb = 13.1", "apart"),
    ],
)
def test_a_bad_protocol_is_refused(tmp_path, text, message):
    (tmp_path / "p.toml").write_text(text, "utf-8")
    with pytest.raises(UserError, match=message):
        planned(tmp_path / "p.toml")
