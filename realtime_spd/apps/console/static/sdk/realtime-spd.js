// The browser client of realtime-spd. It is one file with no dependencies: import it from the console, or copy it.
//
//   import { Client } from "http://127.0.0.1:8765/realtime-spd.js";
//   new Client().on("command", ({ label }) => console.log(label));

const DEAD_AFTER_MS = 2000;
const STALE_AFTER_MS = 1500;
const RETRY_MS = 500;
const NO_CLOCK = "The service's clock is not known yet. Wait for synchronize().";
const CLOCK_SAMPLES = 30;
const FIRST_CLOCK_SAMPLES = 8;
const CLOCK_TOLERANCE_MS = 2;
const COARSEST_TIMER_MS = 100;

/** The service's clock, from round trips. A request may wait its turn, but a reply leaves as soon as it is stamped. */
export class ServiceClock {
  #offsets = [];
  #stepMs = COARSEST_TIMER_MS;
  #lastMs = -Infinity;

  get ready() {
    return this.#offsets.length >= FIRST_CLOCK_SAMPLES;
  }

  /** The quickest reply gives the largest offset. One that rules that offset out shows that a clock was set back. */
  add(sentMs, serviceSeconds, receivedMs) {
    // To resist fingerprinting, a browser may round its timer to a frame or more. Each reading is off by up to a step.
    this.#stepMs = Math.min(this.#stepMs, receivedMs - sentMs || Infinity, sentMs - this.#lastMs || Infinity);
    this.#lastMs = receivedMs;
    const tolerance = (CLOCK_TOLERANCE_MS + 2 * this.#stepMs) / 1000;
    if (serviceSeconds - sentMs / 1000 < Math.max(...this.#offsets) - tolerance) this.#offsets = [];
    this.#offsets = [...this.#offsets.slice(1 - CLOCK_SAMPLES), serviceSeconds - receivedMs / 1000];
  }

  at(pageMs) {
    return pageMs / 1000 + Math.max(...this.#offsets);
  }
}

export class Client {
  #address;
  #socket;
  #closed = false;
  #heard = 0;
  #newest = new Map();
  #events = new EventTarget();
  #replies = new Map();
  #nextId = 0;
  #clock = new ServiceClock();
  #synchronized = null;
  #refusals = 0;

  /** `url` is the console's, which a copy of this file must be given. It reconnects by itself. */
  constructor(url = import.meta.url, route = "/feed?paced") {
    this.#address = new URL(route, url).href.replace(/^http/, "ws");
    this.#connect();
  }

  /** Call `handler` with each message of a topic: command, decision, status, cue, score or monitor. */
  on(topic, handler) {
    this.#events.addEventListener(topic, (event) => handler(event.detail));
    return this;
  }

  /** The newest message of a topic, or null if none came in the last `ms` from a service that is still there. */
  newest(topic, ms = Infinity) {
    const { message, arrived } = this.#newest.get(topic) ?? {};
    return performance.now() - arrived < ms ? message : null;
  }

  get connected() {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  get status() {
    return this.newest("status", DEAD_AFTER_MS);
  }

  get decision() {
    return this.newest("decision", STALE_AFTER_MS);
  }

  /** For continuous control in imagery: from -1 (left) to 1 (right), and 0 at rest or when nothing is decoded. */
  get axis() {
    return this.decision?.axis ?? 0;
  }

  /** If the console runs but does not admit this page's origin, a sentence that says what to do. Otherwise null. */
  get refusal() {
    if (this.#refusals < 2) return null; // Once may be a console that was just starting.
    return `The console refuses this page. Start it with --allow-origin ${globalThis.location?.origin}`;
  }

  /** "lost", "waiting", "idle", "calibrating" or "paused"; while running, the state of the newest decision. */
  get state() {
    const state = this.status?.state ?? "lost";
    return state === "running" ? (this.decision?.state ?? "warming_up") : state;
  }

  /** Resolves to the reply, which is {ok: false, error} if the request was refused or lost. */
  request(fields) {
    if (!this.connected) return Promise.resolve({ ok: false, error: "The console is not connected." });
    const id = this.#nextId++;
    this.#socket.send(JSON.stringify({ ...fields, id }));
    return new Promise((resolve) => this.#replies.set(id, resolve));
  }

  /** Follow the service's clock from now on. Resolves when `mark` can stamp a frame. */
  synchronize() {
    return (this.#synchronized ??= new Promise((resolve) => this.#followClock(resolve)));
  }

  get synchronized() {
    return this.#clock.ready;
  }

  /** Send a marker, stamped with the timestamp of the frame that shows it. Markers keep their order. */
  mark(marker, frameMs) {
    if (frameMs === undefined) return this.request({ cmd: "mark", marker });
    if (this.synchronized) return this.request({ cmd: "mark", marker, time: this.#clock.at(frameMs) });
    this.synchronize();
    return Promise.resolve({ ok: false, error: NO_CLOCK });
  }

  /** Say, after a command, which class the player's last attempt was meant as. The decoder learns from it. */
  meant(label) {
    return this.mark(`meant:${label}`);
  }

  /** Send many markers in one request, each as {marker, frameMs}. */
  marks(frames) {
    this.synchronize();
    if (!this.synchronized) return Promise.resolve({ ok: false, error: NO_CLOCK });
    const markers = frames.map(({ marker, frameMs }) => ({ marker, time: this.#clock.at(frameMs) }));
    return this.request({ cmd: "marks", markers });
  }

  close() {
    this.#closed = true;
    this.#socket.close();
  }

  async #followClock(onReady) {
    while (!this.#closed) {
      const sent = performance.now();
      const reply = await this.request({ cmd: "clock" });
      if (reply.ok) this.#clock.add(sent, reply.time, performance.now());
      if (this.synchronized) onReady();
      if (this.synchronized || !reply.ok) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  #connect() {
    const socket = (this.#socket = new WebSocket(this.#address));
    let opened = false;
    socket.onopen = () => {
      [opened, this.#refusals] = [true, 0];
      this.#heard = performance.now();
      socket.send("more");
    };
    socket.onmessage = ({ data }) => (data.startsWith("reply ") ? this.#takeReply(data) : this.#takeBatch(data));
    socket.onclose = () => {
      if (!opened && !this.#closed) this.#probe();
      this.#replies.forEach((resolve) => resolve({ ok: false, error: "The console was lost." }));
      this.#replies.clear();
      this.#take("lost", {});
      setTimeout(() => this.#closed || this.#connect(), RETRY_MS);
    };
  }

  /** A browser does not say why a socket failed. If the console answers a plain request, it refused the socket. */
  async #probe() {
    const file = new URL("/realtime-spd.js", this.#address.replace(/^ws/, "http"));
    const answered = await fetch(file, { method: "HEAD", mode: "no-cors", cache: "no-store" }).catch(() => null);
    this.#refusals = answered && !this.connected ? this.#refusals + 1 : 0;
    if (this.#refusals === 2) console.error(this.refusal);
  }

  #takeReply(frame) {
    const reply = JSON.parse(frame.slice("reply ".length));
    this.#replies.get(reply.id)?.(reply);
    this.#replies.delete(reply.id);
  }

  #takeBatch(batch) {
    // A live service is never silent for this long, so the page was frozen and the batch is from back then.
    const thawed = performance.now() - this.#heard > DEAD_AFTER_MS;
    this.#heard = performance.now();
    this.#socket.send("more");
    for (const frame of batch.split("\n")) {
      const topic = frame.slice(0, frame.indexOf(" "));
      if (!(thawed && topic === "command")) this.#take(topic, JSON.parse(frame.slice(topic.length)));
    }
  }

  #take(topic, message) {
    if (topic === "lost") {
      for (const each of ["status", "decision", "cue", "monitor"]) this.#newest.delete(each);
      this.#clock = new ServiceClock();
    }
    this.#newest.set(topic, { message, arrived: performance.now() });
    this.#events.dispatchEvent(new CustomEvent(topic, { detail: message }));
  }
}
