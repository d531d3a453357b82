"""A lab in simulated time: amplifiers, marker programs and people, on a network that stands in for LSL."""

import threading
from collections import deque
from itertools import count

import numpy as np

from realtime_spd.errors import UserError
from realtime_spd.io.lsl import inlet
from realtime_spd.signal.eeg.stream import Channel, Source
from realtime_spd.signal.eeg.stream_choice import StreamListing

RATE = 125
TICK = 0.08
CAP = ("FC3", "FC4", "C3", "Cz", "C4", "CPz", "O1", "Oz")
_uids = count(1)


class Person:
    """Noise that follows what the screen shows. `level` is added to every sample, and tells whose they are."""

    def __init__(self, level=0.0, skill=1.0, seed=0):
        self.level, self.skill, self.dead = level, skill, set()
        self.noise = 0.0  # In µV, half of it common to all electrodes, as from a loose ground.
        self.shown, self.flicker, self.evoked = None, {}, []
        self._rng = np.random.default_rng(seed)
        self._lit, self._lightings = False, deque(maxlen=16)

    def see(self, time, lit):
        """A frame of the item that the person looks at. Each change to light evokes a brief response."""
        if lit and not self._lit:
            self._lightings.append(time)
        self._lit = lit

    def samples(self, times, channels):
        samples = self._rng.normal(0, 10, (len(times), len(channels)))
        if self.noise:
            samples += sum(self._rng.normal(0, self.noise / 2**0.5, (len(times), size)) for size in (1, len(channels)))
        for column, name in enumerate(channels):
            if (self.shown, name) in (("left", "C4"), ("right", "C3")):
                samples[:, column] *= 1 - 0.6 * self.skill
            if name[:1] == "O" and self.shown in self.flicker:
                samples[:, column] += 8 * np.sin(2 * np.pi * self.flicker[self.shown] * times + column)
            for onset in self.evoked[-4:] if name[-1:] == "z" else ():
                samples[:, column] += 12 * np.exp(-(((times - onset - 0.3) / 0.07) ** 2))
            for onset in self._lightings if name[:1] == "O" else ():
                samples[:, column] += 20 * np.exp(-(((times - onset - 0.1) / 0.012) ** 2))
            if name in self.dead:
                samples[:, column] = 0
        return (samples + self.level).astype(np.float32)


class Outlet:
    def __init__(self, lab, listing, source):
        self.lab, self.listing, self.source = lab, listing, source
        self.alive = self.answers = True
        self.inlets = []
        lab.outlets.append(self)

    def kill(self):
        self.alive = self.answers = False


class Amplifier(Outlet):
    """While `mute` its samples are lost, and while `holding` they pile up. `sent` has the stamps that left it."""

    def __init__(self, lab, person, name="Amp", source_id=None, host="lab", channels=CAP, kind="EEG", rate=RATE):
        uid = str(next(_uids))
        source_id = f"id-{uid}" if source_id is None else source_id
        listing = StreamListing(uid, name, kind, len(channels), rate, "float32", source_id, host)
        super().__init__(lab, listing, Source(name, rate, tuple(map(Channel, channels))))
        self.person, self.channels = person, channels
        self.mute = self.holding = self.stamps_on_sending = False
        self.clock_lead, self.keeps, self.backlog_pace = 0.0, 1.0, np.inf
        self.sent, self._held, self._made, self._began = [], deque(), 0, lab.now

    def tick(self):
        made, self._made = self._made, round((self.lab.now - self._began) * self.source.rate)
        numbers = np.arange(made, self._made) + 1
        times = (
            self._began
            + numbers[np.ceil(numbers * self.keeps) > np.ceil((numbers - 1) * self.keeps)] / self.source.rate
        )
        if self.alive and not self.mute and len(times):
            self._held.append((self.person.samples(times, self.channels), times))
        for _ in range(0 if self.holding else int(min(len(self._held), self.backlog_pace))):
            samples, times = self._held.popleft()
            stamps = times + self.clock_lead + self.stamps_on_sending * (self.lab.now - times[-1])
            for each in self.inlets:
                each.waiting.append((samples, stamps))
            self.sent += stamps.tolist() if self.inlets else []


class MarkerProgram(Outlet):
    def __init__(self, lab, name="PsychoPy", host="lab"):
        uid = str(next(_uids))
        listing = StreamListing(uid, name, "Markers", 1, 0.0, "string", f"id-{uid}", host)
        super().__init__(lab, listing, Source(name, 0.0, (Channel(),), "string"))

    def send(self, text):
        for each in self.inlets:
            each.waiting.append((self.lab.now, text))


class Inlet(inlet.Inlet):
    def __init__(self, outlet):
        if not outlet.answers:
            raise UserError(f"Cannot open the stream {outlet.listing.name}.")
        self.listing, self.source, self.waiting, self._outlet = outlet.listing, outlet.source, deque(), outlet
        outlet.inlets.append(self)

    def pull(self, wanted, timeout):
        lab = self._outlet.lab
        deadline = lab.now + timeout
        while self._outlet.alive and not self.waiting and lab.now < deadline:
            # An amplifier that is sending takes a whole tick to do so, even if the reader would not wait that long.
            is_sending = not (self._outlet.mute or self._outlet.holding)
            lab.advance(lab.tick if is_sending else min(lab.tick, deadline - lab.now))
        if not self._outlet.alive:
            raise RuntimeError("lost")
        blocks = []
        while self.waiting and sum(len(stamps) for _, stamps in blocks) < wanted + self.source.rate:
            blocks.append(self.waiting.popleft())
        if not blocks:
            return np.empty((0, len(self.source.channels))), np.empty(0)
        return tuple(np.concatenate(parts) for parts in zip(*blocks, strict=True))

    def pull_markers(self):
        if not self.waiting and not (self._outlet.alive and self in self._outlet.inlets):
            raise RuntimeError("lost")
        return [self.waiting.popleft() for _ in range(len(self.waiting))]

    def close(self):
        if self in self._outlet.inlets:
            self._outlet.inlets.remove(self)


class Lab:
    """Time passes only in `advance`. Each of `each_tick` stands for something that runs beside the live loop.

    The loop turns once a `tick`, and turns are what these tests cost. A test of fine timing sets it to `TICK`.
    """

    def __init__(self):
        self.now, self.outlets, self.each_tick = 1000.0, [], []
        self.tick, self.stop = 2 * TICK, threading.Event()

    def clock(self):
        return self.now

    def advance(self, seconds):
        end = self.now + seconds
        while self.now < end:
            self.now = min(end, self.now + self.tick)
            for amplifier in self.outlets:
                if isinstance(amplifier, Amplifier) and amplifier.alive:
                    amplifier.tick()
            for act in self.each_tick:
                act()

    def streams(self):
        return [outlet.listing for outlet in self.outlets if outlet.answers]

    def open_eeg(self, listing):
        return Inlet(next(outlet for outlet in self.outlets if outlet.listing == listing))

    open_markers = open_eeg
