// The connection of the console's own pages, and what it says about the service.

import { Client } from "./realtime-spd.js";

const BAD_SHOWN_MS = 1000; // A warning that came and went with every decision would itself flicker.
const CONNECTING_MS = 2500;

export class Link extends Client {
  #bad = { reason: null, ms: -Infinity };
  #connectingUntil = performance.now() + CONNECTING_MS;

  constructor() {
    super(location.href, "/ws");
    this.on("decision", ({ state, reason }) => {
      if (state === "bad_signal") this.#bad = { reason, ms: performance.now() };
    });
    this.on("status", ({ signal }) => {
      this.#connectingUntil = 0;
      if (signal?.state === "bad_signal") this.#bad = { reason: signal.reason, ms: performance.now() };
    });
  }

  get monitor() {
    return this.newest("monitor", 2000);
  }

  /** Why nothing can be decoded, as {title, detail}, or null. No fault may ever look like rest. */
  get outage() {
    if (performance.now() < this.#connectingUntil) return { title: "Connecting", detail: "", connecting: true };
    if (!this.connected) return { title: "Console lost", detail: "Reconnecting." };
    if (!this.status) return { title: "Service lost", detail: "The decoder does not answer. Reconnecting." };
    return this.status.state === "waiting" ? { title: "No signal", detail: this.status.reason } : null;
  }

  /** An outage, or a signal that cannot be decoded just now. */
  get trouble() {
    const bad = performance.now() - this.#bad.ms < BAD_SHOWN_MS;
    return this.outage ?? (bad ? { title: "Bad signal", detail: this.#bad.reason } : null);
  }

  /** The electrodes, each with what the inspection or the decoder has against it. */
  get electrodes() {
    const left = this.decision?.bad_channels ?? [];
    const inspected = this.outage ? [] : (this.monitor?.electrodes ?? []);
    return inspected.map((each) => ({ ...each, fault: each.fault ?? (left.includes(each.name) ? "left out" : null) }));
  }

  /** Call `handler` with the status whenever what `pick` takes from it changes, and with the first one. */
  onChange(pick, handler) {
    let last;
    this.on("status", (status) => {
      const picked = JSON.stringify([pick(status)]);
      if (picked !== last) handler(status, last === undefined);
      last = picked;
    });
  }
}
