// The connection of the console's own pages, and what it says about the service.

import { Client } from "/realtime-spd.js";

const BAD_SHOWN_MS = 1000; // A warning that came and went with every decision would itself flicker.
const CONNECTING_MS = 2500;
const WATCHED_MS = 5000;
const GOES_ON = "Start it again, and this page will go on.";
const STOPPED = { severity: "error", remedy: GOES_ON, plain: `The program has stopped. ${GOES_ON}` };
const NO_SIGNAL = "There is no signal from the headset. Check that it is switched on. This page will then go on.";
const NOISY = "The signal is noisy. Keep still, and check that the cap sits well.";

export class Link extends Client {
  /** Set by the communicator, whose markers name the person's words. The service neither shares nor records them. */
  secret = false;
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

  /** Whether someone has the operator's page in view. */
  get watched() {
    return Boolean(this.newest("watching", WATCHED_MS));
  }

  /** Why nothing can be decoded, as a notice with a `title`, or null. No fault may ever look like rest. */
  get outage() {
    if (performance.now() < this.#connectingUntil) return { title: "Connecting", connecting: true };
    if (!this.connected) return { ...STOPPED, title: "Console lost", text: "The program has stopped." };
    if (!this.status) return { ...STOPPED, title: "Service lost", text: "The decoder has stopped." };
    const { state, reason } = this.status;
    return state === "waiting" ? { severity: "error", title: "No signal", text: reason, plain: NO_SIGNAL } : null;
  }

  /** An outage, or a signal that cannot be decoded just now. */
  get trouble() {
    const bad = performance.now() - this.#bad.ms < BAD_SHOWN_MS;
    return this.outage ?? (bad ? { severity: "error", title: "Bad signal", text: this.#bad.reason, plain: NOISY } : null);
  }

  request(fields) {
    return super.request(this.secret && ["mark", "marks"].includes(fields.cmd) ? { ...fields, private: true } : fields);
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
