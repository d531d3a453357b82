"""The timing check, with a simulated photodiode whose delays are known."""

import json

import mne
import numpy as np
import pytest
from scipy.signal import butter, lfilter

from realtime_spd import UserError
from realtime_spd.cli.timing import timing as timing_command
from realtime_spd.offline.timing.measurement import measure
from realtime_spd.offline.timing.trace import Trace
from realtime_spd.offline.timing.verdict import planned_times_warning, result_of
from realtime_spd.signal.eeg.stream import Marker

FRAME = 1 / 60


def patch(rng):
    """Each stimulus is its markers, and the times at which what the diode watches goes on and off in turn."""
    edges = 2 + FRAME * np.cumsum(rng.integers(4, 9, 240))
    return [Marker(time, "patch:off" if at % 2 else "patch:on") for at, time in enumerate(edges)], edges


def flashes(rng, item=""):
    onsets = 2 + 0.175 * np.arange(180) + 3 * (np.arange(180) // 60)
    groups = np.concatenate([rng.permutation(["A,B", "C,D", "E,F", "A,C,E", "B,D,F"]) for _ in range(36)])
    watched = onsets[[item in group for group in groups]]
    markers = [Marker(time, f"flash:{group}") for time, group in zip(onsets, groups, strict=True)]
    return markers, np.c_[watched, watched + 0.1].ravel()


def codes(rng, late=0.0):
    """Five trials of eight items. A `late` frame delays the rest of its trial, and the markers do not say so."""
    bits = rng.integers(2, size=(8, 630))
    lit = np.stack([bits, 1 - bits], axis=-1).reshape(8, 5, 252) * (np.arange(252) < 251)
    planned = 2 + 5 * np.arange(5)[:, None] + FRAME * np.arange(252)
    shown = planned + FRAME * np.cumsum(rng.random(planned.shape) < late, axis=1)
    lit, names = lit.reshape(8, -1), np.array(list("ABCDEFGH"))
    markers = [Marker(time, "light:" + ",".join(names[lit[:, at] > 0])) for at, time in enumerate(planned.ravel())]
    return markers, shown.ravel()[np.diff(lit[5], prepend=0) != 0]


def diode(markers, edges, rate=250.0, gain=1.0):
    times = np.arange(0, edges[-1] + 2, 1 / rate) + 0.0013
    light = np.searchsorted(np.sort(edges), times) % 2
    noise = np.random.default_rng(1).normal(0, 0.02, len(times)) + 0.03 * np.sin(2 * np.pi * 50 * times)
    return Trace("AUX", rate, 4000 + gain * (light + noise + 0.05 * times), times, markers)


def grades(result):
    return {name: verdict.grade for name, verdict in result.verdicts.items()}


@pytest.mark.parametrize(("delay", "rate", "gain"), [(0.023, 250, 1), (0.21, 1000, -300), (-0.012, 200, 1e-4)])
@pytest.mark.parametrize(
    ("stimulus", "watched"),
    [(patch, "the patch"), (codes, "item F"), (lambda rng: flashes(rng, "D"), "item D"), (flashes, "every flash")],
)
def test_a_known_delay_is_found_to_within_a_sample_whatever_the_diode_watches(stimulus, watched, delay, rate, gain):
    markers, edges = stimulus(np.random.default_rng(0))
    result = result_of(measure(diode(markers, edges + delay, rate, gain)))
    assert result.watched == watched and result.delay_ms == pytest.approx(1000 * delay, abs=1000 / rate)
    assert result.jitter_ms < 500 / rate and result.dropped_frames == 0 and set(grades(result).values()) == {"good"}
    assert len(result.causes) == (delay != 0.023)


@pytest.mark.parametrize(("jitter", "cvep", "p300"), [(0.003, "good", "good"), (0.013, "poor", "doubtful")])
def test_jitter_is_measured_and_judged_for_each_paradigm(jitter, cvep, p300):
    markers, edges = patch(rng := np.random.default_rng(0))
    errors = rng.normal(0, jitter, len(edges))
    result = result_of(measure(diode(markers, edges + 0.03 + errors, 1000)))
    assert result.jitter_ms == pytest.approx(1000 * errors[::2].std(), abs=0.3)
    assert grades(result).items() >= {"cvep": cvep, "p300": p300, "imagery": "good"}.items()


def test_late_frames_and_flashes_that_never_show_are_counted():
    markers, edges = patch(np.random.default_rng(0))
    edges[[20, 60, 62, 100, 150, 200]] += FRAME
    result = result_of(measure(diode(markers, np.delete(edges, [40, 41, 120, 121]) + 0.04)))
    assert (result.late, result.missing, result.dropped_frames, result.flashes) == (6, 2, 8, 120)
    assert result.delay_ms == pytest.approx(40, abs=4) and "later than their markers" in result.causes[0]


def test_planned_times_with_late_frames_are_named_as_the_cause():
    markers, edges = codes(np.random.default_rng(0), late=0.04)
    result = result_of(measure(diode(markers, edges + 0.02)))
    assert result.watched == "item F" and result.late == pytest.approx(0.04 * 5 * 252, rel=0.3)
    assert "planned times" in result.causes[0] and grades(result)["cvep"] == "poor"
    stamped = [Marker(marker.time + FRAME * (at // 25), marker.text) for at, marker in enumerate(markers)]
    assert "planned times" in planned_times_warning(markers) and planned_times_warning(stamped) is None


def test_late_frames_that_pile_up_slowly_are_not_taken_for_a_drift_that_the_decoder_follows():
    edges = 2 + 0.1 * np.arange(1200) + np.random.default_rng(0).uniform(0, 0.04, 1200)
    markers = [Marker(time, "patch:off" if at % 2 else "patch:on") for at, time in enumerate(edges)]
    result = result_of(measure(diode(markers, edges + 0.03 + FRAME * (np.arange(1200) // 80))))
    assert grades(result)["cvep"] == "poor" and ["planned times" in cause for cause in result.causes] == [True]


def test_an_amplifiers_high_pass_its_bursts_and_its_lost_samples_do_not_count_against_the_screen():
    markers, edges = patch(np.random.default_rng(0))
    clean = diode(markers, edges + 0.03)
    values = lfilter(*butter(1, 1, "highpass", fs=250), clean.values - clean.values[0])
    values[::97] = np.nan
    bursts = clean.times[np.minimum(np.arange(len(values)) // 10 * 10 + 9, len(values) - 1)]
    result = result_of(measure(Trace("AUX", 250, values, bursts, markers)))
    assert result.delay_ms == pytest.approx(30, abs=4) and result.jitter_ms < 2 and not result.dropped_frames


@pytest.mark.parametrize("stimulus", [patch, flashes, codes])
def test_a_channel_with_no_diode_gives_a_message_and_no_figures(stimulus):
    markers, edges = stimulus(rng := np.random.default_rng(0))
    times = diode(markers, edges).times
    noise = rng.normal(size=len(times))
    smooth = [lfilter(*butter(2, hertz, fs=250), noise) for hertz in (8, 30)]
    for values in (noise, *smooth, np.sin(2 * np.pi * 50 * times), np.sin(2 * np.pi * 10.3 * times)):
        with pytest.raises(UserError, match="Oz does not follow the markers"):
            measure(Trace("Oz", 250, values, times, markers))
    with pytest.raises(UserError, match="Oz is flat"):
        measure(Trace("Oz", 250, 0 * noise, times, markers))
    with pytest.raises(UserError, match="Fewer than 10 flashes"):
        measure(Trace("Oz", 250, noise, times + 1000, markers))


def test_the_command_measures_a_recording(tmp_path, capsys):
    markers, edges = flashes(rng := np.random.default_rng(0))
    trace = diode(markers, edges + 0.031 + 0.0013)
    info = mne.create_info(["Oz", "Pz", "Diode"], 250, ["eeg", "eeg", "misc"])
    raw = mne.io.RawArray(np.vstack([1e-5 * rng.normal(size=(2, len(trace.times))), trace.values]), info)
    raw.set_annotations(mne.Annotations([each.time for each in markers], 0, [each.text for each in markers]))
    raw.save(path := tmp_path / "diode_raw.fif")
    capsys.readouterr()
    timing_command(file=path, channel="diode", plot=tmp_path / "plot.png", json=True)
    assert json.loads(capsys.readouterr().out)["delay_ms"] == pytest.approx(31, abs=4)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(UserError, match=r"no channel A5\. It has Oz, Pz, Diode"):
        timing_command(file=path, channel="A5")
