import { Activity } from "../activity.js";
import { Link } from "../link.js";
import { Scores, describeBlock, describeTrial } from "../scores.js";
import { byId, html, setText } from "../view.js";
import { drawHead, drawPlane } from "./charts.js";
import { Controls } from "./controls.js";
import { showCalibration, showHeader, showModel } from "./summary.js";

const link = new Link();
const activity = new Activity(link);
const controls = new Controls(link);
const scores = new Scores(link);
let trail = [];
let drawn;

link.on("monitor", ({ window }) => (trail = window ? [...trail.slice(-11), window] : []));

function showScores() {
  byId("scores").hidden = !scores.last;
  if (!scores.last) return;
  setText("last-score", `Trial ${scores.last.trial}. ${describeTrial(scores.last)}`);
  const marks = (block) =>
    scores.all
      .filter((score) => score.block === block)
      .map(({ hit }) => (hit ? "✓" : "✕"))
      .join("");
  const rows = scores.blocks.map((score) =>
    html("li", {}, `${describeBlock(score)}  `, html("span", { class: "quiet" }, marks(score.block))),
  );
  byId("blocks").replaceChildren(...rows);
}

function showShifts(status) {
  const moved = status?.adaptation;
  const centroids = Object.entries(moved?.centroid_shifts ?? {}).map(
    ([name, shift]) => `, ${name} ${shift.toFixed(2)}`,
  );
  setText("shifts", moved ? `Moved: reference ${moved.reference_shift.toFixed(2)}${centroids.join("")}` : "");
}

/** It may share a machine with a stimulus, so it draws no more than it must. */
function render() {
  if (document.hidden) return;
  const { status, electrodes } = link;
  showHeader(status, link.trouble);
  showModel(status);
  showCalibration(status, electrodes);
  controls.render();
  activity.render();
  showScores();
  showShifts(status);
  const monitor = link.outage ? null : link.monitor;
  if (monitor === drawn) return;
  drawn = monitor;
  drawHead(byId("head"), byId("electrodes"), electrodes, link.newest("positions") ?? {});
  drawPlane(byId("plane"), monitor?.centroids ?? {}, trail);
}

setInterval(render, 100);
