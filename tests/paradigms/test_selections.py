"""Choosing among items and learning from each choice, in P300 and c-VEP."""

from dataclasses import replace
from itertools import count

import numpy as np
import pytest
import timing_faults as faults
from code_runs import CALIBRATION, CALIBRATION_SECONDS, TEST_SECONDS, code_run
from scipy.signal import max_len_seq
from selecting import settings_of, spelled, speller, word
from signals import commands, said, steps
from spellers import speller_words

from realtime_spd import Chunk, Pipeline, UserError
from realtime_spd.engine.pipeline import LivePipeline
from realtime_spd.engine.registry import settings_from, with_overrides
from realtime_spd.offline.replay import stream_recording
from realtime_spd.offline.training.dataset import build_dataset
from realtime_spd.offline.training.fitting import train
from realtime_spd.paradigms.cvep.codes import gold_codes
from realtime_spd.paradigms.cvep.decoder import CodeDecoder
from realtime_spd.signal.eeg.recording import Recording
from realtime_spd.signal.eeg.stream import Marker
from realtime_spd.simulation.participant import SimulatedParticipant

both = pytest.mark.parametrize("paradigm", ["p300", "cvep"])


def with_prior(recording, prior):
    added = [Marker(each.time, f"prior:{prior}") for each in recording.markers if faults.begins(each)]
    return replace(recording, markers=sorted([*recording.markers, *added], key=lambda each: each.time))


def streamed(model, recording, mode=None):
    pipeline = LivePipeline(model, mode)
    return pipeline, [step.command.label for step in stream_recording(pipeline, recording) if step.command]


@both
def test_a_likely_item_needs_less_evidence_and_an_unlikely_one_stays_reachable(paradigm):
    model, recording = speller(paradigm), spelled(paradigm, "FFFF", 1, skill=0.5)
    plain, likely = (
        faults.answers(model, each) for each in (recording, with_prior(recording, "F=0.9,junk,A=x,B=1e308,C=1e308"))
    )
    assert all(each.right for each in likely)
    assert sum(each.seconds for each in likely) < sum(each.seconds for each in plain)
    assert all(each.right for each in faults.answers(model, with_prior(word(paradigm), "B=1,F=0")))


@both
def test_self_never_reads_the_cue(paradigm):
    lying = [Marker(each.time, "attend:B") if faults.begins(each) else each for each in word(paradigm).markers]
    honest, misled = (
        steps(speller(paradigm), each, "self") for each in (word(paradigm), replace(word(paradigm), markers=lying))
    )
    assert [step.decision for step in honest] == [step.decision for step in misled]


@both
def test_looking_away_chooses_nothing_and_teaches_nothing(paradigm):
    pipeline, labels = streamed(speller(paradigm), spelled(paradigm, ["rest"] * 8, 3))
    assert not labels and pipeline.adaptation().trials_learned == 0


@both
def test_nothing_is_chosen_below_the_stated_confidence(paradigm):
    weak, short = spelled(paradigm, "ABCDEF", 1, skill=0.15), {"limit": 21, "seconds": 1}
    confidences = [
        [
            each.confidence
            for each in commands(with_overrides(speller(paradigm), {"selection": short | least}), weak, "off")
        ]
        for least in ({"least_confidence": 0.001}, {"least_confidence": 0.5})
    ]
    assert min(confidences[0]) < 0.5 and confidences[1] == [each for each in confidences[0] if each >= 0.5]


@both
def test_learning_from_wrong_cues_is_undone_with_a_notice(paradigm):
    looks = spelled(paradigm, "AAAA", 2)
    lying = [Marker(each.time - 100, "attend:L" if faults.begins(each) else each.text) for each in looks.markers]
    hasty = with_overrides(speller(paradigm), {"adaptation": {"centroid_half_life": 0.5}})
    pipeline, _ = streamed(hasty, replace(looks, times=looks.times - 100, markers=lying), "supervised")
    pipeline.set_adaptation("self")
    labels = [step.command.label for step in stream_recording(pipeline, word(paradigm)) if step.command]
    assert "F" not in labels and labels[-2:] == ["K", "E"]
    assert pipeline.adaptation().fallbacks == 1 and "went back" in said(pipeline)


def test_darkness_before_and_after_the_flicker_is_no_selection():
    early = [Marker(each.time - 0.9 * faults.begins(each), each.text) for each in word("cvep").markers]
    dark = [Marker(each.time + after, "light:") for each in early if faults.begins(each) for after in (-0.05, 0.01)]
    markers = sorted([*dark, *early], key=lambda each: each.time)
    assert streamed(speller("cvep"), replace(word("cvep"), markers=markers))[1] == list("FAKE")


def test_p300_centroids_move_under_self_and_not_under_recenter():
    for decoder in ("tslda", "mdrm"):
        settings = settings_from({"paradigm": "p300", "decoder": decoder})
        model = train(build_dataset([spelled("p300", "BELCH", 0)], settings))[0]
        moved, kept = (streamed(model, word("p300"), mode)[0].adaptation() for mode in (None, "recenter"))
        assert moved.mode == "self" and min(moved.centroid_shifts.values()) > 0.01 and moved.score > 0.9
        assert max(kept.centroid_shifts.values()) < 1e-5


def test_a_real_p300_speller_that_starts_from_other_people_gets_faster(data):
    own, *others = (speller_words(data / f"speller/{name}.mat") for name in ("s8", "s6", "s9"))
    dataset = build_dataset(
        [words[0] for words in others], settings_from({"paradigm": "p300", "signal": {"hop": 0.25}})
    )
    pool, seconds = train(replace(dataset, people=2))[0], {}
    for mode in ("recenter", "self"):
        answers = faults.answers(streamed(pool, own[0], mode)[0].adapted_model(), own[1], mode=mode)
        seconds[mode] = np.mean([each.seconds for each in answers])
    assert all(each.right for each in answers) and seconds["self"] < seconds["recenter"] - 1


def test_real_cvep_learns_from_use_and_stays_silent_for_another_code(data):
    """This is the middle one of the three people."""
    path, trials = data / "cvep/sub-05.npz", slice(20, 44)
    coarse = settings_from({"paradigm": "cvep", "signal": {"hop": 0.2}})
    model = train(build_dataset([code_run(path, CALIBRATION, CALIBRATION_SECONDS)], coarse))[0]
    run = code_run(path, trials, TEST_SECONDS)
    learning, frozen = (np.mean(faults.answers(model, run, mode=mode), axis=0) for mode in ("self", "recenter"))
    assert learning[0] >= max(0.85, frozen[0]) and learning[2] < frozen[2] - 0.2
    assert len(commands(model, code_run(path, trials, TEST_SECONDS, 19, away=True))) <= 1


def flickered(items, codes, looks, refresh=60):
    """Three seconds of these codes for each look, at 60 bits a second on a screen of this refresh rate."""
    person, markers = SimulatedParticipant(rate=128, session=1, settings=settings_of("cvep")), []
    person.response.skill = 0.7
    for start, look in zip(count(1.5, 4), looks):
        bits = [(frame / refresh, frame * 60 // refresh % codes.shape[1]) for frame in range(3 * refresh)]
        markers.append(Marker(start - 0.5, f"attend:{look}"))
        markers += [Marker(start + at, "light:" + ",".join(np.array(items)[codes[:, bit]])) for at, bit in bits]
    blocks, waiting = [], list(markers)
    for block in range(32 * len(looks) + 8):
        while waiting and waiting[0].time < (block + 1) / 8:
            person.cue(waiting[0].text, waiting.pop(0).time)
        blocks.append(person.generate(16))
    return Recording(person.source, np.vstack(blocks), np.arange(16 * len(blocks)) / 128, markers)


def test_cvep_works_with_other_items_other_codes_and_another_refresh_rate():
    run = flickered(["up", "down", "終", "new game"], gold_codes()[40:44], ["終", "new game"], refresh=144)
    assert [each.label for each in commands(speller("cvep"), run)] == ["終", "new game"]


@pytest.mark.parametrize(("shift", "frames_late"), [(4, 0), (4, 3), (4, 4), (2, 1)])
def test_shifted_codes_never_give_the_neighbour_and_say_why_they_wait(shift, frames_late):
    code, items = max_len_seq(6)[0] > 0, [f"i{number}" for number in range(62 // shift)]
    run = flickered(items, np.array([np.roll(code, shift * k) for k in range(len(items))]), items[:9])
    pipeline, notices = LivePipeline(speller("cvep")), set()
    labels = []
    for step in stream_recording(pipeline, faults.lagged(run, frames_late / 60)):
        labels += [(step.command.label, step.observation.stimulus.selection.attended)] if step.command else []
        notices.update(each.code for each in pipeline.notices)
    assert all(chosen == attended for chosen, attended in labels)
    assert (len(labels) == 9 or "codes_ambiguous" in notices) and (labels or frames_late == shift or shift == 2)


def test_without_turns_a_look_fires_again_and_again_and_rest_does_not():
    recording = spelled("cvep", ["F", "rest", "K"], 1, seconds=8)
    free = replace(recording, markers=[each for each in recording.markers if each.text.startswith("light:")])
    fired = [each.label for each in commands(speller("cvep"), free)]
    assert fired == sorted(fired) and set(fired) == {"F", "K"} and fired.count("F") >= 3


def look_at_b():
    recording = spelled("cvep", "B", 1, seconds=8)
    return recording, [each for each in recording.markers if each.text.startswith("light:")]


@pytest.mark.parametrize("staying", ["ABCD", "B"])
def test_without_turns_an_item_that_has_left_the_screen_is_no_longer_a_choice(staying):
    def only(marker, items):
        return Marker(marker.time, "light:" + ",".join(item for item in items if item in marker.text[6:]))

    recording, lights = look_at_b()
    markers = [
        *lights[:60],
        *(only(each, "") for each in lights[60:100]),
        *(only(each, staying) for each in lights[100:]),
    ]
    seen = steps(speller("cvep"), replace(recording, markers=markers))
    fired = [(step.command.label, sorted(step.decision.probabilities)) for step in seen if step.command]
    assert fired[-3:] == [("B", list(staying))] * 3


@pytest.mark.parametrize(("frames", "still"), [(42, "ABCDEFGHIJKL"), (54, "ACDEFGHIJKL")])
def test_a_still_picture_at_first_does_not_pass_for_shifts_of_one_code(frames, still):
    recording, lights = look_at_b()
    pictures = ["ABCDEFGHIJKL"] * 6 + [still] * frames
    lead_in = [
        Marker(lights[0].time + at / 60, "light:" + ",".join(lit)) for at, lit in enumerate(pictures, -frames - 6)
    ]
    lagged = [Marker(each.time - 0.033, each.text) for each in (*lead_in, *lights)]
    assert {each.label for each in commands(speller("cvep"), replace(recording, markers=lagged))} == {"B"}


@pytest.mark.parametrize("size", [5, 700])
def test_cvep_decides_the_same_however_the_samples_are_cut(size):
    recording, pipeline, found = word("cvep"), Pipeline(speller("cvep")), []
    for marker in recording.markers:
        pipeline.mark(marker.text, marker.time)
    for start in range(0, len(recording.times), size):
        found += pipeline.push(Chunk(recording.samples[start : start + size], recording.times[start : start + size]))
    expected = [step.decision for step in steps(speller("cvep"), recording) if step.decision]
    assert [(each.sample, each.label) for each in found] == [(each.sample, each.label) for each in expected]


def test_cvep_learns_the_same_from_joined_stretches_as_from_each_by_itself(monkeypatch):
    def learned():
        return streamed(speller("cvep"), word("cvep"))[0].adapted_model().decoder.arrays()["products"]

    before, joined = speller("cvep").decoder.arrays()["products"], learned()
    monkeypatch.setattr(CodeDecoder, "joined", lambda _, views: views)
    assert 0 < np.linalg.norm(joined - learned()) < 0.02 * np.linalg.norm(joined - before)


def test_cvep_goes_on_with_a_dead_electrode_and_learns_nothing_from_noise():
    recording = word("cvep")
    dead, noise = recording.samples.copy(), np.random.default_rng(0).normal(0, 300, recording.samples.shape)
    dead[:, 3] = 0
    assert streamed(speller("cvep"), replace(recording, samples=dead))[1] == list("FAKE")
    pipeline, labels = streamed(speller("cvep"), replace(recording, samples=noise))
    assert not labels and pipeline.adaptation().trials_learned == 0


@pytest.mark.parametrize(("dropped", "message"), [("light:", "no light: marker"), ("attend:", "no attend: marker")])
def test_cvep_training_says_which_markers_it_lacks(dropped, message):
    kept = [each for each in word("cvep").markers if not each.text.startswith(dropped)]
    with pytest.raises(UserError, match=message):
        build_dataset([replace(word("cvep"), markers=kept)], settings_of("cvep"))
