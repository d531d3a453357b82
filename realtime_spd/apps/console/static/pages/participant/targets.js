// SSVEP: flickering targets with the evidence on each, and a star to collect by looking at its target.

import { canDraw, flicker } from "/flicker.js";
import { compassOf, isRest, leftToRight } from "../../ui/meaning.js";
import { describeTrial } from "../../ui/scores.js";
import { html, setText } from "../../ui/view.js";

const CHOSEN_MS = 700;
const BELOW_LIGHT_EMS = 2; // Its bar and its name.
const ROW_GAP_SHARE = 0.04; // Of the height. It keeps a name apart from the target below.
const CROSS_EMS = 2;

function target(name, hz) {
  const light = html("div", { class: "light" }, html("span", { class: "star" }, "★"));
  const fill = html("div", { class: "fill" });
  const label = html("div", { class: "label" }, ...name.split(/(?<=_)/).flatMap((part) => [part, html("wbr")]));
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
function layOut(targets, cross) {
  const field = html("div", { class: "targets" }, ...targets.map(({ element }) => element), cross);
  const compass = compassOf(targets.map(({ name }) => name));
  if (compass) {
    for (const { name, element } of targets) {
      const row = compass.findIndex((names) => names.includes(name));
      element.style.gridArea = `${row + 1} / ${compass[row].indexOf(name) + 1}`;
    }
    cross.style.gridArea = `${compass[0][1] ? 2 : 1} / 2`;
  } else cross.style.gridColumn = "1 / -1";
  new ResizeObserver(([{ contentRect: room }]) => {
    const em = parseFloat(getComputedStyle(field).fontSize);
    const height = room.height - (compass ? 0 : CROSS_EMS * em);
    const below = BELOW_LIGHT_EMS * em + ROW_GAP_SHARE * room.height;
    const shape = (columns, rows) => ({
      columns,
      size: Math.min((0.8 * room.width) / columns, height / rows - below, 0.52 * room.height),
    });
    const shapes = targets.map((_, at) => shape(at + 1, Math.ceil(targets.length / (at + 1))));
    const { columns, size } = compass ? shape(3, compass.length) : shapes.reduce((a, b) => (b.size > a.size ? b : a));
    field.style.setProperty("--columns", columns);
    field.style.setProperty("--size", `${Math.max(0, size)}px`);
  }).observe(field);
  return field;
}

export class TargetStage {
  instruction = "Look at the target with the star until it is chosen. To choose nothing, look at the cross.";
  #parts;
  #targets;
  #task = html("span", { id: "task", role: "status" });
  #score = html("span", { id: "score", class: "quiet" });
  #cross = html("div", { class: "cross", "aria-hidden": "true" }, "+");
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
      layOut(this.#targets, this.#cross),
    );
  }

  get wanted() {
    return this.#star;
  }

  cued(frameMs, cue) {
    const last = this.#parts.link.status.calibration.score;
    // Only this page knows where its cross is, so it has its own words for rest.
    const resting = cue.phase !== "pause" && (!cue.class || isRest(cue.class));
    const asked = cue.class && (cue.instruction ?? `Look at ${cue.class}`);
    setText(this.#task, resting ? "Look at the cross" : (asked ?? ""));
    this.#cross.classList.toggle("asked", resting);
    setText(this.#score, cue.phase === "pause" && last?.trial === cue.trial ? describeTrial(last) : "");
    this.#draw(frameMs, cue.class, cue.feedback);
  }

  play(frameMs) {
    if (!canDraw(this.#parts.stimulus.targets[this.#star])) this.#moveStar();
    this.#cross.classList.remove("asked");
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
    const others = this.#targets.filter(({ name, hz }) => name !== this.#star && canDraw(hz));
    this.#star = others[Math.floor(Math.random() * others.length)]?.name ?? this.#star;
  }

  #draw(frameMs, asked, withEvidence) {
    const evidence = withEvidence ? this.#parts.link.decision?.probabilities : null;
    for (const { name, hz, element, light, fill } of this.#targets) {
      flicker(light, hz, frameMs);
      element.classList.toggle("undrawn", !canDraw(hz));
      fill.style.width = `${100 * (evidence?.[name] ?? 0)}%`;
      element.classList.toggle("asked", name === asked);
      element.classList.toggle("chosen", name === this.#chosen.label && frameMs - this.#chosen.ms < CHOSEN_MS);
    }
  }
}
