import mne
import numpy as np
import pytest

from realtime_spd.signal.eeg.channels import (
    declared_eeg,
    declared_trigger,
    eeg_names,
    map_channels,
    select_channels,
    steps_like_a_counter,
    with_names,
)
from realtime_spd.signal.eeg.positions import positions_of
from realtime_spd.signal.eeg.stream import Channel, Source
from realtime_spd.signal.eeg.triggers import markers_from_levels


def source(*names, name="amp"):
    return Source(name, 250.0, tuple(map(Channel, names)))


def cap(count):
    return [f"{'ABCDEFGH'[index // 32]}{index % 32 + 1}" for index in range(count)]


@pytest.mark.parametrize("name", ["C3", "EEG.C3", "RAW_TP9", "EXG Channel 0", "A1", "E12", "EEG 1", "FC5", "Ch1", ""])
def test_eeg_names(name):
    assert declared_eeg(Channel(name)) and not declared_trigger(Channel(name))


@pytest.mark.parametrize(
    "name",
    [
        "EXG1",
        "EX8",
        "Interpolate",
        "EEG.RawCq",
        "CQ_AF3",
        "POW.C3.Alpha",
        "HSI_TP9",
        "MarkerIndex",
        "Event Date",
        "Epoch",
    ],
)
def test_names_of_other_sensors(name):
    assert not declared_eeg(Channel(name)) and not declared_trigger(Channel(name))


@pytest.mark.parametrize(
    "name", ["Trig1", "TRG", "Status", "STI 014", "STI101", "MarkerValueInt", "MkIdx", "TTL", "Event"]
)
def test_trigger_names(name):
    assert declared_trigger(Channel(name, "EEG")) and not declared_eeg(Channel(name, "EEG"))


def test_external_leads_are_eeg_only_where_there_is_no_other():
    assert eeg_names(with_names(source("A1", "A2", "EXG1", "EXG2"), None)) == ["A1", "A2"]
    assert eeg_names(with_names(source("EXG1", "EXG2", "Status"), None)) == ["EXG1", "EXG2"]


def test_the_unicorn_has_eight_eeg_channels_of_seventeen():
    assert eeg_names(with_names(source(*[""] * 17, name="UN-2021.05.36"), None)) == [f"#{n}" for n in range(1, 9)]
    assert len(eeg_names(with_names(source(*[""] * 17), None))) == 17


def test_older_models_keep_their_channels():
    biosemi = with_names(source(*cap(128), "EXG1"), None)
    assert map_channels(biosemi, ["C1", "C3", "EXG1"], 250).columns.tolist() == [64, 66, 128]
    assert map_channels(source("raw_C3", "C3"), ["C3", "raw_C3"], 250).columns.tolist() == [1, 0]
    assert map_channels(source("C4", "C3"), ["EEG.C3", "EEG.C4"], 250).columns.tolist() == [1, 0]


@pytest.mark.parametrize("count", [64, 128, 256])
def test_auto_takes_the_motor_strip_of_a_lettered_cap(count):
    chosen = select_channels("amp", [*cap(count), "EXG1"], "auto", {"EXG1": "not EEG"})
    places = list(mne.channels.make_standard_montage(f"biosemi{count}").get_positions()["ch_pos"].values())
    x, y, z = np.array([places[cap(count).index(name)] for name in chosen]).T
    assert count / 4 < len(chosen) < count / 2 and x.min() < -0.07 and x.max() > 0.07
    assert np.abs(y).max() < 0.055 and z.min() > 0.01


def test_a_part_of_a_lettered_cap_is_not_taken_for_standard_sites():
    names = ["A3", "B20", "D19", "C1", "C2", "C3", "C4", "C5", "C6"]
    assert select_channels("amp", names, "auto", {}) == names and not positions_of(names)
    assert positions_of(cap(128))["A1"] == positions_of(["Cz"])["Cz"]


@pytest.mark.parametrize("rate", [100, 128, 256, 1000])
@pytest.mark.parametrize("held", [0.02, 0.06])
def test_flashes_60_ms_apart(rate, held):
    codes = np.concatenate([np.random.default_rng(seed).permutation(6) + 1 + seed % 2 * 6 for seed in range(50)])
    starts, values = np.rint((1 + 0.06 * np.arange(300)) * rate).astype(int), np.zeros(20 * rate)
    for start, code in zip(starts, codes, strict=True):
        values[start : start + int(np.ceil(held * rate))] = code
    found = markers_from_levels(values, np.arange(len(values)) / rate)
    assert [(round(each.time * rate), int(each.text)) for each in found] == list(zip(starts, codes, strict=True))
    assert steps_like_a_counter(values[:, None])[0]


def test_coarse_eeg_is_no_trigger():
    slow = np.rint(5 * np.sin(np.arange(4000) / 13))
    assert steps_like_a_counter(slow[:, None]).tolist() == [False]


@pytest.mark.parametrize("labels", [(1, 2, 1, 3, 1, 2), (768, 769, 768, 770, 768, 769)])
def test_labels_held_for_whole_trials_have_no_resting_level(labels):
    found = markers_from_levels(np.repeat(labels, 400).astype(float), np.arange(2400) / 100)
    assert tuple(int(each.text) for each in found) == labels


def test_a_common_code_that_is_held_longer_than_the_zeros_between_is_no_resting_level():
    codes = ([1] * 9 + [2]) * 3
    values = np.concatenate([[code] * 20 + [0] * 2 for code in codes]).astype(float)
    assert [int(each.text) for each in markers_from_levels(values, np.arange(len(values)) / 100)] == codes
