// The participant's page shows trouble, a message, or a stage. A stage is what differs between the paradigms:
//   element, instruction      what it draws in, and how to play on it
//   cued(frameMs, cue)        a frame of a calibration's trial; play(frameMs): a frame of free play
//   halt()                    it is out of sight; restart(): a new game; command(label): the decoder fired

import { Link } from "../link.js";
import { hasGrid, isCalibrating, targetsOf } from "../meaning.js";
import { Scores } from "../scores.js";
import { byId, setText } from "../view.js";
import { ImageryStage } from "./imagery.js";
import { bannerOf, sceneOf } from "./scenes.js";
import { Screen } from "./screen.js";
import { SpellerStage } from "./speller.js";
import { TargetStage } from "./targets.js";

const link = new Link();
const scores = new Scores(link);
const screen = new Screen(link, () => link.status?.state === "running" && start());
let stage = null;
let started = false;

function start() {
  if (link.status?.calibration?.awaits_start) link.request({ cmd: "start" });
  else if (link.status?.state === "running") started = true;
}

link.onChange(
  (status) => [status.participant, status.stimulus],
  (status) => {
    const Stage = hasGrid(status) ? SpellerStage : targetsOf(status).length ? TargetStage : ImageryStage;
    stage = new Stage({ link, screen, scores, stimulus: status.stimulus });
    byId("stage").replaceChildren(stage.element);
  },
);
link.onChange(
  (status) => [status.participant, status.stimulus, status.model, isCalibrating(status)],
  () => {
    started = false;
    stage.restart();
  },
);
link.on("command", ({ label }) => started && stage.command(label));
link.on("play", start);

byId("start").onclick = start;
byId("fullscreen").onclick = () => document.documentElement.requestFullscreen();
addEventListener("keydown", (event) => {
  if (event.key === "f" && !event.ctrlKey && !event.metaKey) byId("fullscreen").click();
  if (event.key === " " && !byId("message").hidden && !byId("start").hidden && !screen.blocked) {
    event.preventDefault();
    start();
  }
});

function showMessage({ title, text = "", note = "", start = false, kind = "" }) {
  setText("title", title);
  setText("text", text);
  setText("note", note);
  byId("start").hidden = !start;
  byId("message").className = kind;
}

function render(frameMs) {
  requestAnimationFrame(render);
  screen.frame(frameMs);
  const { trouble, message, cue } = sceneOf(link, { started, scores, instruction: stage?.instruction });
  const staged = !trouble && !message && !screen.blocked;
  const banner = trouble ? "" : (screen.problem ?? bannerOf(link));
  const hidden = {
    trouble: !trouble,
    message: !message || screen.blocked,
    stage: !staged,
    banner: !banner,
    progress: !isCalibrating(link.status),
  };
  for (const [id, hide] of Object.entries(hidden)) if (byId(id).hidden !== hide) byId(id).hidden = hide;
  setText("banner", banner);
  if (!hidden.progress)
    Object.assign(byId("progress"), { max: link.status.calibration.total || 1, value: link.status.calibration.trial });
  if (trouble) setText("trouble-title", trouble.title);
  if (message) showMessage(message);
  if (!staged) stage?.halt();
  else if (cue) stage.cued(frameMs, cue);
  else stage.play(frameMs);
}

// A hidden tab gets no frames, so nothing else would tell the stage.
document.addEventListener("visibilitychange", () => stage?.halt());
requestAnimationFrame(render);
