// The screen as a source of stimuli: its safety controls, its markers and its reports to the service.

import { MOST_ITEMS } from "./codes.js";
import { canDraw, grey } from "./flicker.js";
import { pageFrames } from "./frames.js";
import { pageSafety } from "./safety.js";

const REPORT_EVERY_MS = 1000;
const BATCH_MS = 25;
const DARK = 0.015;
const ASK_AGAIN_MS = 2000;
const SLOW_HZ = 45;
const PLUG_IN = "If it is a laptop, plug it in, and switch off battery saving in the system and in the browser.";

// Two tabs that both flashed would mix their markers, so the one that was accepted last is the screen.
const tabs = new BroadcastChannel("stimulus");

/** Stops the screen from dimming. The browser may refuse the lock or take it back, as on a low battery. */
class WakeLock {
  #request = null;

  hold(wanted) {
    if (wanted === Boolean(this.#request)) return;
    this.#request?.then((lock) => lock?.release());
    this.#request = wanted ? this.#ask() : null;
  }

  #ask() {
    const forget = () => setTimeout(() => this.#request === request && (this.#request = null), ASK_AGAIN_MS);
    const request = Promise.resolve(navigator.wakeLock?.request("screen")).then(
      (lock) => lock && Object.assign(lock, { onrelease: forget }),
      () => void forget(),
    );
    return request;
  }
}

export class Screen {
  #client;
  #safety;
  #wakeLock = new WakeLock();
  #person;
  #idle = false;
  #batch = [];
  #refusal = null;
  /** The service's latest `stimulus`. It is kept while the service is lost. */
  stimulus = null;

  constructor(client, safety = pageSafety()) {
    [this.#client, this.#safety] = [client, safety];
    if (!safety.allowed) safety.offer(null); // Another set of targets may be running, and must keep its controls.
    tabs.addEventListener("message", () => safety.reset());
    safety.addEventListener("change", () => {
      if (safety.allowed) tabs.postMessage("taken");
      this.#report();
    });
    client.on("status", (status) => this.#follow(status));
    document.addEventListener("visibilitychange", () => {
      this.#wakeLock.hold(false);
      if (safety.allowed) this.#report();
    });
    addEventListener("pagehide", () => safety.reset());
    setInterval(() => document.hidden || this.#report(), REPORT_EVERY_MS);
  }

  /** Whether there is a stimulus that may not be shown. */
  get blocked() {
    return Boolean(this.stimulus) && !this.#safety.allowed;
  }

  /** Whether a stimulus may be shown, and its markers can be stamped. */
  get ready() {
    return this.#safety.allowed && this.#client.synchronized;
  }

  /** Whether the person has chosen the dim stimulus, in which nothing but the background may change. */
  get dim() {
    return this.#safety.dim;
  }

  /** The CSS background of an item that is lit, or dark. */
  background(lit) {
    const [dark, light] = [grey(DARK), grey(DARK + (1 - DARK) * this.#safety.contrast)];
    if (!lit) return dark;
    return this.#safety.textured ? `repeating-conic-gradient(${light} 0 25%, ${dark} 0 50%) 0 0 / 6px 6px` : light;
  }

  /** What keeps the stimulus from working, and what to do about it, or null. */
  get problem() {
    if (!this.stimulus) return null;
    if (this.#refusal) return `The flashes are not being scored. ${this.#refusal}`;
    const { kind, targets, grid } = this.stimulus;
    if (kind === "codes" && grid.flat().length > MOST_ITEMS) return `Use a grid of at most ${MOST_ITEMS} items.`;
    const hz = Math.round(pageFrames.refreshHz);
    const undrawn = Object.keys(targets).filter((name) => !canDraw(targets[name]));
    const slow = hz > 0 && hz < SLOW_HZ;
    const draws = `This screen draws ${hz} frames a second`;
    if (undrawn.length)
      return `${draws}, too few for ${undrawn.join(", ")}. ${slow ? PLUG_IN : "Choose lower frequencies."}`;
    return slow && kind === "codes" ? `${draws}, and the codes need 60. ${PLUG_IN}` : null;
  }

  /** Call this in every animation frame. `idle`: the page shows something else. `awake`: the screen must not dim. */
  frame(frameMs, { idle = false, awake = !idle && !this.blocked } = {}) {
    pageFrames.push(frameMs);
    this.#wakeLock.hold(awake && !document.hidden);
    if (idle === this.#idle) return;
    this.#idle = idle;
    this.#report();
  }

  /** Send a marker for what this frame shows. Markers go in batches, so that no frame waits for a round trip. */
  mark(marker, frameMs) {
    if (this.#batch.push({ marker, frameMs }) > 1) return;
    setTimeout(async () => {
      const reply = await this.#client.marks(this.#batch.splice(0));
      this.#refusal = reply.ok || !this.#client.synchronized ? null : reply.error;
    }, BATCH_MS);
  }

  #follow({ participant, named, visit, stimulus }) {
    const person = named ? [participant] : [participant, visit];
    if (String(person) !== this.#person && !this.#safety.isFor(...person)) this.#safety.reset(...person);
    this.#person = String(person);
    if (stimulus?.kind !== this.stimulus?.kind) this.#refusal = null;
    this.stimulus = stimulus ?? null;
    this.#safety.offer(stimulus?.kind ?? null);
    if (stimulus) this.#client.synchronize();
  }

  #report() {
    if (!this.stimulus || !this.#client.status) return;
    const stimulating = this.#safety.allowed && !document.hidden && !this.#idle;
    this.#client.request({ cmd: "display", ...pageFrames.measured, stimulating });
  }
}
