// Selections among the items of a grid, by flashes or by codes: when each begins and ends, and its markers.

import { Coder } from "./codes.js";
import { Flasher } from "./flashes.js";

// The pause between selections is for seeing the choice and finding the next item.
const KINDS = {
  flashes: { Lights: Flasher, pause: 2.5 },
  codes: { Lights: Coder, pause: 1 },
};

const priorMarker = (prior) => `prior:${Object.entries(prior).map(([item, share]) => `${item}=${share}`)}`;

export class Selector {
  #screen;
  #stimulus;
  #Lights;
  #pauseMs;
  #lights = null;
  #lastMs = 0;
  #beginMs = null;
  #open = false;
  /** How likely items are in the next selection, as {item: share}, or null. */
  prior = null;
  /** Called with its length in seconds when a selection ends and nothing was chosen. */
  onUnanswered = () => {};

  /** `stimulus` is a status's. Give it another `grid` to show items of your own. `pause` is in seconds. */
  constructor(screen, stimulus, pause = KINDS[stimulus.kind].pause) {
    [this.#screen, this.#stimulus, this.#Lights] = [screen, stimulus, KINDS[stimulus.kind].Lights];
    this.#pauseMs = 1000 * pause;
  }

  get selecting() {
    return this.#open;
  }

  /** A frame of one selection after another. Gives the items to draw lit. */
  inTurns(frameMs) {
    if (!this.#screen.ready) return this.halt(frameMs);
    this.#beginMs ??= frameMs + this.#pauseMs;
    if (this.#open && this.#lights.exhausted) {
      const seconds = (frameMs - this.#beginMs) / 1000;
      [this.#open, this.#beginMs] = [false, frameMs + this.#pauseMs];
      this.onUnanswered(seconds);
    } else if (!this.#open && frameMs >= this.#beginMs) {
      this.halt(frameMs);
      [this.#open, this.#beginMs] = [true, frameMs];
      this.#screen.mark("select", frameMs);
      if (this.prior) this.#screen.mark(priorMarker(this.prior), frameMs);
    }
    return this.during(frameMs, this.#open);
  }

  /** A frame of a stimulus that runs while `on`, with no `select`: in a calibration, or in a game without turns. */
  during(frameMs, on = true) {
    const more = on && this.#screen.ready;
    if (more) this.#lights ??= new this.#Lights(this.#stimulus);
    const { lit, marker } = this.#lights?.step(frameMs, more) ?? { lit: [] };
    if (marker) this.#screen.mark(marker, frameMs);
    if (!more && !lit.length) this.#lights = null;
    this.#lastMs = frameMs;
    return lit;
  }

  /** Call this at a command. It is true if the command ends a selection of ours, and so should be acted on. */
  answer() {
    if (!this.#open) return false;
    [this.#open, this.#beginMs] = [false, null];
    return true;
  }

  /** The items are out of sight, so the selection under way is given up. */
  halt(frameMs = this.#lastMs + 1000 / 60) {
    if (this.#lights) this.during(frameMs, false);
    [this.#lights, this.#beginMs, this.#open] = [null, null, false];
    return [];
  }
}
