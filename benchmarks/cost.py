"""Tables of CPU time, measured inside one process."""

import time

import numpy as np
import psutil
from peer import PeerLoop
from scipy.linalg import lapack
from subjects import CLASSES, model_for, next_day
from tables import print_table

from realtime_spd import Chunk
from realtime_spd.classifiers import DECODERS
from realtime_spd.pipeline import LivePipeline
from realtime_spd.simulation.participant import SimulatedParticipant
from realtime_spd.simulation.schedules import endless_trials

HOP = 12  # Samples, at 250 Hz.
TURNS = 10


def hops_of(recording):
    ends = range(HOP, len(recording.times), HOP)
    return (Chunk(recording.samples[end - HOP : end], recording.times[end - HOP : end]) for end in ends)


def ours(model, recording):
    """A step that decides on the next hop and adapts to it, as the service does."""
    pipeline, hops = LivePipeline(model), hops_of(recording)
    while pipeline.push(next(hops))[0].state != "ok":
        pass

    def step():
        (decision,) = pipeline.push(next(hops))
        pipeline.catch_up()
        assert decision.label, "an abstention would skip the decoder"

    return step


def peers(estimator, recording):
    loop, hops = PeerLoop(estimator, recording.samples.shape[1], 250), hops_of(recording)
    return lambda: loop.push(next(hops).samples)


def milliseconds(steps, calls):
    """CPU time per call: the sides take turns, and each one's median turn counts."""
    turns = {name: [] for name in steps}
    for _ in range(TURNS):
        for name, step in steps.items():
            started = time.process_time()
            for _ in range(calls):
                step()
            turns[name].append((time.process_time() - started) / calls * 1000)
    return {name: float(np.median(own)) for name, own in turns.items()}


def decision():
    sizes, results = (8, 22, 64, 128, 256), []
    for channels in sizes:
        recording, matrix = next_day(channels), model_for(channels).reference
        steps = {name: ours(model_for(channels, decoder=name), recording) for name in DECODERS}
        steps |= {"Peer": peers("oas", recording), "Peer, plain covariance": peers("scm", recording)}
        steps |= {"One eigendecomposition": lambda matrix=matrix: lapack.dsyevd(matrix)}
        # Whole seconds of signal, so that every turn includes the mean's pooled step.
        results.append(milliseconds(steps, 84 if channels < 100 else 21))
    rows = {name: [result[name] for result in results] for name in results[0]}
    for peer in ("Peer", "Peer, plain covariance"):
        rows[f"{peer} / tslda"] = [f"{result[peer] / result['tslda']:.1f}" for result in results]
    print_table("CPU ms per decision", [f"{size} ch" for size in sizes], rows)


def window():
    recording = next_day(22, trials=30)
    costs = milliseconds({f"{each} s": ours(model_for(22, window=each), recording) for each in (2, 20)}, 21 * 16)
    print_table("Window, 22 channels", list(costs), {"CPU ms per decision": costs.values()})


def endurance():
    """Eight hours of drifting signal, learning from its cues all the while."""
    pipeline, participant = LivePipeline(model_for(22), "supervised"), SimulatedParticipant(session=1)
    schedule, sent, rows = endless_trials(CLASSES), 0, {}
    for hour in range(1, 9):
        seconds, decisions, right = 0.0, 0, []
        while sent < hour * 3600 * 250:
            text, length = next(schedule)
            participant.cue(text)
            chunk = Chunk(participant.generate(size := round(250 * length)), (sent + np.arange(size)) / 250)
            started = time.process_time()
            pipeline.mark(text, sent / 250)
            made = pipeline.push(chunk)
            seconds, decisions, sent = seconds + time.process_time() - started, decisions + len(made), sent + size
            right += [each.label == text for each in made if text in CLASSES and each.time >= chunk.times[0] + 2.5]
        if hour in (1, 4, 8):
            memory = psutil.Process().memory_info().rss / 2**20
            rows[f"Hour {hour}"] = [1000 * seconds / decisions, f"{memory:.1f}", np.mean(right)]
    assert made[-1].sample == sent // HOP * HOP, "samples were lost"
    print_table("Supervised, 22 channels", ["CPU ms per decision", "Memory (MB)", "Accuracy"], rows)
