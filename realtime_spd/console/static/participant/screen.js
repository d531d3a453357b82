// The screen as a source of stimuli: its safety controls, and its reports to the service.

import { FrameMeter } from "../frames.js";
import { hasStimulus } from "../meaning.js";
import { Safety } from "../safety.js";
import { byId } from "../view.js";

const REPORT_EVERY_MS = 1000;

export class Screen {
  #link;
  #meter = new FrameMeter();
  #safety = new Safety(byId("safety"));
  #needed = false;
  #superseded = false;
  #refusal = null;

  constructor(link, onAccepted) {
    this.#link = link;
    // Two tabs that both flashed would mix their markers, so the one that was accepted last is the screen.
    const tabs = new BroadcastChannel("stimulus");
    tabs.onmessage = () => {
      this.#superseded = true;
      this.#safety.reset();
    };
    this.#safety.addEventListener("change", () => {
      if (this.#safety.allowed) {
        this.#superseded = false;
        tabs.postMessage("taken");
        onAccepted();
      }
      this.#report();
    });
    link.onChange(
      (status) => status.participant,
      () => this.#safety.reset(),
    );
    link.onChange(hasStimulus, (status) => (this.#needed = hasStimulus(status)));
    document.addEventListener("visibilitychange", () => this.#safety.allowed && this.#report());
    addEventListener("pagehide", () => this.#safety.stop());
    setInterval(() => document.hidden || this.#report(), REPORT_EVERY_MS);
  }

  /** Whether there is a stimulus that may not be shown. */
  get blocked() {
    return this.#needed && !this.#safety.allowed;
  }

  get contrast() {
    return this.#safety.contrast;
  }

  get problem() {
    return this.#refusal && `The flashes are not being scored. ${this.#refusal}`;
  }

  frame(frameMs) {
    this.#meter.push(frameMs);
    if (byId("safety").hidden === this.#needed) byId("safety").hidden = !this.#needed;
  }

  async mark(marker, frameMs) {
    const reply = await this.#link.mark(marker, frameMs);
    this.#refusal = reply.ok ? null : reply.error;
  }

  #report() {
    if (!this.#needed || this.#superseded || !this.#link.status) return;
    this.#link.request({
      cmd: "display",
      ...this.#meter.measured,
      stimulating: this.#safety.allowed && !document.hidden,
    });
  }
}
