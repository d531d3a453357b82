// What the participant should be looking at, given all that the service has said.

import { doubtOf, hasStimulus, isCalibrating, isPaused } from "../../ui/meaning.js";
import { notice } from "../../ui/notices.js";
import { describeBlock } from "../../ui/scores.js";

const CUE_GRACE_MS = 1000;
const PAUSED = { title: "Paused", text: "There is nothing to do. Relax until it goes on.", kind: "paused" };
const OUTCOMES = {
  failed: "The calibration could not be finished. That is not your fault.",
  cancelled: "The calibration was cancelled.",
};
const UNCLEAR = "The calibration found no clear pattern, which is common and not your fault.";
const UNTRUSTED = "The calibration found a pattern, but it may come from something other than the task.";

const blocksOf = (calibration) => (calibration?.blocks ?? []).map(describeBlock).join("\n");

const doubtIn = (verdict) => doubtOf(verdict) && (verdict.above_chance ? UNTRUSTED : UNCLEAR);

/** One of {trouble}, {message}, {cue} for a trial, {} for free play, and {held} for play that waits for the signal. */
export function sceneOf(link, { started, instruction }) {
  const { status, outage } = link;
  if (outage?.connecting) return { message: { title: "Connecting…" } };
  if (outage) return { trouble: outage };
  if (isPaused(status)) return { message: PAUSED };
  if (isCalibrating(status)) return calibrationScene(link, status.calibration);
  const note = [outcomeOf(status), blocksOf(status.calibration)].filter(Boolean).join("\n");
  if (status.state !== "running") {
    const title = link.watched ? "Please wait for the operator" : "There is nothing to do yet";
    return { message: { title, note, back: !link.watched } };
  }
  if (!started) return { message: { title: "Ready to try it?", text: instruction, note, start: true } };
  // A stimulus must go on through a blink, or the response would have to build again. A game stays in sight too.
  if (hasStimulus(status)) return {};
  if (link.trouble) return { held: true };
  return link.decision?.probabilities ? {} : { message: { title: "Starting…" } };
}

function outcomeOf({ calibration, in_use: inUse, state }) {
  const doubt = state === "running" && doubtIn(inUse?.verdict);
  if (doubt) return `${doubt} What you see may not follow you.`;
  const passedOver = calibration?.held_back && calibration.name !== inUse?.name && doubtIn(calibration.verdict);
  return OUTCOMES[calibration?.state] ?? (passedOver ? `${passedOver} The earlier one is still in use.` : "");
}

function calibrationScene(link, calibration) {
  if (calibration.state === "training")
    return { message: { title: "Done", text: "Please wait a moment.", note: blocksOf(calibration) } };
  const cue = calibration.state === "cueing" || calibration.awaits_start ? link.newest("cue") : null;
  const text = (cue?.phase !== "end" && cue?.instruction) || "Sit comfortably, and keep still.";
  if (calibration.awaits_start) return { message: { title: "Before we begin", text, start: true } };
  if (!cue || ["ready", "end"].includes(cue.phase)) return { message: { title: "Get ready", text } };
  if (cue.phase === "break") {
    const [title, ...more] = (cue.instruction ?? "Take a break").split(/\.(?: |$)/);
    return { message: { title, text: more.join(". ").trim(), note: blocksOf(calibration) } };
  }
  // If the service hangs, its last cue must not go on asking for something.
  const current = link.newest("cue", 1000 * cue.duration + CUE_GRACE_MS);
  return { cue: current ?? { ...cue, phase: "pause", class: null, instruction: null } };
}

/** What the page has to say that the service does not. */
export function ownNotices(link, screen) {
  const faulty = isCalibrating(link.status) ? link.electrodes.filter(({ fault }) => fault).map(({ name }) => name) : [];
  const who = link.watched ? "The operator will check the cap." : "Check that the cap sits well.";
  return [notice("error", screen.problem), notice("warning", faulty.length && `Poor contact at ${faulty.join(", ")}. ${who}`)];
}
