// The service's status, in words.

import { doubtOf, hasStimulus, isCalibrating, isPaused } from "../../ui/meaning.js";
import { notice, noticesOf, showNotices } from "../../ui/notices.js";
import { byId, percent, setText } from "../../ui/view.js";

const STATES = { idle: "○ No model", calibrating: "◐ Calibrating", running: "● Running", paused: "‖ Paused" };
const WAITING_FOR = {
  signal: "The cues wait for a good signal.",
  screen: "The cues wait for the participant's page to show the stimulus.",
  resume: "The cues are paused.",
};
const MOST_DROPPED = 0.05;

/** Whose folder the latest calibration saved its model in, and under what name. */
export function savedAs(calibration) {
  const parts = calibration?.model?.split(/[\\/]/) ?? [];
  return { owner: parts.at(-2), name: parts.at(-1)?.replace(/\.npz$/, "") };
}

export function linkReport(id, name) {
  byId(id).hidden = !name;
  if (name) byId(id).href = `/report/${encodeURIComponent(name)}`;
}

const modelName = (status) =>
  status?.in_use?.name ??
  (status?.model && hasStimulus(status) && !status.in_use?.verdict ? "uncalibrated" : status?.model);

const judged = (verdict) => `${doubtOf(verdict) ? "✕" : "✓"} ${verdict.text}`;

function showFact(id, text, faulty = false) {
  setText(id, text ?? "–");
  byId(id).classList.toggle("faulty", faulty);
}

/** Green means that all is well: the model, the signal and every electrode. */
function showState({ status, electrodes }, trouble) {
  if (trouble?.connecting) return;
  const faulty = electrodes.filter(({ fault }) => fault).length || status?.signal?.bad_channels.length;
  const modelDoubt = doubtOf(status?.in_use?.verdict);
  const doubts = [
    modelDoubt && `model ${modelDoubt}`,
    faulty && `${faulty} bad ${faulty === 1 ? "electrode" : "electrodes"}`,
    !faulty && status?.signal?.state === "degraded" && "samples missing",
    status?.signal?.state === "warming_up" && "not decoding yet",
    hasStimulus(status) && status.display?.stimulating === false && "stimulus stopped",
  ];
  const doubt = status?.state === "running" && doubts.filter(Boolean).join(", ");
  const paused = isPaused(status) && status.state !== "paused" ? ` · ${STATES.paused}` : "";
  const state = doubt ? `⚠ Running, ${doubt}` : STATES[status?.state];
  setText("state", (trouble ? `✕ ${trouble.title}` : state) + paused);
  byId("state").className = `pill ${trouble ? "bad" : doubt ? "doubtful" : status.state}`;
}

/** The service's notices say what is wrong with a screen. */
function showDisplay(status) {
  byId("screen-fact").hidden = !hasStimulus(status);
  if (!status?.display) return showFact("screen", "none reports");
  const { refresh_hz: hz, dropped_share: dropped, stimulating } = status.display;
  const text = `${hz.toFixed(0)} Hz, ${percent(dropped)} dropped${stimulating ? "" : ", stimulus stopped"}`;
  showFact("screen", text, !stimulating || dropped > MOST_DROPPED);
}

export function showHeader(link) {
  const { status, trouble } = link;
  const { recording, latency } = status ?? {};
  showState(link, trouble);
  showDisplay(status);
  showFact("stream", status?.stream);
  const player = status?.player_name && status.player_name !== status.participant && ` (${status.player_name})`;
  showFact("who", status && `${status.participant}${player || ""}`);
  showFact("model", modelName(status), Boolean(doubtOf(status?.in_use?.verdict)));
  showFact("latency", latency && `${latency.p50_ms.toFixed(1)} ms (p99 ${latency.p99_ms.toFixed(1)})`);
  const recordings = { on: "● on", off: "○ off", stopped: `✕ stopped: ${recording?.reason}` };
  showFact("recording", recordings[recording?.state], recording?.state === "stopped");
  byId("recording").title = recording?.path ?? "";
  showNotices(byId("notice"), noticesOf(link, notice("info", status?.reason)));
}

/** The verdict belongs to the model, so it stays for as long as the model is in use. */
export function showModel(status) {
  const { name, created, verdict, has_report: hasReport } = status?.in_use ?? {};
  const made = created && `, made ${new Date(created).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}`;
  setText("in-use", status?.model ? `${modelName(status)}${made || ""}` : status ? "None." : "–");
  showFact("model-verdict", verdict ? judged(verdict) : "", Boolean(doubtOf(verdict)));
  linkReport("report", hasReport && name);
}

function describeCalibration({ calibration, in_use: inUse, participant }) {
  const { state, trial, total, verdict, error } = calibration;
  if (error) return `✕ ${error}`;
  const { owner, name } = savedAs(calibration);
  if (calibration.held_back && owner !== participant) return `Saved for ${owner}, as ${name}. ${verdict?.text ?? ""}`;
  if (verdict) return name === inUse?.name ? "Done. Its model is in use." : `Its model is not in use. ${judged(verdict)}`;
  if (calibration.waits_for) return `Trial ${trial} of ${total}. ${WAITING_FOR[calibration.waits_for]}`;
  if (calibration.awaits_start) return "Waiting for the start.";
  const texts = {
    checking: "Checking the signal…",
    cueing: `Trial ${trial} of ${total}`,
    training: "Training…",
    done: "Done.",
  };
  return texts[state] ?? "The calibration was cancelled.";
}

export function showCalibration(status, electrodes) {
  const calibration = status?.calibration;
  const calibrating = isCalibrating(status);
  showFact(
    "verdict",
    calibration ? describeCalibration(status) : status && "None has run yet.",
    Boolean(calibration?.error),
  );
  setText("calibration-name", calibration?.name ?? "");
  setText("warnings", calibration?.warnings.join(" ") ?? "");
  const faults = calibrating
    ? electrodes.filter(({ fault }) => fault).map(({ name, fault }) => `${name} ${fault}`)
    : [];
  setText("contacts", faults.length ? `✕ Check the cap: ${faults.join(", ")}. Pause while you mend it.` : "");
  Object.assign(byId("progress"), {
    max: calibration?.total || 1,
    value: calibration?.trial ?? 0,
    hidden: !calibrating,
  });
}
