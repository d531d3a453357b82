import pytest

from realtime_spd import UserError
from realtime_spd.eeg.channels import map_channels
from realtime_spd.eeg.stream import Channel, Source
from realtime_spd.eeg.stream_choice import StreamListing, choose_eeg, choose_markers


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
    assert choose_markers(others, None, "a") is None
    assert choose_markers([*others, markers("game")], None, "a").name == "game"
    with pytest.raises(UserError, match="--markers"):
        choose_markers([*others, markers("game"), markers("other game")], None, "a")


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
