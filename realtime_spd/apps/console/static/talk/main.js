// The communicator's page. The console keeps the text and says what to offer. This page shows that, runs the
// selections, and reports each choice.

import { Grid } from "../grid.js";
import { Link } from "../link.js";
import { hasGrid, isCalibrating, isPaused } from "../meaning.js";
import { Safety } from "../safety.js";
import { Screen } from "../screen.js";
import { Selector } from "../selector.js";
import { byId, html, setText } from "../view.js";
import { Pointer } from "./keyboard.js";
import { Alarm, speak, voiceProblem } from "./sounds.js";

const REFRESH_MS = 2000;
const WAKE_PLACES = [1, 0, 2]; // The target moves at each step, so a gaze that merely rests on it wakes nothing.
const HINTS = {
  hand: "Arrows and Enter, a letter's key or a click choose an item.",
  asleep: "Asleep. To wake it, follow the sun to three places.",
};

const link = new Link();
const safety = new Safety(byId("safety"));
const screen = new Screen(link, safety);
const [alarm, pointer] = [new Alarm(), new Pointer()];
let mode = null; // "eeg" or "hand", and null on the first screen.
let view = null;
let failure = null;
let [grid, selector, built] = [null, null, null];
let chosen = null;
let unspoken = false;
let [queue, unanswered] = [Promise.resolve(), 0];

/** Requests go one at a time, so an old view never replaces a newer one. `body` is a function, called in its turn. */
function ask(route, body) {
  const holdsUp = route !== "view";
  unanswered += holdsUp;
  queue = queue.then(async () => {
    try {
      const fields = body?.();
      if (body && !fields) return;
      const reply = await fetch(`/talk/${route}`, body && { method: "POST", body: JSON.stringify(fields) });
      const answer = await reply.json();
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
  if (link.status && answer.participant !== link.status.participant) return;
  const changed = JSON.stringify(answer.languages) !== JSON.stringify(view?.languages);
  view = answer;
  if (view.speech) unspoken = !speak(view.speech, view.language);
  if (changed) byId("language").replaceChildren(...view.languages.map((code) => html("option", { value: code }, code)));
  for (const id of ["language", "pause"]) if (document.activeElement !== byId(id)) byId(id).value = view[id];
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
  if (outage) return outage.connecting ? "" : `${outage.title}. It will carry on by itself.`;
  if (isPaused(status)) return "The decoder is paused.";
  if (isCalibrating(status)) return "A calibration is running, on the participant's page.";
  return status.state === "running" && hasGrid(status) ? null : "No P300 or c-VEP model is in use.";
}

function showFirstScreen() {
  const voice = view && voiceProblem(view.language);
  setText("title", view ? `Communicator for ${view.participant}` : "Communicator");
  const outage = link.outage?.connecting ? null : link.outage?.title;
  setText("note", [outage, failure, ...(view?.problems ?? []), voice].filter(Boolean).join("\n"));
  setText("files", view ? `The text and the boards are in ${view.folder}` : "");
  byId("setup").hidden = !link.status || hasGrid(link.status);
  byId("by-hand").disabled = !grid;
  byId("start").disabled = !selector;
}

function show(id, shown) {
  if (byId(id).hidden === Boolean(shown)) byId(id).hidden = !shown;
}

function render(frameMs) {
  requestAnimationFrame(render);
  build();
  const held = mode === "eeg" ? holdUp() : null;
  const selecting = mode === "eeg" && held === null && !screen.blocked;
  screen.frame(frameMs, { idle: !selecting, awake: mode !== null });
  const lit = selecting && !unanswered ? selector?.inTurns(frameMs) : selector?.halt(frameMs);
  if (selector?.selecting) chosen = null;
  grid?.draw(screen, lit ?? [], chosen);
  grid?.point(mode === "hand" ? pointer.itemIn(view) : null);

  const signal = selecting && (link.trouble ? `${link.trouble.title}. ${link.trouble.detail ?? ""}` : screen.problem);
  const voice = unspoken && view && voiceProblem(view.language);
  const banner = mode ? [held, failure, ...(view?.problems ?? []), signal, voice].filter(Boolean).join(" ") : "";
  const shown = { message: !mode, stage: mode, settings: mode, safety: mode === "eeg", banner, calling: view?.calling };
  for (const [id, on] of Object.entries(shown)) show(id, on);
  setText("banner", banner);
  setText("line", view?.text ?? "");
  setText("hint", (mode && HINTS[view?.asleep ? "asleep" : mode]) ?? "");
  document.body.classList.toggle("asleep", Boolean(mode && view?.asleep));
  alarm.ringing = Boolean(view?.calling);
  if (!mode) showFirstScreen();
}

link.onChange(
  (status) => status.participant,
  ({ participant }, first) => {
    if (!first || view?.participant !== participant) view = mode = chosen = null;
    ask("view");
  },
);
link.on("command", ({ label }) => {
  if (!selector?.answer()) return;
  const { turn } = view;
  chosen = label;
  ask("choose", () => ({ turn, item: label }));
});

function enter(next) {
  mode = next;
  alarm.unlock();
  document.activeElement?.blur();
}

byId("start").onclick = () => enter("eeg");
byId("by-hand").onclick = () => enter("hand");
byId("settings").onclick = () => enter(null);
byId("fullscreen").onclick = () => document.documentElement.requestFullscreen();
byId("calling").onclick = () => ask("adjust", () => ({ calling: false }));
byId("language").onchange = ({ target: { value } }) => ask("adjust", () => ({ language: value }));
byId("pause").onchange = ({ target }) => {
  const pause = target.valueAsNumber;
  if (target.reportValidity() && pause) ask("adjust", () => ({ pause }));
};
byId("board").onclick = ({ target }) => {
  const item = target.closest(".cell")?.dataset.item;
  if (item) chooseByHand(() => item);
};
addEventListener("keydown", (event) => {
  if (mode !== "hand" || event.ctrlKey || event.metaKey || event.target !== document.body) return;
  chooseByHand(() => pointer.press(event.key, view));
});
document.addEventListener("visibilitychange", () => selector?.halt());

// This takes up edits to the boards, and tries again to save what could not be saved.
(async function refresh() {
  if (link.status) await ask("view");
  setTimeout(refresh, REFRESH_MS);
})();
requestAnimationFrame(render);
