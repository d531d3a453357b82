"""Telling the operator, in the terminal, how calibrations go."""

import shlex
import sys
from typing import TYPE_CHECKING

from ..errors import listing
from ..interface.feed import CalibrationStatus, Cue, Score
from .terminal import bar, log, printable, say

if TYPE_CHECKING:
    from ..service.calibration.plan import Plan
    from ..service.calibration.progress import CalibrationProgress
    from ..service.service import Service

_PROMPTS = {"ready": "Get ready", "fixation": "+", "pause": "", "break": "Take a break", "end": "Done. Thank you."}


def show_message(message: Cue | Score) -> None:
    if isinstance(message, Cue):
        _show_cue(message)
    elif message.block_done or not sys.stderr.isatty():
        log.info("Block %d: %d of %d trials right.", message.block, message.block_hits, message.block_trials)


def _show_cue(cue: Cue) -> None:
    if cue.phase == "ready" and cue.instruction:
        log.info("%s", cue.instruction)
    prompt = _PROMPTS.get(cue.phase, "")
    if cue.label:
        arrow = {"left": "<<<  {}     ", "right": "     {}  >>>"}.get(cue.label.lower(), "{}")
        prompt = arrow.format(cue.label.upper())
    if sys.stderr.isatty():
        line = f"{bar(min(1, cue.trial / cue.total), 20)} {cue.trial:>3}/{cue.total}{printable(prompt):^44}"
        print(f"\r{line}", end="\n" if cue.phase == "end" else "", file=sys.stderr, flush=True)
    elif cue.phase != "imagery":
        log.info("Trial %d/%d: %s", cue.trial, cue.total, f"{cue.phase} {cue.label or ''}".strip())


class Narrator:
    """Says each warning and each outcome once, whoever started the calibration."""

    def __init__(self, service: "Service") -> None:
        self._service = service
        self._progress: CalibrationProgress | None = None
        self._told = CalibrationStatus("checking")

    def catch_up(self) -> None:
        progress = self._service.calibrations.progress
        if progress is not self._progress:
            self._progress, self._told = progress, CalibrationStatus("checking")
        if progress is None or progress.status is self._told:
            return
        before, self._told = self._told, progress.status
        for warning in self._told.warnings[len(before.warnings) :]:
            log.warning("%s", warning)
        if self._told.state == before.state:
            return
        if self._told.state == "cueing" and progress.plan:
            _tell_start(progress.plan)
        elif self._told.state == "done":
            _tell_result(self._told)
        elif not progress.active:
            self._tell_stop(self._told, progress.plan)

    def _tell_stop(self, status: CalibrationStatus, plan: "Plan | None") -> None:
        visit = self._service.visit
        if status.model is None and status.trial and plan:
            if visit.recording.state == "on" and visit.recording.path:
                command = _train_command(plan, visit.recording.path, visit.participant)
                log.info("The trials so far are kept. Train on them with: %s", shlex.join(command))
            else:
                log.warning("Recording is %s, so the trials so far are not all kept.", visit.recording.state)
        if status.error:
            log.error("%s", status.error)
        else:
            log.info("The calibration was stopped at trial %d of %d.", status.trial, status.total)


def _tell_start(plan: "Plan") -> None:
    if plan.options.follow:
        log.info("Waiting for the markers %s.", listing(plan.cue_markers()))
    elif plan.stimulus:
        log.info("The stimuli are shown on the participant's page of `realtime-spd console`, or by your own program.")


def _tell_result(status: CalibrationStatus) -> None:
    say(f"Saved {status.model}" + (f", with its report in {status.report}." if status.report else "."))
    if status.verdict:
        say(status.verdict.text)
        if not status.verdict.above_chance:
            log.warning("The model is no better than chance.")
    if status.held_back:
        log.warning("The new model was not put to use. Load it if you want it.")


def _train_command(plan: "Plan", recording: str, participant: str) -> list[str]:
    settings, command = plan.training_settings(), ["realtime-spd", "train", recording]
    for name, markers in plan.protocol.class_markers().items():
        command += [word for marker in markers if name in settings.classes for word in ("--class", f"{name}={marker}")]
    command += [word for name, hertz in settings.targets.items() for word in ("--target", f"{name}={hertz:g}")]
    paradigm = ["--paradigm", settings.paradigm] if plan.stimulus else []
    return [*command, *paradigm, "--participant", participant, "-o", str(plan.model_path)]
