// The page's connection to the console, and what it says about the service.

const DEAD_AFTER_MS = 2000;
const STALE_AFTER_MS = 1500;

export class Link extends EventTarget {
  newest = {};
  #arrived = {};
  #socket;
  #replies = new Map();
  #nextId = 0;

  constructor() {
    super();
    this.#connect();
  }

  on(topic, handler) {
    this.addEventListener(topic, (event) => handler(event.detail));
  }

  get status() {
    return this.#fresh("status", DEAD_AFTER_MS);
  }

  get decision() {
    return this.#fresh("decision", STALE_AFTER_MS);
  }

  get monitor() {
    return this.#fresh("monitor", DEAD_AFTER_MS);
  }

  /** What is wrong, as {title, detail}, or null. No fault may ever look like rest. */
  get trouble() {
    if (this.#socket.readyState !== WebSocket.OPEN) return { title: "Console lost", detail: "Reconnecting." };
    if (!this.status) return { title: "Service lost", detail: "The decoder does not answer. Reconnecting." };
    if (this.status.state === "waiting") return { title: "No signal", detail: this.status.reason };
    if (this.decision?.state === "bad_signal") return { title: "Bad signal", detail: this.decision.reason };
    return null;
  }

  request(fields) {
    if (this.#socket.readyState !== WebSocket.OPEN) {
      return Promise.resolve({ ok: false, error: "The console is not connected." });
    }
    const id = this.#nextId++;
    this.#socket.send(JSON.stringify({ ...fields, id }));
    return new Promise((resolve) => this.#replies.set(id, resolve));
  }

  #fresh(topic, limit) {
    return performance.now() - this.#arrived[topic] < limit ? this.newest[topic] : null;
  }

  #connect() {
    const socket = (this.#socket = new WebSocket(`ws://${location.host}/ws`));
    socket.onopen = () => socket.send("more");
    socket.onmessage = ({ data }) => {
      if (!data.startsWith("reply ")) socket.send("more");
      data.split("\n").forEach((frame) => this.#take(frame));
    };
    socket.onclose = () => {
      this.#replies.forEach((resolve) => resolve({ ok: false, error: "The console was lost." }));
      this.#replies.clear();
      setTimeout(() => this.#connect(), 500);
    };
  }

  #take(frame) {
    const space = frame.indexOf(" ");
    const topic = frame.slice(0, space);
    const message = JSON.parse(frame.slice(space + 1));
    if (topic === "reply") {
      this.#replies.get(message.id)?.(message);
      this.#replies.delete(message.id);
      return;
    }
    this.newest[topic] = message;
    this.#arrived[topic] = performance.now();
    this.dispatchEvent(new CustomEvent(topic, { detail: message }));
  }
}
