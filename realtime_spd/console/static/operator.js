import { HISTORY_SECONDS, drawHead, drawHistory, drawPlane } from "./charts.js";
import { Link } from "./link.js";
import { byId, html, setText, showProbabilities } from "./view.js";

const STATES = { idle: "○ No model", calibrating: "◐ Calibrating", running: "● Running", paused: "‖ Paused" };
const ACTIVE = ["checking", "cueing", "training"];

const link = new Link();
let history = [];
let commands = [];
let trail = [];
let listedFor = null;
let shownMode = null;
let shownParticipant = null;

link.on("decision", (decision) => {
  history = [...history.filter(({ time }) => time <= decision.time && decision.time - time < HISTORY_SECONDS), decision];
});
link.on("monitor", ({ window }) => (trail = window ? [...trail.slice(-11), window] : []));
link.on("command", (command) => {
  commands = [...commands.slice(-49), command];
  const text = `${new Date().toLocaleTimeString()}  ${command.label}  ${Math.round(100 * command.confidence)}%`;
  byId("commands").replaceChildren(html("li", {}, text), ...[...byId("commands").children].slice(0, 5));
});
link.on("status", (status) => {
  const key = JSON.stringify([status.participant, status.model]);
  if (key !== listedFor || status.seq === 1) refreshLists((listedFor = key));
  // A name left in the field would switch back to that participant at the next calibration.
  if (shownParticipant !== null && status.participant !== shownParticipant) byId("participant").value = status.participant;
  shownParticipant = status.participant;
  if (status.adaptation?.mode !== shownMode) byId("mode").value = (shownMode = status.adaptation?.mode) ?? "recenter";
});

async function act(request, describe = () => "") {
  const reply = await link.request(request);
  setText("reply", reply.ok ? describe(reply) : `✕ ${reply.error}`);
  byId("reply").classList.toggle("faulty", !reply.ok);
  if (!reply.ok) shownMode = null;
  refreshLists();
}

async function refreshLists() {
  const reply = await link.request({ cmd: "list" });
  if (!reply.ok) return (listedFor = null);
  for (const id of ["participants", "protocols", "models"]) {
    const chosen = byId(id).value;
    byId(id).replaceChildren(...reply[id].map((name) => html("option", { value: name }, name)));
    if (reply[id].includes(chosen)) byId(id).value = chosen;
  }
}

function onSubmit(id, handler) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    handler();
  });
}

onSubmit("participant-form", () => act({ cmd: "participant", name: byId("participant").value.trim() }));
onSubmit("calibrate-form", () =>
  act({ cmd: "calibrate", protocol: byId("protocols").value, participant: byId("participant").value.trim() || null }),
);
onSubmit("model-form", () => act({ cmd: "load", name: byId("models").value }, ({ model }) => `Loaded ${model}.`));
byId("save").onclick = () => act({ cmd: "save" }, ({ name }) => `Saved as ${name}.`);
byId("mode").onchange = () => act({ cmd: "adapt", mode: byId("mode").value });
byId("pause").onclick = () => act({ cmd: link.status?.state === "paused" ? "resume" : "pause" });
for (const cmd of ["finish", "cancel", "reset"]) byId(cmd).onclick = () => act({ cmd });

function describeCalibration(calibration) {
  const { state, trial, total, verdict, error } = calibration;
  if (verdict) return `${verdict.above_chance ? "✓" : "✕"} ${verdict.text}`;
  if (error) return `✕ ${error}`;
  const texts = { checking: "Checking the signal…", cueing: `Trial ${trial} of ${total}`, training: "Training…" };
  return texts[state] ?? "The calibration was cancelled.";
}

function showHeader(status, trouble) {
  setText("state", trouble ? `✕ ${trouble.title}` : STATES[status.state]);
  byId("state").className = trouble ? "pill bad" : `pill ${status.state}`;
  setText("stream", status?.stream ?? "–");
  setText("who", status?.participant ?? "–");
  setText("model", status?.model ?? "–");
  setText("latency", status?.latency ? `${status.latency.p50_ms.toFixed(1)} ms (p99 ${status.latency.p99_ms.toFixed(1)})` : "–");
  const recording = status?.recording;
  setText("recording", { on: "● on", off: "○ off", stopped: `✕ stopped: ${recording?.reason}` }[recording?.state] ?? "–");
  byId("recording").title = recording?.path ?? "";
  byId("recording").classList.toggle("faulty", recording?.state === "stopped");
  setText("notice", [trouble?.detail ?? status.reason, ...(status?.notices ?? [])].filter(Boolean).join(" "));
}

function showControls(status) {
  const calibration = status?.calibration;
  const calibrating = ACTIVE.includes(calibration?.state);
  const enabled = {
    switch: status && !calibrating,
    calibrate: status && !calibrating,
    finish: calibration?.state === "cueing",
    cancel: calibrating,
    load: status && byId("models").value,
    save: status?.model,
    mode: status?.model,
    reset: status?.model,
    pause: status,
  };
  for (const [id, on] of Object.entries(enabled)) byId(id).disabled = !on;
  byId("participant").placeholder = status?.participant ?? "";
  setText("pause", status?.state === "paused" ? "Resume" : "Pause");
  setText("verdict", calibration ? describeCalibration(calibration) : "No calibration has run yet.");
  setText("warnings", calibration?.warnings.join(" ") ?? "");
  Object.assign(byId("progress"), { max: calibration?.total || 1, value: calibration?.trial ?? 0, hidden: !calibrating });
}

function render() {
  const { status, decision, monitor } = link;
  const classes = status?.classes ?? [];
  showHeader(status, link.trouble);
  showControls(status);
  showProbabilities(byId("probabilities"), classes, decision?.probabilities);
  setText("decision", decision ? (decision.reason ?? "") : "No decisions are being made.");
  drawHistory(byId("history"), classes, history, commands);
  const electrodes = (monitor?.electrodes ?? []).map((electrode) => ({
    ...electrode,
    fault: electrode.fault ?? (decision?.bad_channels.includes(electrode.name) ? "left out" : null),
  }));
  drawHead(byId("head"), byId("electrodes"), electrodes, link.newest.positions ?? {});
  drawPlane(byId("plane"), monitor?.centroids ?? {}, monitor ? trail : []);
  const moved = status?.adaptation;
  const centroids = Object.entries(moved?.centroid_shifts ?? {}).map(([name, shift]) => `${name} ${shift.toFixed(2)}`);
  setText("shifts", moved ? `Moved: reference ${moved.reference_shift.toFixed(2)}, ${centroids.join(", ")}` : "");
}

setInterval(render, 100);
