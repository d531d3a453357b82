// Motor imagery: cues, with a bar to drive in feedback trials, and then the game.

import { directionOf, isRest } from "../../ui/meaning.js";
import { describeBlock, describeTrial } from "../../ui/scores.js";
import { html, setText, showProbabilities } from "../../ui/view.js";
import { Game } from "./game.js";

const ARROWS = { left: "←", right: "→", up: "↑", down: "↓" };

function signOf({ phase, class: name }) {
  if (!name) return phase === "fixation" ? "+" : "";
  if (isRest(name)) return "○";
  return /^(hands|fists)$/i.test(name) ? "↔" : (ARROWS[directionOf(name)] ?? "");
}

export class ImageryStage {
  instruction = "A star falls in one lane. Imagine that lane's movement, without moving, until the basket goes there.";
  #link;
  // The decoder learns from its own decisions only while it knows that the person is trying.
  #game = new Game(() => this.#link.mark("trying"));
  #sign = html("div", { id: "sign", "aria-hidden": "true" });
  #words = html("div", { id: "words", role: "status" });
  #advice = html("p", { id: "instruction" });
  #fill = html("div", { class: "fill" });
  #bar = html(
    "div",
    { id: "bar", class: "track", role: "meter", "aria-label": "How clearly it comes through" },
    this.#fill,
  );
  #prompt = html(
    "div",
    { id: "prompt" },
    this.#sign,
    html("div", { class: "below" }, this.#words, this.#bar, this.#advice),
  );
  #task = html("span", { id: "task", role: "status" });
  #score = html("span", { id: "score", class: "quiet" });
  #bars = html("div", { id: "probabilities" });
  #feedback = html(
    "div",
    { id: "feedback" },
    html("p", { class: "heading" }, this.#task, this.#score),
    this.#game.element,
    this.#bars,
  );
  #shown = null;
  element = html("div", { class: "imagery" }, this.#prompt, this.#feedback);

  constructor({ link }) {
    this.#link = link;
  }

  get wanted() {
    return this.#game.won ? "rest" : this.#game.target;
  }

  cued(_, cue) {
    this.#prompt.hidden = false;
    this.#feedback.hidden = true;
    const { score: last, blocks } = this.#link.status.calibration;
    const score = cue.phase === "pause" && last?.trial === cue.trial ? last : null;
    setText(this.#sign, signOf(cue));
    setText(this.#words, score ? describeTrial(score) : (cue.class ?? ""));
    setText(this.#advice, score ? describeBlock(blocks.at(-1)) : ((cue.class && cue.instruction) ?? ""));
    this.#words.className = score ? (score.hit ? "hit" : "miss") : "";
    this.#bar.hidden = !(cue.feedback && cue.class);
    const share = this.#link.decision?.probabilities?.[cue.class] ?? 0;
    this.#bar.ariaValueNow = Math.round(100 * share);
    this.#bar.dataset.direction = directionOf(cue.class ?? "") ?? "";
    this.#bar.classList.toggle("leading", this.#link.decision?.label === cue.class);
    this.#fill.style.width = `${100 * share}%`;
  }

  play(frameMs) {
    const { status, decision } = this.#link;
    this.#prompt.hidden = true;
    this.#feedback.hidden = false;
    this.#game.frame(frameMs, status.classes);
    setText(this.#task, `Imagine: ${this.#game.target}`);
    setText(this.#score, `Caught ${this.#game.caught} of ${this.#game.caught + this.#game.dropped}`);
    if (decision !== this.#shown)
      showProbabilities(this.#bars, status.classes, (this.#shown = decision)?.probabilities);
  }

  command(label) {
    if (this.#game.target && !this.#game.won) this.#link.meant(this.#game.target);
    this.#game.command(label);
  }

  restart() {
    this.#game.restart();
  }

  halt() {
    this.#game.halt();
  }
}
