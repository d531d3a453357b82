// What any flicker or flash must sit behind: a warning to accept, one key that stops it, and a contrast control.

const WARNING =
  "Flashing and flickering light can cause a seizure, even in someone who has never had one. Do not go on if you or " +
  "a close relative have epilepsy, or if such light has ever made you unwell. Stop at once if you feel dizzy or sick, " +
  "or if your sight changes.";

const LIMITS =
  "The flicker of c-VEP and SSVEP exceeds the limits for flashing in WCAG 2.3.1 and ITU-R BT.1702, and the flashes " +
  "of P300 can too. The Esc key stops it at any time. Someone who cannot press Esc needs a carer beside them at first.";
const DIM = " Dim light, which stays within those limits. How well it works has not been measured.";

const FIRST_CONTRAST = 50;
// A change of under 10% of white is no flash for WCAG. BT.1702 allows 20 cd/m², which is this on a screen of 440.
const DIM_CONTRAST = 0.045;
const DEFAULT_LOOK = `
  :where(.plain-safety .seizure-warning:not([hidden])) {
    position: fixed; z-index: 1000; inset: 0; margin: auto; width: min(32em, 86vw); height: fit-content;
    max-height: 80vh; overflow: auto; padding: 1em; border: 3px solid #ffd180; background: #1b212b; color: #fff;
  }
  :where(.plain-safety .stimulus-controls) { position: fixed; z-index: 1000; left: 1em; bottom: .5em; }
  :where(.plain-safety .seizure-warning label) { display: block; margin-bottom: 1em; }
  :where(.plain-safety button) { font: inherit; }`;

let current = null;

/** The page's `Safety`. If the page has made none, this adds one, so that no stimulus is ever shown without it. */
export function pageSafety() {
  if (current) return current;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(DEFAULT_LOOK);
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  return new Safety(document.body.appendChild(element("div", { className: "plain-safety" })));
}

/** The most contrast that a stimulus may have now. Outside a browser there is no screen, and so no limit. */
export const allowedContrast = () => (globalThis.document ? pageSafety().contrast : 1);

/** Whether the person has chosen the dim stimulus. */
export const isDim = () => Boolean(current?.dim);

const storedAs = (participant) => `realtime-spd stimulus of ${participant}`;

/** Gives null where the browser forbids storage, as in some embedded pages. */
function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * Adds its controls to `parent`. It fires `change` whenever `allowed` changes, `stop` when the person stops the
 * stimulus, and `decline` when they say no to the warning.
 */
export class Safety extends EventTarget {
  #allowed = false;
  #slider = element("input", { type: "range", min: 10, max: 100, step: 5, value: FIRST_CONTRAST });
  #texture = element("input", { type: "checkbox" });
  #textureLabel = element("label", { hidden: true }, this.#texture, " Fine texture");
  #contrastLabel = element("label", {}, "Contrast ", this.#slider);
  #dim = element("input", { type: "checkbox", onchange: () => this.#store() });
  #needed = true;
  #declined = false;
  #storedAs = null;
  #visit;
  #reopen = element("button", { hidden: true, onclick: () => this.reset() }, "Show the warning again");
  #stop = element("button", { className: "stop", hidden: true, onclick: () => this.stop() }, "Stop (Esc)");
  #title = element("h2", {}, "Warning: flashing light");
  #warning = element(
    "div",
    { className: "seizure-warning", role: "alertdialog", ariaLabel: "Warning: flashing light" },
    this.#title,
    element("p", {}, WARNING),
    element("p", {}, LIMITS),
    element("label", {}, this.#dim, DIM),
    element(
      "div",
      { className: "answers" },
      element("button", { className: "primary", onclick: () => this.#allow(true) }, "I understand, show it"),
      " ",
      element("button", { onclick: () => this.#decline() }, "No, thank you"),
    ),
  );
  #controls = element(
    "div",
    { className: "stimulus-controls", onchange: () => this.#store() },
    this.#contrastLabel,
    this.#textureLabel,
    this.#reopen,
    this.#stop,
  );

  constructor(parent = document.body) {
    super();
    current = this;
    parent.append(this.#warning, this.#controls);
    addEventListener("keydown", ({ key }) => key === "Escape" && this.stop(), { capture: true });
    // In full screen the browser keeps Esc for itself, and only this shows that it was pressed.
    document.addEventListener("fullscreenchange", () => document.fullscreenElement || this.stop());
  }

  get allowed() {
    return this.#allowed;
  }

  /** Up to 1, and 0 unless the stimulus is allowed. */
  get contrast() {
    if (!this.#allowed) return 0;
    return this.dim ? DIM_CONTRAST : this.#slider.valueAsNumber / 100;
  }

  get dim() {
    return this.#dim.checked;
  }

  /** It starts again only when the warning is accepted again. */
  stop() {
    if (!this.#allowed) return;
    this.#title.textContent = "Stopped. Warning: flashing light";
    this.#allow(false);
    this.dispatchEvent(new Event("stop"));
  }

  /** Go on for someone who has accepted the warning in this visit, and cannot click to accept it again. */
  resume() {
    this.#allow(true);
  }

  /** Whether codes are drawn as a fine pattern, which is gentler than a plain square. */
  get textured() {
    return this.#texture.checked && !this.#textureLabel.hidden;
  }

  /** Show the controls that this kind of stimulus needs, and none for null. */
  offer(kind) {
    this.#needed = kind !== null;
    this.#textureLabel.hidden = kind !== "codes";
    this.#show();
  }

  /** Whether it was last reset for this person. A page's sets of targets share it, and each learns who is there. */
  isFor(participant, visit) {
    return this.#storedAs === storedAs(participant) && this.#visit === visit;
  }

  /**
   * For the next person, who has accepted nothing. Given their name, it sets the look that they chose last time. The
   * look of someone with no name lasts only for their `visit`.
   */
  reset(participant, visit) {
    this.#declined = false;
    this.#allow(false);
    this.#title.textContent = "Warning: flashing light";
    if (participant !== undefined) {
      [this.#storedAs, this.#visit] = [storedAs(participant), visit];
      const stored = JSON.parse(storage()?.getItem(this.#storedAs) ?? "{}");
      const { contrast = FIRST_CONTRAST, textured = false, dim = false } = stored.visit === visit ? stored : {};
      [this.#slider.value, this.#texture.checked, this.#dim.checked] = [contrast, textured, dim];
    }
    this.#show();
  }

  #store() {
    const look = { contrast: this.#slider.valueAsNumber, textured: this.#texture.checked, dim: this.dim };
    if (this.#storedAs) storage()?.setItem(this.#storedAs, JSON.stringify({ ...look, visit: this.#visit }));
    this.#show();
  }

  #show() {
    this.#warning.hidden = this.#allowed || this.#declined || !this.#needed;
    this.#controls.hidden = !this.#needed;
    this.#contrastLabel.hidden = this.dim;
    this.#reopen.hidden = !this.#declined;
    this.#stop.hidden = !this.#allowed;
  }

  #decline() {
    this.#declined = true;
    this.#show();
    this.dispatchEvent(new Event("decline"));
  }

  #allow(allowed) {
    if (allowed === this.#allowed) return;
    [this.#allowed, this.#declined] = [allowed, false];
    this.#show();
    this.dispatchEvent(new Event("change"));
  }
}
