// P300: a grid whose rows and columns flash, for copy-spelling in a calibration and then for free spelling.

import { Flasher } from "../flashes.js";
import { grey } from "../flicker.js";
import { html, setText } from "../view.js";

const BETWEEN_MS = 2500; // To see the choice, and to find the next item.
const TAIL_SECONDS = 1.5; // Flashes go on while the service scores the last one that counts.
const USUAL_LIMIT = 180;
const DARK = 0.015;
const FACES = new Map([
  ["<", "⌫"],
  ["_", "␣"],
]);

const faceOf = (item) => FACES.get(item) ?? item;
const isWord = (item) => [...new Intl.Segmenter().segment(item)].length > 1;

/** Letters run together, and words stand apart. */
function lineOf(items) {
  const apart = (item, before) =>
    before !== undefined && ![item, before].includes("_") && (isWord(item) || isWord(before));
  return items.map((item, at) => (apart(item, items[at - 1]) ? " " : "") + (item === "_" ? " " : item)).join("");
}

export class SpellerStage {
  instruction =
    "Look at the item that you want, and silently count its flashes until it is chosen. Then go on to the next.";
  #parts;
  #cells = new Map();
  #task = html("span", { id: "task", role: "status" });
  #line = html("span", { id: "line" });
  #patch = html("div", { id: "photodiode" });
  #typed = [];
  #copied = [];
  #flasher = null;
  #flashedCue = null;
  #resumeMs = null;
  #awaitsChoice = false;
  #outcome = { text: "", item: null };

  constructor(parts) {
    this.#parts = parts;
    parts.link.synchronize();
    const rows = parts.stimulus.grid;
    const grid = html("div", { class: "speller-grid" });
    rows.forEach((row, y) =>
      row.forEach((item, x) => {
        const cell = html("div", { class: "cell", "data-item": item }, faceOf(item));
        cell.style.gridArea = `${y + 1} / ${x + 1}`;
        if (item) grid.append(this.#cells.set(item, cell).get(item));
      }),
    );
    const longest = Math.max(...[...this.#cells.keys()].map(({ length }) => length));
    const sizes = {
      "--rows": rows.length,
      "--columns": Math.max(...rows.map(({ length }) => length)),
      "--letters": longest,
    };
    for (const [name, value] of Object.entries(sizes)) grid.style.setProperty(name, value);
    this.#patch.hidden = !new URLSearchParams(location.search).has("photodiode");
    this.element = html(
      "div",
      { class: "speller" },
      html("p", { class: "line" }, this.#line),
      html("p", { class: "heading" }, this.#task),
      grid,
      this.#patch,
    );
  }

  cued(frameMs, cue) {
    const flashing = cue.phase === "imagery";
    if (flashing && cue !== this.#flashedCue)
      [this.#flasher, this.#flashedCue] = [new Flasher(this.#parts.stimulus), cue];
    if (cue.class) this.#copied.splice(cue.trial - 1, Infinity, cue.class);
    this.#showLine(this.#copied);
    setText(this.#task, cue.class ? (cue.instruction ?? `Count the flashes of ${faceOf(cue.class)}`) : "");
    this.#flash(frameMs, flashing, cue.phase === "cue" ? cue.class : null);
  }

  play(frameMs) {
    const { limit, flash, gap } = this.#parts.stimulus;
    this.#resumeMs ??= frameMs + BETWEEN_MS;
    if (this.#flasher?.count >= (limit || USUAL_LIMIT) + TAIL_SECONDS / (flash + gap) && this.#resumeMs <= frameMs) {
      this.#outcome = { text: "Nothing was chosen. ", item: null };
      this.#resumeMs = frameMs + BETWEEN_MS;
    }
    const selecting = frameMs >= this.#resumeMs && this.#parts.link.synchronized;
    if (selecting && !this.#flasher) {
      this.#parts.screen.mark("select", frameMs);
      [this.#flasher, this.#awaitsChoice, this.#outcome] = [
        new Flasher(this.#parts.stimulus),
        true,
        { text: "", item: null },
      ];
    }
    this.#showLine(this.#typed);
    setText(this.#task, selecting ? "Count the flashes of your item" : `${this.#outcome.text}Find your next item`);
    this.#flash(frameMs, selecting, this.#outcome.item);
  }

  command(label) {
    if (!this.#awaitsChoice) return;
    this.#typed = label === "<" ? this.#typed.slice(0, -1) : [...this.#typed, label];
    [this.#awaitsChoice, this.#outcome] = [false, { text: `Chosen: ${faceOf(label)}. `, item: label }];
    this.halt();
  }

  /** What was spelled is the participant's, and outlasts a change of model. */
  restart() {
    this.#copied = [];
    this.#awaitsChoice = false;
    this.halt();
  }

  /** The selection under way is given up, as the person has lost their count. */
  halt() {
    this.#flasher = this.#flashedCue = this.#resumeMs = null;
  }

  #showLine(items) {
    if (items.join() !== this.#line.dataset.items) this.#line.textContent = lineOf(items);
    this.#line.dataset.items = items.join();
  }

  /** A marker is sent only from here, for what this very frame shows. */
  #flash(frameMs, more, marked) {
    const { link, screen } = this.#parts;
    const { lit, marker } = this.#flasher?.step(frameMs, more && link.synchronized) ?? { lit: [] };
    if (marker) screen.mark(marker, frameMs);
    if (!more && !lit.length) this.#flasher = null;
    this.element.style.setProperty("--lit", grey(DARK + (1 - DARK) * screen.contrast));
    this.#patch.classList.toggle("lit", lit.length > 0);
    for (const [item, cell] of this.#cells) {
      cell.classList.toggle("lit", lit.includes(item));
      cell.classList.toggle("asked", item === marked);
    }
  }
}
