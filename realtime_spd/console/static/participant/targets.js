// SSVEP: flickering targets with the evidence on each, and a star to collect by looking at its target.

import { flicker } from "../flicker.js";
import { directionOf, leftToRight } from "../meaning.js";
import { describeTrial } from "../scores.js";
import { html, setText } from "../view.js";

const CHOSEN_MS = 700;

function target(name, hz) {
  const light = html("div", { class: "light" }, html("span", { class: "star" }, "★"));
  const fill = html("div", { class: "fill" });
  const label = html("div", { class: "label" }, name);
  const element = html(
    "div",
    { class: "target", "data-name": name },
    light,
    html("div", { class: "track" }, fill),
    label,
  );
  return { name, hz, element, light, fill };
}

/**
 * Targets that are named for directions sit that way round a cross. Others go in rows, with the cross below. The cross
 * gets a cell of its own, so that a resting gaze is well away from any flicker.
 */
function layOut(targets) {
  const directions = targets.map(({ name }) => directionOf(name));
  const cross = html("div", { class: "cross", "aria-hidden": "true" }, "+");
  const field = html("div", { class: "targets" }, ...targets.map(({ element }) => element), cross);
  const shape = (rows, columns) => {
    field.style.setProperty("--rows", rows);
    field.style.setProperty("--columns", columns);
  };
  if (directions.every(Boolean) && new Set(directions).size === targets.length) {
    const middle = directions.includes("up") ? 2 : 1;
    const areas = { up: "1 / 2", left: `${middle} / 1`, right: `${middle} / 3`, down: `${middle + 1} / 2` };
    targets.forEach(({ element }, at) => (element.style.gridArea = areas[directions[at]]));
    cross.style.gridArea = `${middle} / 2`;
    field.classList.add("compass");
    shape(middle + directions.includes("down"), 3);
  } else {
    const columns = targets.length <= 4 ? targets.length : Math.ceil(Math.sqrt(targets.length));
    cross.style.gridColumn = "1 / -1";
    shape(Math.ceil(targets.length / columns) + 0.6, columns);
  }
  return field;
}

export class TargetStage {
  instruction = "Look at the target with the star until it is chosen. To choose nothing, look at the cross.";
  #parts;
  #targets;
  #task = html("span", { id: "task", role: "status" });
  #score = html("span", { id: "score", class: "quiet" });
  #star = null;
  #chosen = { label: null, ms: -Infinity };
  #stars = 0;
  #wrong = 0;

  constructor(parts) {
    this.#parts = parts;
    const rates = new Map(Object.entries(parts.stimulus.targets));
    this.#targets = leftToRight([...rates.keys()]).map((name) => target(name, rates.get(name)));
    this.element = html(
      "div",
      { class: "ssvep" },
      html("p", { class: "heading" }, this.#task, this.#score),
      layOut(this.#targets),
    );
  }

  cued(frameMs, cue) {
    const { last } = this.#parts.scores;
    const asked = this.#targets.some(({ name }) => name === cue.class) ? `Look at ${cue.class}` : "Look at the cross";
    setText(this.#task, cue.instruction ?? (cue.phase === "pause" ? "" : asked));
    setText(this.#score, cue.phase === "pause" && last?.trial === cue.trial ? describeTrial(last) : "");
    this.#draw(frameMs, cue.class, cue.feedback);
  }

  play(frameMs) {
    setText(this.#task, `Look at the star: ${this.#star}`);
    setText(this.#score, `Stars ${this.#stars} · wrong ${this.#wrong}`);
    this.#draw(frameMs, this.#star, true);
  }

  command(label) {
    this.#chosen = { label, ms: performance.now() };
    if (label !== this.#star) return void (this.#wrong += 1);
    this.#stars += 1;
    this.#moveStar();
  }

  restart() {
    this.#stars = this.#wrong = 0;
    this.#moveStar();
  }

  halt() {}

  /** Never to where it is: a target that is still looked at would not fire again. */
  #moveStar() {
    const others = this.#targets.filter(({ name }) => name !== this.#star);
    this.#star = others[Math.floor(Math.random() * others.length)]?.name ?? this.#star;
  }

  #draw(frameMs, asked, withEvidence) {
    const evidence = withEvidence ? this.#parts.link.decision?.probabilities : null;
    for (const { name, hz, element, light, fill } of this.#targets) {
      flicker(light, hz, frameMs, this.#parts.screen.contrast);
      fill.style.width = `${100 * (evidence?.[name] ?? 0)}%`;
      element.classList.toggle("asked", name === asked);
      element.classList.toggle("chosen", name === this.#chosen.label && frameMs - this.#chosen.ms < CHOSEN_MS);
    }
  }
}
