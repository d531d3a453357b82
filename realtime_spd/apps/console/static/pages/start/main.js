// The page that `start` opens. It shows one step at a time, and which one follows from the service's status.

import { FrameMeter } from "/frames.js";
import { hasConsent } from "../../ui/consent.js";
import { Link } from "../../ui/link.js";
import { isCalibrating } from "../../ui/meaning.js";
import { notice, noticesOf, showNotices } from "../../ui/notices.js";
import { askAboutPerson } from "../../ui/person.js";
import { byId, html, setText } from "../../ui/view.js";
import { drawHead } from "../../ui/head.js";
import { Traces } from "../../ui/traces.js";
import { offerNames } from "./names.js";

const STEPS = ["connecting", "amplifier", "name", "fit", "choose", "ready"];
const TASKS = {
  codes: () =>
    "Look at the key that you want. Each key flickers in its own pattern, which the back of the brain echoes. " +
    "This is the fastest. The name stands for code-modulated visual evoked potential.",
  flashes: () =>
    "Look at the key that you want, and count its flashes. It is slower, and works with most headsets. " +
    "The name is that of a brain wave that comes 300 ms after something that you were waiting for.",
  flicker: (rates) =>
    `Look at one of ${rates.length} targets, each of which flickers at its own steady rate: ${rates.join(", ")} Hz. ` +
    "The name stands for steady-state visual evoked potential.",
  none: () => "Imagine moving your left or your right hand. Nothing flickers, but it takes practice, and many people get little control.",
};
const SELECTIONS = ["codes", "flashes"];

const link = new Link();
const query = new URLSearchParams(location.search);
const then = query.get("then");
const talks = (then ?? query.get("for")) === "talk";
const done = { name: false, fit: false };
let choosing = false;
let busy = false;
let step;
// Only on the way in from `start`. Someone who comes back to this page wants the guide.
let mayGoStraightOn = then !== null && performance.getEntriesByType("navigation")[0]?.type === "navigate";
const frames = new FrameMeter();
requestAnimationFrame(function measure(frameMs) {
  frames.push(frameMs);
  requestAnimationFrame(measure);
});
new Traces(link, byId("traces"));
askAboutPerson(link, byId("questions"), () => (done.name = false));

const hasModel = (status) =>
  status.state === "running" && (!talks || SELECTIONS.includes(status.stimulus?.kind));

function stepOf(status) {
  if (!status) return "connecting";
  if (!status.signal) return "amplifier";
  if (isCalibrating(status)) return "ready";
  if (!done.name && !status.named) return "name";
  if (!done.fit) return "fit";
  return hasModel(status) && !choosing ? "ready" : "choose";
}

async function act(request) {
  if (busy) return false;
  busy = true;
  const reply = await link.request(request);
  busy = false;
  setText("reply", reply.ok ? "" : `✕ ${reply.error}`);
  return reply.ok;
}

/** It gives the calibration, and then the game or the way to the communicator. A simulated person plays by itself. */
const participantPage = () => `/participant${talks ? "?then=talk" : link.status?.player ? "?autoplay" : ""}`;
const pageOfUse = () => (talks ? "/talk" : participantPage());

async function begin(request) {
  if (await act(request)) location.assign(participantPage());
}

function card({ title, protocol, warning, stimulus, seconds, targets, needs_calibration: needed, has_starter: starter }, best) {
  const length = seconds < 90 ? `${5 * Math.round(seconds / 5)} seconds` : `${Math.round(seconds / 60)} minutes`;
  const button = (text, request, first) =>
    Object.assign(html("button", { class: best && first ? "primary" : "" }, text), { onclick: () => begin(request) });
  const calibrate = { cmd: "calibrate", protocol, targets, wait: true, keep_better: true, needs_screen: true };
  const buttons = [
    !needed && !starter && button(`Play ${title} at once`, { cmd: "flicker", targets }, true),
    button(`Calibrate ${title} (up to ${length})`, calibrate, needed || starter),
    starter && button("Try it at once, with a model of other people", { cmd: "load", name: "starter" }),
  ];
  const task = html("p", {}, TASKS[stimulus ?? "none"]?.(Object.values(targets ?? {})) ?? "");
  const offer = warning ? html("p", { class: "quiet" }, warning) : html("div", { class: "row" }, ...buttons.filter(Boolean));
  return html("li", {}, html("h3", {}, title), ...(warning ? [] : [task]), offer);
}

const ON_ENTERING = {
  async name() {
    const { participants = [] } = await link.request({ cmd: "list" });
    byId("participants").replaceChildren(...participants.map((name) => html("option", { value: name })));
    byId("participant").focus();
  },
  fit: () => offerNames(link, act),
  async choose() {
    const { paradigms = [] } = await link.request({ cmd: "paradigms", refresh_hz: frames.measured.refresh_hz });
    const suited = paradigms.filter(({ stimulus, warning }) => !talks || warning || SELECTIONS.includes(stimulus));
    const usableFirst = suited.sort((a, b) => Boolean(a.warning) - Boolean(b.warning));
    byId("paradigms").replaceChildren(...usableFirst.map((offer, index) => card(offer, index === 0)));
  },
};

function showAmplifier({ reason, other_amplifier: other }) {
  setText("reason", reason ?? "");
  byId("other").hidden = !other;
  setText(byId("other").firstElementChild, `Another amplifier is there: ${other}. Take it only if it is yours.`);
}

function showFit() {
  const { electrodes } = link;
  drawHead(byId("head"), byId("electrodes"), electrodes, link.newest("positions") ?? {});
  const sound = electrodes.every(({ fault, hums }) => !fault && !hums);
  setText("fitted", sound ? "Go on" : "Go on anyway");
  byId("fitted").classList.toggle("primary", sound);
}

function showReady(status) {
  const calibrating = isCalibrating(status);
  const model = status.in_use?.name ?? "that needs no calibration";
  setText("ready-title", calibrating ? "A calibration is running" : "Ready");
  setText("ready-text", calibrating ? "It goes on in the participant's page." : `The model ${model} is in use.`);
  setText("go", calibrating ? "Go to it" : talks ? "Talk" : "Play");
  byId("go").href = calibrating ? participantPage() : pageOfUse();
  [byId("again").hidden, byId("cancel").hidden] = [calibrating, !calibrating];
}

function render() {
  const { status } = link;
  // Someone who was writing before a restart cannot click through these steps.
  if (mayGoStraightOn && talks && status && hasConsent(status)) {
    mayGoStraightOn = false;
    location.assign("/talk");
  }
  if (mayGoStraightOn && status?.signal && status.signal.state !== "warming_up") {
    mayGoStraightOn = false;
    if (hasModel(status) && status.signal.state === "ok") location.assign(pageOfUse());
  }
  if (step !== stepOf(status)) {
    step = stepOf(status);
    for (const id of STEPS) byId(id).hidden = id !== step;
    for (const item of byId("steps").children) item.ariaCurrent = item.dataset.step === step ? "step" : null;
    setText("reply", "");
    ON_ENTERING[step]?.();
  }
  if (!status) return;
  const person = status.player ? "a simulated person" : status.participant;
  setText("who", status.stream ? `${status.stream}, worn by ${person}` : "");
  const mismatch = status.signal && status.state === "waiting" && status.reason;
  const failure = step === "choose" && status.calibration?.error;
  const notices = noticesOf({ status }, notice("error", mismatch), notice("error", failure));
  showNotices(byId("notice"), step === "name" ? [] : notices);
  ({ amplifier: showAmplifier, fit: showFit, ready: showReady })[step]?.(status);
}

if (talks) setText(byId("steps").lastElementChild, "5. Talk");
byId("simulate").onclick = () => act({ cmd: "simulate" });
byId("take").onclick = () => act({ cmd: "amplifier" });
byId("cancel").onclick = () => act({ cmd: "cancel" });
byId("anonymous").onclick = () => (done.name = true);
byId("fitted").onclick = () => (done.fit = true);
byId("again").onclick = () => (choosing = true);
byId("name-form").onsubmit = async (event) => {
  event.preventDefault();
  done.name = await act({ cmd: "participant", name: byId("participant").value.trim(), resume: true });
};
setInterval(render, 100);
