// Catch the star: hold a class until it fires, and the basket moves to that class's lane.

import { isRest, leftToRight } from "../../ui/meaning.js";
import { html, styleOf } from "../../ui/view.js";

const FALL_MS = 8000;

export class Game {
  #starMark = html("div", { class: "star" }, "★");
  #basketMark = html("div", { class: "basket" });
  #onStar;
  #lanes = null;
  #basket = -1;
  #star = 0;
  #height = 0;
  #lastMs = null;
  element = html("div", { id: "game", role: "img", "aria-label": "Move the basket under the falling star" });
  caught = 0;
  dropped = 0;

  /** `onStar` is called as each star begins to fall. */
  constructor(onStar) {
    this.#onStar = onStar;
  }

  get won() {
    return this.#basket === this.#star;
  }

  get target() {
    return this.#lanes?.[this.#star] ?? "";
  }

  restart() {
    this.#lanes = null;
    this.caught = this.dropped = 0;
  }

  halt() {
    this.#lastMs = null;
  }

  command(label) {
    if (this.#lanes?.includes(label)) this.#basket = this.#lanes.indexOf(label);
  }

  frame(frameMs, classes) {
    if (!this.#lanes) this.#layOut(classes);
    this.#height += (frameMs - (this.#lastMs ?? frameMs)) / FALL_MS;
    this.#lastMs = frameMs;
    if (this.#height >= 1) {
      if (this.won) this.caught += 1;
      else this.dropped += 1;
      this.#newStar();
    }
    const centre = (lane) => `${(100 * (lane + 0.5)) / this.#lanes.length}%`;
    Object.assign(this.#starMark.style, { left: centre(this.#star), top: `${8 + 70 * this.#height}%` });
    this.#basketMark.style.left = this.#basket < 0 ? "50%" : centre(this.#basket);
  }

  #layOut(classes) {
    this.#lanes = leftToRight(classes.filter((name) => !isRest(name)));
    const lanes = this.#lanes.map((name) => {
      const lane = html("div", { class: "lane" }, name);
      lane.style.color = styleOf(classes.indexOf(name)).colour;
      return lane;
    });
    this.element.replaceChildren(...lanes, this.#starMark, this.#basketMark);
    this.#basket = lanes.length % 2 ? (lanes.length - 1) / 2 : -1; // It starts in the middle, which may be a lane.
    this.#newStar();
  }

  /** Never over the basket: every catch takes a command, and a class that is still held would not fire again. */
  #newStar() {
    if (this.#lanes.length < 2) this.#basket = -1;
    const free = [...this.#lanes.keys()].filter((lane) => lane !== this.#basket);
    this.#star = free[Math.floor(Math.random() * free.length)];
    this.#height = 0;
    this.#onStar();
  }
}
