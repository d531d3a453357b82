// The participant's page shows trouble, a message, or a stage. A stage is what differs between the paradigms:
//   element, instruction      what it draws in, and how to play on it; wanted: what its game asks for, if anything
//   cued(frameMs, cue)        a frame of a calibration's trial; play(frameMs): a frame of free play
//   halt(frameMs)             it is out of sight; restart(): a new game; command(label): the decoder fired

import { Link } from "../../ui/link.js";
import { describePlayer, isCalibrating } from "../../ui/meaning.js";
import { noticesOf, SteadyMessage } from "../../ui/notices.js";
import { askAboutPerson } from "../../ui/person.js";
import { Safety } from "/safety.js";
import { Screen } from "/screen.js";
import { byId, setText } from "../../ui/view.js";
import { ImageryStage } from "./imagery.js";
import { ownNotices, sceneOf } from "./scenes.js";
import { SpellerStage } from "./speller.js";
import { TargetStage } from "./targets.js";

// By the kind of the status's stimulus.
const STAGES = {
  none: (parts) => new ImageryStage(parts),
  flicker: (parts) => new TargetStage(parts),
  flashes: (parts) => new SpellerStage(parts, "Count the flashes of"),
  codes: (parts) => new SpellerStage(parts, "Look at"),
};
const READING_MS = 7000; // After the warning, play begins by itself once there has been time to read the instruction.

const query = new URLSearchParams(location.search);
const link = new Link();
const safety = new Safety(byId("safety"));
const screen = new Screen(link, safety);
const steady = new SteadyMessage();
const guide = query.get("then") === "talk" ? "/start?for=talk" : "/start";
let stage = null;
let started = false;
let playing = false;
let reading;
let intended = "rest";

function start() {
  if (link.status?.calibration?.awaits_start) link.request({ cmd: "start" });
  else if (link.status?.state === "running") started = true;
}

safety.addEventListener("change", () => {
  clearTimeout(reading);
  if (safety.allowed && link.status?.state === "running") reading = setTimeout(start, READING_MS);
});
safety.addEventListener("decline", async () => {
  if (link.watched) return; // The operator decides what comes next.
  if (isCalibrating(link.status)) await link.request({ cmd: "cancel" });
  location.assign(guide);
});
askAboutPerson(link, document.querySelector("footer"), () => location.assign(guide));
byId("guide").href = byId("back").href = guide;
link.onChange(
  (status) => [status.participant, status.named || status.visit, status.stimulus],
  ({ stimulus }) => {
    stage?.halt();
    stage = STAGES[stimulus?.kind ?? "none"]({ link, screen, stimulus });
    byId("stage").replaceChildren(stage.element);
  },
);
link.onChange(
  (status) => [status.participant, status.stimulus, status.model, isCalibrating(status)],
  () => {
    started = false;
    clearTimeout(reading);
    stage.restart();
  },
);
link.on("command", ({ label }) => playing && stage.command(label));
link.on("play", start);
link.on("status", ({ state, calibration }) => {
  if (query.get("then") === "talk" && state === "running" && calibration?.state === "done") location.assign("/talk");
});

/** With ?autoplay, the simulated person tries for whatever the game asks. */
function steerSimulatedPerson(label = "rest") {
  if (!query.has("autoplay") || !link.status?.player || label === intended) return;
  link.request({ cmd: "intend", label: (intended = label) });
}

byId("start").onclick = start;
byId("fullscreen").onclick = () => document.documentElement.requestFullscreen();
addEventListener("keydown", (event) => {
  if (event.key === "f" && !event.ctrlKey && !event.metaKey) byId("fullscreen").click();
  if (event.key === " " && !byId("message").hidden && !byId("start").hidden && !screen.blocked) {
    event.preventDefault();
    start();
  }
});

function showMessage({ title, text = "", note = "", start = false, back = false, kind = "" }) {
  setText("title", title);
  setText("text", text);
  setText("note", note);
  byId("start").hidden = !start;
  byId("back").hidden = !back;
  byId("message").className = kind;
}

function render(frameMs) {
  requestAnimationFrame(render);
  const { trouble, message, cue, held } = sceneOf(link, { started, instruction: stage?.instruction });
  const staged = !trouble && !message && !screen.blocked;
  const calibrating = isCalibrating(link.status);
  playing = staged && !cue && !held;
  screen.frame(frameMs, { idle: !staged && !calibrating, awake: staged || calibrating });
  const notices = noticesOf(link, ...ownNotices(link, screen));
  const banner = trouble ? "" : steady.of(notices);
  const hidden = {
    trouble: !trouble,
    message: !message || screen.blocked,
    stage: !staged,
    banner: !banner,
    progress: !calibrating,
    help: !link.watched,
    guide: calibrating && !screen.blocked,
  };
  for (const [id, hide] of Object.entries(hidden)) if (byId(id).hidden !== hide) byId(id).hidden = hide;
  setText("banner", banner);
  if (!hidden.progress)
    Object.assign(byId("progress"), { max: link.status.calibration.total || 1, value: link.status.calibration.trial });
  if (trouble) setText("trouble-text", notices[0].plain);
  setText("hint", describePlayer(link.status));
  if (message) showMessage(message);
  if (!staged || held) stage?.halt(frameMs);
  else if (cue) stage.cued(frameMs, cue);
  else stage.play(frameMs);
  steerSimulatedPerson(playing ? stage.wanted : undefined);
}

// A hidden tab gets no frames, so nothing else would tell the stage.
document.addEventListener("visibilitychange", () => {
  playing = false;
  stage?.halt();
});
requestAnimationFrame(render);
