// Catch the star: hold a class until it fires, and the basket moves to that class's lane.

import { styleOf, svg } from "./view.js";

const FALL_SECONDS = 8;

export class Game {
  #lanes = [];
  #basket = 0;
  #star = 0;
  #height = 0;
  caught = 0;
  dropped = 0;

  setClasses(classes) {
    const lanes = classes.map((name, index) => ({ name, index })).filter(({ name }) => name.toLowerCase() !== "rest");
    if (JSON.stringify(lanes) === JSON.stringify(this.#lanes)) return;
    this.#lanes = lanes;
    this.caught = this.dropped = 0;
    this.#basket = -1;
    this.#newStar();
  }

  command(label) {
    const lane = this.#lanes.findIndex(({ name }) => name === label);
    if (lane >= 0) this.#basket = lane;
  }

  advance(seconds) {
    this.#height += seconds / FALL_SECONDS;
    if (this.#height < 1) return;
    if (this.#basket === this.#star) this.caught += 1;
    else this.dropped += 1;
    this.#newStar();
  }

  get target() {
    return this.#lanes[this.#star]?.name ?? "";
  }

  draw(picture) {
    const width = 800 / Math.max(1, this.#lanes.length);
    const centre = (lane) => (lane + 0.5) * width;
    const lanes = this.#lanes.flatMap(({ name, index }, lane) => [
      svg("rect", { class: "lane", x: lane * width + 10, y: 0, width: width - 20, height: 360, rx: 16 }),
      svg("text", { class: "centroid", x: centre(lane), y: 385, fill: styleOf(index).colour, "font-size": 22 }, name),
    ]);
    const basket = this.#basket < 0 ? 400 : centre(this.#basket);
    picture.replaceChildren(
      ...lanes,
      svg("text", { class: "centroid star", x: centre(this.#star), y: 34 + 285 * this.#height }, "★"),
      svg("path", { class: "basket", d: `M${basket - 50} 312 q0 36 50 36 q50 0 50 -36` }),
    );
  }

  /** Never over the basket: every catch takes a command, and a class that is still held would not fire again. */
  #newStar() {
    if (this.#lanes.length < 2) this.#basket = -1;
    const free = [...this.#lanes.keys()].filter((lane) => lane !== this.#basket);
    this.#star = free[Math.floor(Math.random() * free.length)];
    this.#height = 0;
  }
}
