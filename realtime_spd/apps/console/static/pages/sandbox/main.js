// Steering the sandbox's simulated player.

import { Activity } from "../../ui/activity.js";
import { Link } from "../../ui/link.js";
import { directionOf, hasGrid, isRest } from "../../ui/meaning.js";
import { notice, noticesOf, showNotices } from "../../ui/notices.js";
import { byId, html, percent, setText } from "../../ui/view.js";

const ARROWS = { left: ["ArrowLeft", "←"], right: ["ArrowRight", "→"], up: ["ArrowUp", "↑"], down: ["ArrowDown", "↓"] };
const NO_PLAYER = "This service has no simulated player. Start one with `realtime-spd sandbox`.";
const FAULTS = {
  nan: "samples arrive as NaN, every few seconds",
  flat: "one electrode gives nothing",
  rail: "one electrode sticks at the amplifier's limit",
  noise: "one electrode is loose",
  artifact: "the jaw is clenched",
  gap: "half a second is lost, every few seconds",
  freeze: "the amplifier falls silent",
  restart: "the amplifier is switched off",
  shift: "the reference and the gain change",
  volts: "the amplifier sends the wrong unit",
};

const link = new Link();
const activity = new Activity(link);
let labelOfKey = new Map();
// By the pointer or the physical key. A button may be replaced, and Shift may change a character, before it comes up.
const pressedBy = new Map();
let held = [];
let unanswered = 0;

async function act(request) {
  unanswered += 1;
  const reply = await link.request(request);
  unanswered -= 1;
  setText("reply", reply.ok ? "" : `✕ ${reply.error}`);
}

/** The label that was pressed last and is still held is the one intended. */
function hold(labels) {
  if (labels.at(-1) !== held.at(-1)) act({ cmd: "intend", label: labels.at(-1) ?? "rest" });
  held = labels;
}

function pressBy(means, label) {
  pressedBy.set(means, label);
  if (!held.includes(label)) hold([...held, label]);
}

function releaseBy(means) {
  hold(held.filter((label) => label !== pressedBy.get(means)));
  pressedBy.delete(means);
}

/** Each label gets the arrow that its name suggests, and then the free arrows go to the others in order. */
function assignArrows(labels) {
  const taken = new Map();
  for (const label of labels)
    if (directionOf(label) && !taken.has(directionOf(label))) taken.set(directionOf(label), label);
  const others = labels.filter((label) => ![...taken.values()].includes(label));
  for (const direction of Object.keys(ARROWS))
    if (!taken.has(direction) && others.length) taken.set(direction, others.shift());
  return new Map([...taken].map(([direction, label]) => [label, ARROWS[direction]]));
}

function buildControls({ player }) {
  const labels = (player?.labels ?? []).filter((label) => !isRest(label));
  hold(held.filter((label) => labels.includes(label)));
  const arrows = assignArrows(labels);
  labelOfKey = new Map([
    ...labels.filter(({ length }) => length === 1).map((label) => [label.toLowerCase(), label]),
    ...[...arrows].map(([label, [key]]) => [key.toLowerCase(), label]),
  ]);
  const buttons = labels.map((label) => {
    const button = html("button", { value: label }, arrows.has(label) ? `${arrows.get(label)[1]} ${label}` : label);
    button.onpointerdown = () => pressBy("pointer", label);
    button.onkeydown = ({ key, code }) => void ([" ", "Enter"].includes(key) && pressBy(code, label));
    button.onpointerleave = () => releaseBy("pointer");
    return button;
  });
  byId("intents").replaceChildren(...buttons);
  byId("intents").classList.toggle("many", labels.length > 12);
  const switches = (player?.known_faults ?? []).map((fault) => {
    const box = html("input", { type: "checkbox", value: fault });
    box.onchange = () => act({ cmd: "player", fault, on: box.checked });
    return html("label", {}, box, ` ${fault}`, html("span", { class: "quiet" }, fault in FAULTS ? `: ${FAULTS[fault]}` : ""));
  });
  byId("faults").replaceChildren(...switches);
}

/** The controls follow the service, except while they are being changed. */
function showPlayer({ player }) {
  byId("skill").disabled = !player;
  if (!player || unanswered || byId("skill").matches(":active")) return;
  byId("skill").value = player.skill;
  setText("skill-text", `${percent(player.skill)}, on a scale from poor to perfect`);
  for (const box of byId("faults").querySelectorAll("input")) box.checked = player.faults.includes(box.value);
}

link.onChange(({ player }) => [player?.labels, player?.known_faults], buildControls);
link.on("status", showPlayer);
byId("skill").onchange = () => act({ cmd: "player", skill: byId("skill").valueAsNumber });
byId("skill").onpointerup = () => byId("skill").blur(); // After a click on it, the arrows steer again.

addEventListener("keydown", (event) => {
  const label = labelOfKey.get(event.key.toLowerCase());
  if (label === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === byId("skill") && event.key.startsWith("Arrow")) return;
  event.preventDefault(); // Or the arrows would also scroll the page.
  if (!event.repeat) pressBy(event.code, label);
});
addEventListener("keyup", ({ code }) => releaseBy(code));
for (const ending of ["pointerup", "pointercancel"]) addEventListener(ending, () => releaseBy("pointer"));
for (const leaving of ["blur", "pagehide"]) addEventListener(leaving, () => hold([])); // No key-up will come.

setText(
  "snippet",
  `<button id="left">Left</button> <button id="right">Right</button>
<script type="module">
  import { Client } from "${location.origin}/realtime-spd.js";
  import { showTargets } from "${location.origin}/stimulus.js";
  const bci = new Client();
  showTargets(bci, { left, right }); // The elements that flicker or flash, if the paradigm needs any.
  bci.on("command", ({ label }) => document.body.append(label, " "));
</script>`,
);

/** What the decoder is doing, as [words, the pill's class, the reason]. */
function stateOf({ status, trouble, decision }) {
  if (trouble) return trouble.connecting ? ["○ Connecting", ""] : [`✕ ${trouble.title}`, "bad"];
  if (status.state !== "running") return [`○ ${status.state}`, status.state, status.reason];
  const poor = [decision, status.signal].find((each) => each && each.state !== "ok");
  if (poor) return [poor.state === "degraded" ? "△ Poor signal" : "○ Warming up", "doubtful", poor.reason];
  if (decision) return ["● Decoding", "running"];
  return hasGrid(status) ? ["○ Waiting for a selection", ""] : ["○ Not decoding", "doubtful"];
}

setInterval(() => {
  const { status } = link;
  const [words, look, reason] = stateOf(link);
  setText("state", words);
  byId("state").className = `pill ${look}`;
  const own = [notice("warning", reason), notice("warning", status && !status.player && NO_PLAYER)];
  showNotices(byId("notice"), noticesOf(link, ...own));
  for (const button of byId("intents").children)
    button.setAttribute("aria-pressed", button.value === status?.player?.intent);
  activity.render();
}, 100);
