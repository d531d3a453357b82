from dataclasses import replace

import pytest

from realtime_spd import UserError
from realtime_spd.signal.eeg.channels import map_channels
from realtime_spd.signal.eeg.stream import Channel, Source
from realtime_spd.signal.eeg.stream_choice import StreamListing, choose_eeg, is_amplifiers_own, marker_streams


def eeg(name, rate=250.0, kind="EEG"):
    return StreamListing(name, name, kind, 8, rate, "float32", f"id-{name}")


def markers(name, source_id=""):
    return StreamListing(name, name, "Markers", 1, 0.0, "string", source_id)


def test_eeg_is_chosen_only_when_one_stream_fits():
    assert choose_eeg([eeg("imu", kind="Accelerometer"), eeg("a"), markers("m")], None).name == "a"
    assert choose_eeg([eeg("a"), eeg("b")], "id-b").name == "b"
    assert choose_eeg([eeg("a"), eeg("b", 500)], None, rate=500).name == "b"
    with pytest.raises(UserError, match=r"a \(8 ch.*b \(8 ch.*--stream"):
        choose_eeg([eeg("a"), eeg("b")], None)


def test_another_amplifier_s_cues_and_our_own_output_are_never_taken():
    others = [eeg("a"), eeg("b"), markers("b-markers"), markers("a-cues", "realtime-spd-output-1")]
    assert marker_streams(others, "a") == []
    assert marker_streams([*others, markers("game")], "a") == [markers("game")]


@pytest.mark.parametrize(
    "names",
    [
        ("eegoSports {}", "eegoSports_{}", "eegoSports-{}_markersMarkers", "eegoSports_{}_markers"),
        ("g.USBamp-UB-{}", "UB-{}", "g.USBamp-Markers", "UB-{}_markers"),
        ("g.USBamp-{}", "", "g.USBamp-{}Markers", ""),
        ("Explore_{}_ExG", "Explore_{}_ExG", "Explore_{}_Marker", "Explore_{}_Markers"),
        ("actiCHamp-{}", "", "actiCHampMarkers-{}", ""),
        ("LiveAmpSN-{}", "", "LiveAmpSN-{}-DeviceTrigger", ""),
    ],
)
def test_a_drivers_marker_stream_is_known_as_its_amplifiers_own(names):
    def device(serial):
        name, identity, *own = (each.format(serial) for each in names)
        return replace(eeg(name), source_id=identity), markers(*own)

    (first, its), (second, theirs), game = device(12), device(123), markers("Markers", "game")
    assert is_amplifiers_own(its, first) and not is_amplifiers_own(game, first)
    streams = [first, second, its, theirs, game]
    assert marker_streams(streams, first.name) == [its, game]
    assert marker_streams(streams, second.name) == [theirs, game]


def source(*names):
    return Source("amp", 250.0, tuple(map(Channel, names)))


def test_channels_are_matched_by_name():
    mapping = map_channels(source("Oz", "EEG C4-REF", "c3..", "T3"), ["C3", "C4", "T7"], 250)
    assert (mapping.columns.tolist(), mapping.notice) == ([2, 1, 3], None)


def test_unnamed_channels_are_matched_by_position_only_if_the_count_fits():
    assert "by position" in map_channels(source("", ""), ["C3", "C4"], 250).notice
    with pytest.raises(UserError, match="3 channels in amp, 2 in the model"):
        map_channels(source("", "", ""), ["C3", "C4"], 250)


def test_a_doubled_name_is_refused():
    with pytest.raises(UserError, match="more than one channel named C3"):
        map_channels(source("C3", "c3", "C4"), ["C3", "C4"], 250)
