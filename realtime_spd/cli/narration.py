"""Telling the operator, in the terminal, how calibrations go."""

import shlex
import sys
from typing import TYPE_CHECKING

from ..data.errors import listing
from ..data.messages import CalibrationStatus, Cue
from .terminal import bar, log, printable, say

if TYPE_CHECKING:
    from ..service.calibration import Calibration
    from ..service.service import Service

_PROMPTS = {"ready": "Get ready", "fixation": "+", "pause": "", "break": "Take a break", "end": "Done. Thank you."}


def show_cue(cue: Cue) -> None:
    prompt = _PROMPTS.get(cue.phase, "")
    if cue.label:
        arrow = {"left": "<<<  {}     ", "right": "     {}  >>>"}.get(cue.label.lower(), "{}")
        prompt = arrow.format(cue.label.upper())
    if sys.stderr.isatty():
        line = f"{bar(cue.trial / cue.total, 20)} {cue.trial:>3}/{cue.total}{printable(prompt):^44}"
        print(f"\r{line}", end="\n" if cue.phase == "end" else "", file=sys.stderr, flush=True)
    elif cue.phase != "imagery":
        log.info("Trial %d/%d: %s", cue.trial, cue.total, f"{cue.phase} {cue.label or ''}".strip())


class Narrator:
    """Says each warning and each outcome once, whoever started the calibration."""

    def __init__(self, service: "Service") -> None:
        self._service = service
        self._calibration: Calibration | None = None
        self._told = CalibrationStatus("checking")

    def catch_up(self) -> None:
        calibration = self._service.calibration
        if calibration is not self._calibration:
            self._calibration, self._told = calibration, CalibrationStatus("checking")
        if calibration is None or calibration.status is self._told:
            return
        before, self._told = self._told, calibration.status
        for warning in self._told.warnings[len(before.warnings) :]:
            log.warning("%s", warning)
        if self._told.state != before.state:
            self._tell_state(calibration)

    def _tell_state(self, calibration: "Calibration") -> None:
        status, plan = calibration.status, calibration.plan
        if status.state == "cueing" and plan.follow:
            markers = (marker for own in calibration.class_markers.values() for marker in own)
            log.info("Waiting for the markers %s.", listing(markers))
        elif status.verdict:
            say(f"Saved {status.model}, with its report in {status.report}.")
            say(status.verdict.text)
            if not status.verdict.above_chance:
                log.warning("The model is no better than chance.")
        elif not calibration.active:
            if (recording := self._service.recorded.recorder.status.path) and status.trial:
                command = ["realtime-spd", "train", recording]
                for name, markers_of_class in calibration.class_markers.items():
                    command += [word for marker in markers_of_class for word in ("--class", f"{name}={marker}")]
                command += ["--participant", plan.participant, "-o", str(plan.model_path)]
                log.info("The trials so far are kept. Train on them with: %s", shlex.join(command))
            if status.error:
                log.error("%s", status.error)
            else:
                log.info("The calibration was stopped at trial %d of %d.", status.trial, status.total)
