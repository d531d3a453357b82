"""Whole visits with faults at random moments, in simulated time."""

import random
from bisect import bisect_right

import numpy as np
import pytest
from simulated_lab import Amplifier, MarkerProgram, Person
from simulated_service import QUICK

from realtime_spd.io.xdf.container import XdfFile

TARGETS = {"left": 13.0, "right": 17.0}
LEVELS = {"anna": 300.0, "ben": -300.0}
NEIGHBOUR = 900.0


class BadDay:
    """Each fault is a method, and `service` is whichever is running."""

    def __init__(self, bench, rng, changes):
        self.bench, self.rng, self.changes = bench, rng, changes
        self.program, self.participant, self.neighbour = MarkerProgram(bench.lab), "nobody", None
        self.amplifiers, self.dark = [bench.amplifier], []
        self.service = bench.serve(participant=self.participant, record=True, **changes)

    def stall(self, seconds):
        self.bench.lab.advance(seconds)

    def dropout(self, seconds):
        self._for(seconds, "mute")

    def backlog(self, seconds):
        self.bench.amplifier.backlog_pace = self.rng.choice([3, 100])
        self._for(seconds, "holding")

    def restart(self, seconds):
        self.bench.amplifier.kill()
        self.service.run(seconds)
        self.amplifiers.append(self.bench.replace_amplifier())

    def pause(self, seconds):
        self.service.do("pause")
        self.service.run(seconds)
        self.service.do("resume")

    def stop_key(self, seconds):
        self.service.do("display", refresh_hz=60, dropped_share=0, stimulating=False)
        began = self.bench.lab.now
        self.service.run(seconds)
        self.dark += [(began, self.bench.lab.now)] * bool(self.changes)
        self.service.do("display", refresh_hz=60, dropped_share=0, stimulating=True)

    def stray_cue(self, _):
        self.program.send(self.rng.choice(["left", "right", "pause", "end"]))

    def namesake(self, _):
        self.neighbour = self.neighbour or Amplifier(self.bench.lab, Person(NEIGHBOUR))
        self.service.run(1)

    def calibrate(self, participant):
        """Returns the service that trained, which after a crash is another."""
        self.service.do("participant", name=participant)
        self.bench.person.level = LEVELS[participant]
        self.service.run(16)
        self.service.do("calibrate", protocol="bad-day", name="m")
        faults = [self.stall, self.dropout, self.backlog, self.restart, self.pause, self.stop_key, self.stray_cue]
        for _ in range(6):
            self.service.run(self.rng.uniform(0.5, 7))
            self.rng.choice([*faults, self.namesake])(self.rng.choice([0.3, 0.8, 1.3, 2, 6]))
        if participant == "ben" and self.rng.random() < 0.5 and self.service.calibration["state"] == "cueing":
            self.service.run(self.rng.uniform(3, 10))
            if self.service.calibration["state"] == "cueing":
                self.service.crash()
                self.bench.amplifier.inlets.clear()
                self.service = self.bench.serve(participant=participant, stream="absent", **self.changes)
                self.service.do("recover")
        assert self.service.outcome()["state"] == "done"
        return self.service

    def _for(self, seconds, fault):
        setattr(self.bench.amplifier, fault, True)
        self.service.run(seconds)
        setattr(self.bench.amplifier, fault, False)


@pytest.mark.parametrize("seed", range(5))
def test_every_trial_trained_on_was_shown_as_labelled_to_its_participant_and_every_sample_is_kept(bench, seed):
    day = BadDay(bench, random.Random(seed), {"targets": TARGETS, "signal": {"hop": 0.4}} if seed % 3 == 0 else {})
    (bench.folder / "bad-day.toml").write_text(QUICK + "free_rest = 20")
    cues = day.service.messages["cue"]
    for participant in LEVELS:
        service = day.calibrate(participant)
        job, recording = service.trained[-1]
        assert job.participant == participant and np.abs(recording.samples - LEVELS[participant]).max() < 100
        times, trials = [cue["sent"] for cue in cues], service.trials()
        crashed = service is not bench.services[0]
        assert crashed or sum(name != "rest" for name, _ in trials) == 6
        for name, trial in trials:
            stop = min(trial.stop, recording.times[-1])
            on_screen = cues[bisect_right(times, trial.start) - 1 : bisect_right(times, stop - 0.01)]
            assert {cue["class"] for cue in on_screen} == {name}
            assert not any(began < stop and trial.start < ended for began, ended in day.dark)
    day.service.close()

    files = [XdfFile(path) for path in bench.folder.glob("*/*.xdf")]
    signals = (file.load([each for each in file.streams if each.listing.is_signal], False) for file in files)
    kept = set(np.concatenate([stamps for loaded in signals for _, stamps in loaded]).tolist())
    assert not (day.neighbour and day.neighbour.sent)
    for amplifier in day.amplifiers:
        lost = [stamp for stamp in amplifier.sent if stamp not in kept]
        # LSL drops what is unread when an outlet dies, and the status then says that the stream was lost.
        assert not lost or ((crashed or not amplifier.alive) and lost == amplifier.sent[-len(lost) :])
    losses = sum("was lost" in (status["reason"] or "") for status in bench.services[0].messages["status"])
    assert losses >= len(day.amplifiers) - 1
