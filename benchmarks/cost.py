"""Tables of CPU time, measured inside one process."""

import time

import numpy as np
import psutil
from peer import PeerLoop
from peer_paradigms import FlashPeer, FlickerPeer
from subjects import model_for, next_day, person
from tables import print_table

from realtime_spd import Chunk
from realtime_spd.engine.pipeline import LivePipeline
from realtime_spd.engine.portable import fitted_to, untrained_model
from realtime_spd.engine.registry import with_overrides

HOP = 12  # Samples, at 250 Hz.
NEVER_SURE = {"selection": {"confidence": 1 - 1e-16}}


def hops_of(recording):
    """Each hop, with the markers that came during it."""
    waiting = list(reversed(recording.markers))
    for end in range(HOP, len(recording.times), HOP):
        markers = []
        while waiting and waiting[-1].time <= recording.times[end - 1]:
            markers.append(waiting.pop())
        yield markers, Chunk(recording.samples[end - HOP : end], recording.times[end - HOP : end])


def ours(model, recording):
    """A step that decides on the next hop and adapts to it, as the service does."""
    pipeline, hops = LivePipeline(model), iter(list(hops_of(recording)))

    def step():
        markers, chunk = next(hops)
        for marker in markers:
            pipeline.mark(marker.text, marker.time)
        decisions = pipeline.push(chunk)
        pipeline.catch_up()
        return decisions

    while not any(decision.state == "ok" for decision in step()):
        pass

    def checked_step():
        for decision in step():
            assert decision.label, "an abstention would skip the decoder"

    return checked_step


def peers(loop, recording):
    hops = iter(list(hops_of(recording)))

    def step():
        markers, chunk = next(hops)
        loop.push(chunk.samples, sum(marker.text.startswith("flash") for marker in markers))

    return step


def milliseconds(steps, calls):
    """CPU time per call. The sides take turns hop by hop, since a live decoder never finds a warm cache.

    The mean counts, so that learning at a trial's end is paid for.
    """
    totals = dict.fromkeys(steps, 0.0)
    for _ in range(calls):
        for name, step in steps.items():
            started = time.process_time()
            step()
            totals[name] += time.process_time() - started
    return {name: 1000 * total / calls for name, total in totals.items()}


def decision():
    sizes, results = (22, 64, 128), []
    for channels in sizes:
        recording = next_day(channels)
        steps = {"tslda": ours(model_for(channels, bank=False), recording)}
        steps |= {"Peer": peers(PeerLoop("oas", channels, 250), recording)}
        steps |= {"Peer, plain covariance": peers(PeerLoop("scm", channels, 250), recording)}
        results.append(milliseconds(steps, 420))
    rows = {name: [result[name] for result in results] for name in results[0]}
    for peer in ("Peer", "Peer, plain covariance"):
        rows[f"{peer} / tslda"] = [f"{result[peer] / result['tslda']:.1f}" for result in results]
    print_table("One band: CPU ms per decision", [f"{size} ch" for size in sizes], rows)


def paradigms():
    cases = {}
    channels = 22
    model = model_for(channels)
    for estimator in ("oas", "scm"):
        peer = PeerLoop(estimator, channels, 250, [band[:2] for band in model.info.setup().bands])
        cases[f"Imagery with the bank, {channels} ch, peer with {estimator}"] = (model, next_day(channels), peer)
    flicker, flashes = next_day(8, paradigm="ssvep"), next_day(8, trials=2, paradigm="p300")
    untrained = fitted_to(untrained_model(person("ssvep", 8)[1]), flicker.source, "all")
    targets = list(untrained.settings.targets.values())
    cases["SSVEP with no calibration, 8 ch"] = (untrained, flicker, FlickerPeer(8, 250, targets, trained=False))
    cases["SSVEP calibrated, 8 ch"] = (
        model_for(8, paradigm="ssvep"),
        flicker,
        FlickerPeer(8, 250, targets, trained=True),
    )
    speller = with_overrides(model_for(8, paradigm="p300", trials=3), NEVER_SURE)
    cases["P300, 8 ch"] = (speller, flashes, FlashPeer(8, 250))
    rows = {}
    for name, (model, recording, peer) in cases.items():
        costs = milliseconds({"ours": ours(model, recording), "peer": peers(peer, recording)}, 420)
        rows[name] = [*costs.values(), f"{costs['peer'] / costs['ours']:.1f}"]
    print_table("CPU ms per hop", ["realtime-spd", "Peer", "Peer / realtime-spd"], rows)


def window():
    recording = next_day(22, trials=30)
    costs = milliseconds({f"{each} s": ours(model_for(22, window=each), recording) for each in (2, 20)}, 3360)
    print_table("Window, 22 channels", list(costs), {"CPU ms per decision": costs.values()})


def endurance():
    """Eight hours of drifting signal in each paradigm, learning from its cues all the while."""
    rows = {}
    for paradigm, channels, trials in (("imagery", 22, 12), ("ssvep", 8, 12), ("p300", 8, 3), ("cvep", 8, 5)):
        pipeline = LivePipeline(model_for(channels, paradigm=paradigm, trials=trials), "supervised")
        participant, memory = person(paradigm, channels, session=1)[0], []
        schedule = participant.response.trials(participant.response.usual_labels())
        for hour in range(1, 9):
            commands = 0
            while (sent := participant.samples) < hour * 3600 * 250:
                text, length = next(schedule)
                participant.cue(text)
                pipeline.mark(text, sent / 250)
                pipeline.push(Chunk(participant.generate(size := round(250 * length)), (sent + np.arange(size)) / 250))
                commands += len(pipeline.commands)
            assert commands, "decoding has stopped"
            memory.append(psutil.Process().memory_info().rss / 2**20)
        rows[paradigm] = [memory[0], memory[3], memory[7]]
    print_table("Memory (MB), supervised", ["Hour 1", "Hour 4", "Hour 8"], rows, ".1f")
