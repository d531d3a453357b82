import re
import tomllib
from pathlib import Path

import pytest

from realtime_spd import UserError
from realtime_spd.engine.registry import settings_from
from realtime_spd.interface.settings import Settings, SignalSettings, override
from realtime_spd.io.files.toml_file import read_changes, read_toml
from realtime_spd.service.calibration.protocol import Protocol
from realtime_spd.signal.framing import Framing

ROOT = Path(__file__).parents[2]


def read(tmp_path, text, base=None):
    (tmp_path / "file.toml").write_bytes(text.encode())
    return read_toml(tmp_path / "file.toml", base or Settings())


def test_settings_as_people_type_them(tmp_path):
    typed = '\ufeffDecoder = "MDRM"\r\n[Adaptation]\r\nHalf-Life = "60"\r\nmode = "Off"\r\n[classes]\r\nLeft = 1\r\n'
    clean = {"decoder": "mdrm", "adaptation": {"half_life": 60.0, "mode": "off"}, "classes": {"Left": 1}}
    assert read(tmp_path, typed) == override(Settings(), clean) != Settings()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[signal]\nwindwo = 1", "signal.windwo. Did you mean signal.window"),
        ("threshold = 0.9", r"threshold under \[commands\]"),
        ('decoder = "lda"', "choices are custom, fgmdrm, mdrm"),
        ("[signal]\nband = [30, 8]", "low under high"),
        ("[signal]\nwindow = 100", "signal.window.*<= 30"),
        ("[signal]\nwindow = nan", "signal.window"),
        ("[signal]\nwindow = 5", "does not fit"),
        ("[signal]\nwindow = 1,5", "line 2"),
        ("[signal]\nbank = [[13, 8]]", "low under high"),
        ('paradigm = "p300"\n[targets]\na = 13\nb = 17', "Targets are for SSVEP"),
        ('[selection]\ngrid = [["a,b", "c"]]', "no comma"),
        ("[targets]\na = 13\nb = 17\ntrials = 10", "trials is a setting.*belongs in a calibration protocol"),
        ("[targets]\na = 13\nb = 17\nHalf-Life = 20", r"belongs under \[adaptation\]"),
        ('[classes]\na = 1\nb = 2\nstream = "Amp"', "belongs at the top of the file"),
        ('unit = "furlongs"', "choices are microvolts"),
        ("version = 9", "version"),
        ("#" * 2_000_000, "over the limit"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_setting_is_named(tmp_path, text, message):
    (tmp_path / "file.toml").write_text(text)
    with pytest.raises(UserError, match=message):
        settings_from(read_changes(tmp_path / "file.toml", Settings()))


@pytest.mark.parametrize(("rate", "message"), [(50, "too low"), (1e6, "over the limit")])
def test_unusable_rates_are_refused(rate, message):
    with pytest.raises(UserError, match=message):
        Framing.of(SignalSettings(), rate)


def test_the_settings_page_shows_the_defaults():
    shown = tomllib.loads(re.search(r"```toml\n(.*?)```", (ROOT / "docs/settings.md").read_text("utf-8"), re.S)[1])
    assert override(Settings(), shown) == settings_from({})
    for name in ("signal", "training", "quality", "adaptation", "commands", "selection", "rjdrdl"):
        table = getattr(Settings(), name)
        assert set(shown[name]) == {field for field in table.__struct_fields__ if getattr(table, field) is not None}


def test_a_line_added_to_the_end_of_the_ssvep_protocol_does_not_become_a_target(tmp_path):
    with pytest.raises(UserError, match=r"stands under \[targets\]. That line belongs at the top of the file"):
        read(tmp_path, (ROOT / "calibration/ssvep.toml").read_text() + "trials = 10\n", Protocol())
    assert read(tmp_path, "[targets]\nstart = 13\npause = 17").targets == {"start": 13, "pause": 17}


def test_files_of_version_3_open():
    settings = read_toml(ROOT / "tests/fixtures/settings-v3.toml", Settings())
    assert (settings.unit, settings.codes.columns[0], settings.service.player) == ("volts", 7, "Ann")
    assert read_toml(ROOT / "tests/fixtures/protocol-v3.toml", Protocol()).total == 6
