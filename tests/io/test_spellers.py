"""Other programs' spellers, read as our own markers."""

import re

import mne
import numpy as np
import pandas as pd
import pytest
from edfio import Edf, EdfSignal
from recorders import read
from simulated_lab import Amplifier, MarkerProgram, Person

from realtime_spd import UserError
from realtime_spd.engine.registry import settings_from
from realtime_spd.signal.eeg.channels import eeg_names
from realtime_spd.signal.eeg.spellers import SpellerTranslator
from realtime_spd.signal.eeg.stream import Channel, Marker, Source

RATE, SECONDS = 100, 30
GRID = np.array(settings_from({}).selection.grid)
EEG = dict(zip(["EEG_Cz", "EEG_Pz"], np.random.default_rng(0).normal(0, 10, (2, RATE * SECONDS)), strict=True))


def run(groups, word, items=GRID):
    """The states of three rounds for each item of `word`, and the markers that they should give."""
    names = ("StimulusCode", "StimulusBegin", "StimulusType", "CurrentTarget", "PhaseInSequence")
    states, marks, at = {name: np.zeros(RATE * SECONDS) for name in names}, [], RATE
    rng = np.random.default_rng(1)
    for item in word:
        marks.append(f"attend:{item}")
        for code in np.concatenate([rng.permutation(len(groups)) for _ in range(3)]):
            values = code + 1, 1, item in groups[code]
            for name, value in zip(names, values, strict=False):
                states[name][at : at + 6] = value
            states["CurrentTarget"][at : at + 12] = list(items.flat).index(item) + 1
            states["PhaseInSequence"][at : at + 12] = 2
            marks.append("flash:" + ",".join(groups[code]))
            at += 12
        at += 2 * RATE
    return states, marks


def only(states, *names):
    return {name: states[name] for name in ("StimulusCode", *names)}


def raw_of(states):
    channels = EEG | states
    values = np.array(list(channels.values())) * 1e-6
    return mne.io.RawArray(values, mne.create_info(list(channels), RATE, "eeg"), verbose="error")


def texts(markers):
    return [marker.text for marker in markers]


@pytest.mark.parametrize("groups", [[*GRID, *GRID.T], [*GRID.T, *GRID]], ids=["rows first", "columns first"])
@pytest.mark.parametrize("kind", ["edf", "csv", "raw"])
def test_bci2000s_states_give_the_flashes_and_the_attended_items(tmp_path, kind, groups):
    states, marks = run(groups, "HBB")
    path = tmp_path / f"a.{kind}"
    if kind == "edf":
        signals = [EdfSignal(row, RATE, label=name, physical_dimension="uV") for name, row in EEG.items()]
        Edf([*signals, *(EdfSignal(row, RATE, label=name) for name, row in states.items())]).write(path)
    elif kind == "csv":
        pd.DataFrame(EEG | states).to_csv(path, index=False)
    recording = read(raw_of(states)) if kind == "raw" else read(path, rate=RATE)
    assert texts(recording.markers) == marks and recording.markers[1].time == 1
    assert eeg_names(recording.source) == list(EEG)


@pytest.mark.parametrize("columns_first", [False, True])
def test_without_current_target_no_letter_is_guessed_unless_the_order_is_set(caplog, columns_first):
    states, marks = run([*GRID.T, *GRID] if columns_first else [*GRID, *GRID.T], "HBB")
    coded = texts(read(raw_of(only(states, "StimulusType"))).markers)
    b = "attend:2+7" if columns_first else "attend:1+8"
    assert [text for text in coded if text.startswith("attend:")] == ["attend:2+8", b, b] and len(coded) == len(marks)
    assert caplog.text.count("set codes.rows and codes.columns") == 1
    rows, columns = [[*range(1, 7)], [*range(7, 13)]][:: -1 if columns_first else 1]
    for state, expected in ("StimulusType", marks), ("StimulusBegin", [re.sub("attend.*", "select", e) for e in marks]):
        assert texts(read(raw_of(only(states, state)), codes={"rows": rows, "columns": columns}).markers) == expected


def test_a_bci2000_file_has_its_names_gains_and_states(tmp_path):
    states, marks = run([*GRID, *GRID.T], "BH")
    header = ["[ State Vector Definition ]", *(f"{name} 8 0 {at} 0" for at, name in enumerate(states))]
    header += ["[ Parameter Definition ]", f"Source float SamplingRate= {RATE}Hz // in Hz"]
    header += ["Source list ChannelNames= 2 Cz Pz // names", "Source floatlist SourceChOffset= 2 0 100 0 % %"]
    header += ["Source floatlist SourceChGain= 2 0.5muV 0.002mV 1 % %", ""]
    text = "BCI2000V= 1.1 HeaderLen= 600 SourceCh= 2 StatevectorLen= 5 DataFormat= int16\r\n" + "\r\n".join(header)
    counts = np.column_stack(list(EEG.values())).astype("<i2")
    body = np.hstack([counts.view("u1"), np.column_stack(list(states.values())).astype("u1")])
    (path := tmp_path / "S01R01.dat").write_bytes(text.encode().ljust(599) + b"\n" + body.tobytes())
    recording = read(path)
    assert texts(recording.markers) == marks and eeg_names(recording.source) == ["Cz", "Pz"]
    assert np.allclose(recording.samples[:][:, :2], (counts - [0, 100]) * [0.5, 2])


def test_a_grid_of_another_shape_is_found_and_its_items_are_numbered():
    items = np.arange(1, 16).astype(str).reshape(3, 5)
    states, marks = run([*items.T, *items], ["7", "15", "2"], items)
    assert texts(read(raw_of(states)).markers) == marks


def test_a_checkerboard_is_read_from_its_items_channels_or_else_as_targets_and_others():
    groups = np.concatenate([np.random.default_rng(seed).permutation(GRID.ravel()).reshape(6, 6) for seed in (1, 2)])
    states, marks = run(groups, "HBX")
    plain = texts(read(raw_of(states)).markers)
    assert (plain.count("target"), plain.count("nontarget")) == (18, 90)
    for (row, column), item in np.ndenumerate(GRID):
        lit_by = [code for code, group in enumerate(groups, 1) if item in group]
        states[f"{item}_{row + 1}_{column + 1}"] = np.isin(states["StimulusCode"], lit_by).astype(float)
    recording = read(raw_of(states))
    assert [{*text.replace(":", ",").split(",")} for text in texts(recording.markers)] == [
        {*text.replace(":", ",").split(",")} for text in marks
    ]
    assert eeg_names(recording.source) == list(EEG)


def test_the_slow_cues_of_another_task_stay_codes():
    code = np.repeat(np.tile([0, 1, 0, 2], 3), RATE * SECONDS // 12).astype(float)
    recording = read(raw_of({"StimulusCode": code, "StimulusBegin": np.sign(code)}))
    assert texts(recording.markers) == ["1", "2"] * 3


@pytest.mark.parametrize("size", [3, 3000])
def test_live_states_give_the_same_in_any_chunks_and_a_misread_start_is_voided(size):
    def live(states):
        source, samples = Source("amp", RATE, tuple(map(Channel, states))), np.array(list(states.values())).T
        translator, times = SpellerTranslator(GRID.tolist()), np.arange(len(samples)) / RATE
        chunks = (slice(first, first + size) for first in range(0, len(times), size))
        return texts(each for rows in chunks for each in translator.samples(source, samples[rows], times[rows]))

    states, marks = run([*GRID, *GRID.T], "HB")
    assert live(states)[2:] == marks[3:]  # One flash cannot tell a speller from another task.
    states, marks = run([*GRID.T, *GRID], "BH")
    misread, _, rest = " ".join(live(states)).partition(" void attend:B ")
    assert misread.count("flash:") < 12 and " ".join(marks).endswith(rest) and rest.count("flash:") > 60


def translated(translator, *marks):
    return texts(each for time, text in marks for each in translator.marker(Marker(time, text)))


def test_bci_essentials_markers_keep_their_own_numbers():
    marks = ["Trial Started", "p300,m,4,0,0,1", "p300,m,4,0,2,3", "Trial Ends", "Trial Started", "P300, s, 4, -1, 2"]
    assert translated(SpellerTranslator(GRID), *enumerate([*marks, "p300,s,4,-1,3", "p300,x", "mi,2,1,2.0"])) == [
        *["Trial Started", "attend:0", "flash:0,1", "flash:2,3", "Trial Ends"],
        *["Trial Started", "select", "flash:2", "flash:3", "p300,x", "mi,2,1,2.0"],
    ]


def test_numeric_codes_are_rows_and_columns_only_by_the_setting():
    grid, marks = [["a", "b", "c"], ["d", "e", "f"]], [(0, "11"), (0.2, "Stimulus/S  2"), (0.4, "99"), (3, "12")]
    assert translated(SpellerTranslator(grid), *marks) == [text for _, text in marks]
    given = SpellerTranslator(grid, [11, 12], [1, 2, 3])
    assert translated(given, *marks) == ["select", "flash:a,b,c", "flash:b,e", "99", "select", "flash:d,e,f"]
    assert translated(given, (5, "attend:c"), (7, "3")) == ["attend:c", "flash:c,f"]
    with pytest.raises(UserError, match="2 rows and 3 columns"):
        SpellerTranslator(grid, [1, 2, 3], [4, 5])


def test_the_service_translates_states_and_markers_and_records_the_translation(bench):
    states, marks = run([*GRID, *GRID.T], "HB")
    columns, person, start = np.array(list(states.values())).T, Person(), bench.lab.now + 4

    def with_states(times, channels):
        rows = np.clip(np.rint((times - start) * RATE).astype(int), 0, len(columns) - 1)
        return np.c_[Person.samples(person, times, channels[:2]), columns[rows]].astype("f4")

    person.samples = with_states
    bench.amplifier.kill()
    Amplifier(bench.lab, person, "BCI2000", channels=(*EEG, *states), rate=RATE)
    program, service = MarkerProgram(bench.lab), bench.serve(record=True)
    service.run(start + 16 - bench.lab.now)
    program.send("p300,m,4,-1,0,1")
    service.run(1)
    service.close()
    recorded = texts(read(next(bench.folder.rglob("*.xdf"))).markers)
    assert recorded == [marks[0], *marks[2:], "select", "flash:0,1"]
