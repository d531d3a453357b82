// P300 and c-VEP: a grid of items, for copy-spelling in a calibration and then for free spelling.

import { Grid } from "../../ui/grid.js";
import { compassOf } from "../../ui/meaning.js";
import { describeTrial } from "../../ui/scores.js";
import { Selector } from "/selector.js";
import { html, setText } from "../../ui/view.js";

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

/** An instruction names its item as the grid shows it. */
const withFace = (instruction, item) =>
  instruction.replace(/(?<=^| )[_<](?=[ ,.]|$)/g, (sign) => (sign === item ? faceOf(sign) : sign));

export class SpellerStage {
  #parts;
  #doing;
  #selector;
  #grid;
  #task = html("span", { id: "task", role: "status" });
  #score = html("span", { id: "score", class: "quiet" });
  #line = html("span", { id: "line" });
  #patch = html("div", { id: "photodiode" });
  #typed = [];
  #outcome = { text: "", item: null };

  /** `doing` says what the person does with their item, as in "Look at". */
  constructor(parts, doing) {
    const { stimulus, screen } = (this.#parts = parts);
    this.#doing = doing;
    this.instruction = `${doing} the item that you want, until it is chosen. Then go on to the next.`;
    this.#selector = new Selector(screen, stimulus);
    this.#selector.onUnanswered = () => (this.#outcome = { text: "Nothing was chosen. ", item: null });
    const rows = compassOf(stimulus.grid.flat()) ?? stimulus.grid;
    this.#grid = new Grid(
      rows.map((row) => row.map((item) => item && { item, face: faceOf(item) })),
      stimulus.kind,
    );
    this.#patch.hidden = !new URLSearchParams(location.search).has("photodiode");
    this.element = html(
      "div",
      { class: "speller" },
      html("p", { class: "line" }, this.#line),
      html("p", { class: "heading" }, this.#task, this.#score),
      this.#grid.element,
      this.#patch,
    );
  }

  cued(frameMs, cue) {
    const { cued, score } = this.#parts.link.status.calibration;
    this.#showLine(cued);
    const asked = cue.class && withFace(cue.instruction ?? `${this.#doing} ${cue.class}`, cue.class);
    setText(this.#task, asked ?? "");
    setText(this.#score, cue.phase === "pause" && score?.trial === cue.trial ? describeTrial(score) : "");
    this.#draw(this.#selector.during(frameMs, cue.phase === "imagery"), cue.phase === "cue" ? cue.class : null);
  }

  play(frameMs) {
    const lit = this.#selector.inTurns(frameMs);
    const { selecting } = this.#selector;
    if (selecting) this.#outcome = { text: "", item: null };
    this.#showLine(this.#typed);
    setText(this.#task, selecting ? `${this.#doing} your item` : `${this.#outcome.text}Find your next item`);
    setText(this.#score, "");
    this.#draw(lit, this.#outcome.item);
  }

  command(label) {
    if (!this.#selector.answer()) return;
    this.#typed = label === "<" ? this.#typed.slice(0, -1) : [...this.#typed, label];
    this.#outcome = { text: `Chosen: ${faceOf(label)}. `, item: label };
  }

  /** What was spelled is the participant's, and outlasts a change of model. */
  restart() {
    this.halt();
  }

  halt(frameMs) {
    this.#draw(this.#selector.halt(frameMs), null);
  }

  #showLine(items) {
    if (items.join() !== this.#line.dataset.items) this.#line.textContent = lineOf(items);
    this.#line.dataset.items = items.join();
  }

  /** The photodiode's patch lights with every flash, or by the code of the first item. */
  #draw(lit, marked) {
    const { screen, stimulus } = this.#parts;
    this.#grid.draw(screen, lit, marked);
    this.#patch.classList.toggle("lit", stimulus.kind === "codes" ? lit.includes(stimulus.grid[0][0]) : lit.length > 0);
  }
}
