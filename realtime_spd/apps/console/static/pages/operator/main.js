import { Activity } from "../../ui/activity.js";
import { Link } from "../../ui/link.js";
import { describePlayer } from "../../ui/meaning.js";
import { askAboutPerson } from "../../ui/person.js";
import { describeBlock, describeTrial } from "../../ui/scores.js";
import { byId, html, setText } from "../../ui/view.js";
import { drawHead } from "../../ui/head.js";
import { Controls } from "./controls.js";
import { Learning } from "./learning.js";
import { showCalibration, showHeader, showModel } from "./summary.js";
import { Traces } from "../../ui/traces.js";

const WATCHING_EVERY_MS = 1500;

const link = new Link();
const activity = new Activity(link);
const controls = new Controls(link);
const learning = new Learning(link);
new Traces(link, byId("traces"));
let drawn;

askAboutPerson(link, byId("questions"));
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
  setText("player", describePlayer(status));
  const monitor = link.outage ? null : link.monitor;
  if (monitor === drawn) return;
  drawn = monitor;
  drawHead(byId("head"), byId("electrodes"), electrodes, link.newest("positions") ?? {});
}

render(); // Or the buttons could be pressed before there is a connection to carry their requests.
setInterval(render, 100);
// The participant's page promises help only while someone is here to give it.
setInterval(() => document.hidden || link.request({ cmd: "watching" }), WATCHING_EVERY_MS);
