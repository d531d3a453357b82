"""What the participant is told in each phase."""

from .plan import Plan
from .protocol import Phase

WAITING_FOR = {
    "resume": "Paused. Relax until the cues go on.",
    "signal": "Waiting for the signal. Relax until the cues go on.",
    "screen": "Waiting for the flicker or the flashes to be switched on.",
}
ONCE_MORE = "One moment. The last cue will come again."
STOPPED = "The calibration was stopped."

_FREE_REST = "Rest with your eyes open. Look around as you would in play, and give no command."
_OF_PHASE = {"break": "Take a break.", "end": "Done. Thank you."}


def instruction(plan: Plan, phase: Phase) -> str | None:
    if phase.label is not None:
        return _FREE_REST if phase.free else plan.paradigm.task.instruction(phase.label)
    if phase.phase != "ready":
        return _OF_PHASE.get(phase.phase)
    example = plan.paradigm.task.instruction((plan.protocol.text or plan.protocol.class_names)[0]).rstrip(".")
    score = " Each trial is scored." if plan.start else ""
    return f'Do what each cue says, such as "{example}", until it goes. Keep still, and blink in the pauses.{score}'
