"""Commands that stand in for an amplifier."""

import math
from contextlib import closing
from typing import Annotated

from typer import Option

from .. import limits
from . import options as o
from .flags import FileFlags, with_flags
from .terminal import log, stop_on_signal


def simulate(
    name: Annotated[str, Option("--name", metavar="NAME", help="The stream's name.")] = "Simulated",
    paradigm: o.ParadigmOption = None,
    targets: o.Targets = None,
    config: o.Config = None,
    channels: Annotated[
        int | None,
        Option(
            min=2, max=limits.MODEL_CHANNELS, metavar="N", help="How many channels. Default: 22 for imagery, else 8."
        ),
    ] = None,
    rate: Annotated[float, Option(min=100, max=20_000, metavar="HZ")] = 250,
    seed: Annotated[int, Option(min=0, metavar="N", help="Which simulated person.")] = 0,
    session: Annotated[int, Option(min=0, metavar="N", help="Which of that person's days.")] = 0,
    pattern_drift: Annotated[
        float, Option(min=0, max=2, metavar="N", help="How far other days' responses differ from session 0. 1 is far.")
    ] = 0.3,
    skill: o.Skill = 0.5,
    classes: Annotated[
        str | None, Option(metavar="A,B", help="Cues to give: movements, targets, or items to spell; and rest.")
    ] = None,
    meanings: Annotated[
        list[str] | None, Option("--class", metavar="NAME=MARKER", help="What another program's marker means; repeat.")
    ] = None,
    no_cues: Annotated[bool, Option("--no-cues", help="Rest, except when another program gives cues.")] = False,
    fault: Annotated[
        list[str] | None,
        Option(
            metavar="KIND[:CHANNELS][@START[+SECONDS]]",
            help="nan, flat, rail, noise, artifact, gap, freeze, restart, shift or volts; repeat for more.",
        ),
    ] = None,
    speed: o.Speed = 1.0,
    seconds: o.Seconds = None,
) -> None:
    """Stream simulated EEG and markers over LSL. The simulated person obeys other programs' cues."""
    from ..interface.settings import is_rest
    from ..io.lsl.library import use_config
    from ..signal.eeg.channels import names_of
    from ..simulation import amplifier
    from ..simulation.actor import Actor
    from ..simulation.faults import Fault
    from ..simulation.listener import CueListener
    from ..simulation.participant import SimulatedParticipant
    from ..simulation.settings import simulated_settings

    use_config()
    settings = simulated_settings(o.changes(config, paradigm=paradigm, targets=o.target_table(targets)))
    participant = SimulatedParticipant(seed, channels, rate, session, settings=settings, pattern_drift=pattern_drift)
    response = participant.response
    response.skill = skill
    cues = [each.strip() for each in classes.split(",")] if classes else response.usual_labels()
    for unknown in (cue for cue in cues if not (response.knows(cue) or is_rest(cue))):
        log.warning("The simulated participant does not know %s, and rests on that cue.", unknown)
    response.spell(cues)
    faults = [Fault.parse(spec, names_of(participant.source)) for spec in fault or ()]
    labels = {marker: label for label, own in (o.class_table(meanings) or {}).items() for marker in own}
    actor = Actor(participant, None if no_cues else response.trials(cues, session), cues, labels)
    output = amplifier.Amplifier(participant.source, name, stop_on_signal(), speed)
    log.info("Sending simulated EEG as %s, at %g Hz.", name, rate)
    with closing(CueListener(name)) as listener:
        amplifier.simulate(actor, output, listener.heard, lambda: faults, math.inf if seconds is None else seconds)


@with_flags
def play(
    flags: FileFlags,
    file: o.File,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The stream's name. Default: the file's.")
    ] = None,
    speed: o.Speed = 1.0,
    loop: Annotated[bool, Option("--loop", help="Start again at the end.")] = False,
    wait: Annotated[bool, Option("--wait", help="Start only once a program has connected.")] = False,
) -> None:
    """Stream a recording and its markers over LSL, as an amplifier would."""
    from ..io.lsl.library import use_config
    from ..io.readers import read_recording
    from ..simulation import amplifier

    use_config()
    recording = read_recording(file, flags.settings())
    amplifier.play(recording, name or file.stem, speed, loop, wait, stop_on_signal())
