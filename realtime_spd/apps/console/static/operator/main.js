import { Activity } from "../activity.js";
import { Link } from "../link.js";
import { describeBlock, describeTrial } from "../scores.js";
import { byId, html, setText } from "../view.js";
import { drawHead, drawPlane } from "./charts.js";
import { Controls } from "./controls.js";
import { Learning } from "./learning.js";
import { showCalibration, showHeader, showModel } from "./summary.js";
import { Traces } from "./traces.js";

const link = new Link();
const activity = new Activity(link);
const controls = new Controls(link);
const learning = new Learning(link);
new Traces(link, byId("traces"));
let trail = [];
let drawn;

link.on("monitor", ({ window }) => (trail = window ? [...trail.slice(-11), window] : []));
link.onChange((status) => [status.calibration?.score, status.calibration?.blocks], showScores);

function showScores({ calibration }) {
  byId("scores").hidden = !calibration?.score;
  if (!calibration?.score) return;
  setText("last-score", `Trial ${calibration.score.trial}. ${describeTrial(calibration.score)}`);
  const marks = (hits) => html("span", { class: "quiet" }, hits.map((hit) => (hit ? "✓" : "✕")).join(""));
  const rows = calibration.blocks.map((block) => html("li", {}, `${describeBlock(block)}  `, marks(block.hits)));
  byId("blocks").replaceChildren(...rows);
}

/** It may share a machine with a stimulus, so it draws no more than it must. */
function render() {
  if (document.hidden) return;
  const { status, electrodes } = link;
  showHeader(link);
  showModel(status);
  showCalibration(status, electrodes);
  controls.render();
  activity.render();
  learning.render();
  const monitor = link.outage ? null : link.monitor;
  if (monitor === drawn) return;
  drawn = monitor;
  drawHead(byId("head"), byId("electrodes"), electrodes, link.newest("positions") ?? {});
  drawPlane(byId("plane"), monitor?.centroids ?? {}, trail, learning.points);
}

setInterval(render, 100);
