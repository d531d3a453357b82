// What any flicker or flash must sit behind: a warning to accept, one key that stops it, and a contrast control.

const WARNING =
  "Flashing and flickering light can cause a seizure, even in someone who has never had one. Do not go on if you or " +
  "a close relative have epilepsy, or if such light has ever made you unwell. Stop at once if you feel dizzy or sick, " +
  "or if your sight changes.";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Adds its controls to `parent`. It fires `change` whenever `allowed` changes. */
export class Safety extends EventTarget {
  #allowed = false;
  #slider = element("input", { type: "range", min: 10, max: 100, step: 5, value: 100 });
  #stop = element("button", { className: "stop", hidden: true, onclick: () => this.stop() }, "Stop (Esc)");
  #title = element("h2", {}, "Warning: flashing light");
  #warning = element(
    "div",
    { className: "seizure-warning", role: "alertdialog", ariaLabel: "Warning: flashing light" },
    this.#title,
    element("p", {}, WARNING),
    element("p", {}, "The Esc key stops it at any time, and you can lower its contrast."),
    element("button", { className: "primary", onclick: () => this.#allow(true) }, "I understand, show it"),
  );

  constructor(parent = document.body) {
    super();
    parent.append(
      this.#warning,
      element("div", { className: "stimulus-controls" }, element("label", {}, "Contrast ", this.#slider), this.#stop),
    );
    addEventListener("keydown", ({ key }) => key === "Escape" && this.stop(), { capture: true });
    // In full screen the browser keeps Esc for itself, and only this shows that it was pressed.
    document.addEventListener("fullscreenchange", () => document.fullscreenElement || this.stop());
  }

  get allowed() {
    return this.#allowed;
  }

  /** From 0.1 to 1, and 0 unless the stimulus is allowed. */
  get contrast() {
    return this.#allowed ? this.#slider.valueAsNumber / 100 : 0;
  }

  /** It starts again only when the warning is accepted again. */
  stop() {
    if (this.#allowed) this.#title.textContent = "Stopped. Warning: flashing light";
    this.#allow(false);
  }

  /** For the next person, who has accepted nothing. */
  reset() {
    this.#allow(false);
    this.#title.textContent = "Warning: flashing light";
  }

  #allow(allowed) {
    if (allowed === this.#allowed) return;
    this.#allowed = this.#warning.hidden = allowed;
    this.#stop.hidden = !allowed;
    this.dispatchEvent(new Event("change"));
  }
}
