// The communicator's page. The console keeps the text and says what to offer. This page shows that, runs the
// selections, and reports each choice.

import { Safety } from "/safety.js";
import { Screen } from "/screen.js";
import { Selector } from "/selector.js";
import { endConsent, hasConsent, keepConsent, personOf } from "../../ui/consent.js";
import { Grid } from "../../ui/grid.js";
import { Link } from "../../ui/link.js";
import { describePlayer, hasGrid, isCalibrating, isPaused } from "../../ui/meaning.js";
import { notice, noticesOf, SteadyMessage } from "../../ui/notices.js";
import { askAboutPerson } from "../../ui/person.js";
import { byId, setText } from "../../ui/view.js";
import { Alarm } from "./alarm.js";
import { Pointer } from "./keyboard.js";
import { showText } from "./paper.js";
import { showSettings, wireSettings } from "./settings.js";
import { speak } from "./voice.js";

const REFRESH_MS = 2000;
const WAKE_PLACES = [1, 0, 2]; // The target moves at each step, so a gaze that merely rests on it wakes nothing.
const HINTS = {
  hand: "Arrows and Enter, a letter's key or a click choose an item.",
  asleep: "Asleep. To wake it, follow the sun to three places.",
};

const link = Object.assign(new Link(), { secret: true });
const safety = new Safety(byId("safety"));
const screen = new Screen(link, safety);
const [alarm, pointer, steady] = [new Alarm(), new Pointer(), new SteadyMessage()];
let mode = null; // "eeg" or "hand", and null on the first screen.
let view = null;
let failure = null;
let [grid, selector, built] = [null, null, null];
let chosen = null;
let unspoken = null; // Why the last text was not heard.
let silenced = false; // A carer has ended the call, and the console has not been told yet.
let mayResume = true;
let [queue, unanswered] = [Promise.resolve(), 0];

/** Requests go one at a time, so an old view never replaces a newer one. `body` is a function, called in its turn. */
function ask(route, body) {
  const holdsUp = route === "choose";
  unanswered += holdsUp;
  queue = queue.then(async () => {
    try {
      const fields = body?.();
      if (body && !fields) return;
      const reply = await fetch(`/talk/${route}`, body && { method: "POST", body: JSON.stringify(fields) });
      const answer = await reply.json();
      if (reply.ok && fields?.calling === false) silenced = false;
      if (reply.ok) take(answer);
      failure = reply.status === 409 ? answer.error : null; // A lost service or console has its own message.
    } catch {
      failure = null;
    } finally {
      unanswered -= holdsUp;
    }
  });
  return queue;
}

function take(answer) {
  if (link.status && personOf(answer) !== personOf(link.status)) return;
  view = answer;
  if (view.speech) say(view.speech);
}

function say(text) {
  unspoken = null;
  speak(text, view, (reason) => (unspoken = reason));
}

function chooseByHand(pick) {
  ask("choose", () => {
    const item = view && pick();
    return item && { turn: view.turn, item: (chosen = item), by_hand: true };
  });
}

/** A new grid and a new selection, whenever what is offered or how it is lit has changed. */
function build() {
  const stimulus = hasGrid(screen) ? screen.stimulus : null;
  const wanted = JSON.stringify([view?.turn, stimulus]);
  if (wanted === built) return;
  built = wanted;
  selector?.halt();
  grid = selector = null;
  if (!view?.rows.length) return byId("board").replaceChildren();
  const { turn, rows, items, asleep } = view;
  const shown = asleep ? [[0, 1, 2].map((place) => place === WAKE_PLACES[view.wake_steps] && rows[0][0])] : rows;
  const entry = (item) => item && { item, face: items[item].face, role: items[item].action.replace(" ", "-") };
  grid = new Grid(
    shown.map((row) => row.map(entry)),
    stimulus?.kind ?? "",
  );
  byId("board").replaceChildren(grid.element);
  if (!stimulus) return;
  selector = new Selector(screen, { ...stimulus, grid: rows }, view.pause);
  selector.prior = view.prior;
  selector.onUnanswered = (seconds) => ask("choose", () => ({ turn, seconds }));
}

/** Why no selection can be made now, or null. It carries on by itself when the reason has passed. */
function holdUp() {
  const { status, outage } = link;
  if (outage) return outage.connecting ? "" : noticesOf(link)[0].plain;
  if (isPaused(status)) return "The decoder is paused.";
  if (isCalibrating(status)) return "A calibration is running, on the participant's page.";
  return status.state === "running" && hasGrid(status) ? null : "No P300 or c-VEP model is in use. A carer can calibrate one in the guide.";
}

/** What is wrong with the files and the sound. */
function ownNotices() {
  const mute = mode && view?.why_silent && !alarm.audible && !navigator.userActivation?.hasBeenActive;
  return [
    notice("error", failure),
    notice("error", mute && "A call cannot be heard until someone has clicked on this page."),
    notice("warning", unspoken),
    ...(view?.problems ?? []).map((problem) => notice("warning", problem)),
  ].filter(Boolean);
}

/** Someone who has accepted the flicker in this visit writes on, with no click. */
function resume() {
  if (!mayResume || !link.status || !view) return;
  mayResume = false;
  if (!hasConsent(link.status)) return;
  mode = "eeg";
  safety.resume();
}

function show(id, shown) {
  if (byId(id).hidden === Boolean(shown)) byId(id).hidden = !shown;
}

const isCalling = () => Boolean(view?.calling) && !silenced;

function render(frameMs) {
  requestAnimationFrame(render);
  resume();
  build();
  const held = mode === "eeg" ? holdUp() : null;
  const selecting = mode === "eeg" && held === null && !screen.blocked;
  screen.frame(frameMs, { idle: !selecting, awake: mode !== null });
  const lit = selecting && !unanswered ? selector?.inTurns(frameMs) : selector?.halt(frameMs);
  if (selector?.selecting) chosen = null;
  grid?.draw(screen, lit ?? [], chosen);
  grid?.point(mode === "hand" ? pointer.itemIn(view) : null);

  const notices = selecting ? noticesOf(link, notice("error", screen.problem), ...ownNotices()) : ownNotices();
  const banner = mode ? held || steady.of(notices) : "";
  const calling = isCalling();
  const paper = mode || view?.text;
  const shown = { message: !mode, stage: mode, settings: mode, safety: mode === "eeg", banner, calling, paper };
  for (const [id, on] of Object.entries({ ...shown, guide: !selecting })) show(id, on);
  setText("banner", banner);
  showText(view?.text ?? "");
  setText("said", view?.said ? `“${view.said}”` : "");
  setText("hint", (mode && (HINTS[view?.asleep ? "asleep" : mode] || describePlayer(link.status))) ?? "");
  document.body.classList.toggle("asleep", Boolean(mode && view?.asleep));
  document.body.classList.toggle("calling", calling);
  alarm.ringing = calling;
  if (!mode) showSettings(link, view, ownNotices(), { byHand: Boolean(grid), byEeg: Boolean(selector) });
}

link.onChange(personOf, (status, first) => {
  if (!first || (view && personOf(view) !== personOf(status))) view = mode = chosen = unspoken = null;
  if (!first) endConsent();
  ask("view");
});
link.on("command", ({ label }) => {
  if (!selector?.answer()) return;
  const { turn } = view;
  chosen = label;
  ask("choose", () => ({ turn, item: label }));
});

function enter(next) {
  mode = next;
  if (next !== "eeg") endConsent();
  else if (!safety.allowed) safety.reset(); // The warning is shown again to someone who declined it.
  noteConsent();
  document.activeElement?.blur();
}

function noteConsent() {
  if (mode === "eeg" && safety.allowed && view) keepConsent(view);
}

const endCall = () => ask("adjust", () => silenced && { calling: false });

safety.addEventListener("change", noteConsent);
safety.addEventListener("stop", endConsent);
safety.addEventListener("decline", () => enter(null));
askAboutPerson(link, document.querySelector("footer"), () => location.assign(byId("guide").href));
wireSettings((changes) => ask("adjust", () => changes));
byId("test-voice").onclick = () => view && say(view.text.trim() || "1, 2, 3");
byId("start").onclick = () => enter("eeg");
byId("by-hand").onclick = () => enter("hand");
byId("settings").onclick = () => enter(null);
byId("fullscreen").onclick = () => document.documentElement.requestFullscreen();
byId("calling").onclick = () => {
  silenced = true;
  endCall();
};
byId("board").onclick = ({ target }) => {
  const item = target.closest(".cell")?.dataset.item;
  if (item) chooseByHand(() => item);
};
addEventListener("keydown", (event) => {
  const pressesControl = event.target.matches("button, a") && ["Enter", " "].includes(event.key);
  if (mode !== "hand" || event.ctrlKey || event.metaKey || pressesControl) return;
  chooseByHand(() => pointer.press(event.key, view));
});
document.addEventListener("visibilitychange", () => {
  selector?.halt();
  mayResume = !document.hidden; // Another tab may have taken the stimulus, and been closed since.
});

// This takes up edits to the boards, and tries again to save what could not be saved.
(async function refresh() {
  noteConsent();
  if (silenced) endCall();
  await ask("view");
  alarm.ringing = isCalling(); // A hidden tab draws no frames, and would chime on after another tab had ended the call.
  setTimeout(refresh, REFRESH_MS);
})();
requestAnimationFrame(render);
