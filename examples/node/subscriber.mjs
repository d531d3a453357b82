// A subscriber for Node: npm install && node subscriber.mjs [FEED_ADDRESS]

import { Subscriber } from "zeromq";

// Heartbeats replace a link that died without a word. They need an unbounded queue: libzmq aborts on a full one.
const socket = new Subscriber({
  heartbeatInterval: 1000,
  heartbeatTimeout: 3000,
  handshakeInterval: 3000,
  connectTimeout: 3000,
  receiveHighWaterMark: 0,
});
socket.connect(process.argv[2] ?? "tcp://127.0.0.1:5556");
socket.subscribe("decision ", "command ", "status ");

const newest = {};
const commands = [];
let heard = -Infinity;
let shown;

// Rest, bad signal, a lost amplifier and a dead service are four different things.
function describe() {
  const { status, decision } = newest;
  if (!status || performance.now() - heard > 2000) return "service lost";
  if (status.state !== "running" || !decision) return `${status.state}: ${status.reason ?? "no decisions"}`;
  return decision.label ? "decoding" : decision.state;
}

// The game's frame. For smooth feedback, draw newest.decision.probabilities here.
setInterval(() => {
  for (const { label, confidence } of commands.splice(0)) console.log(`command ${label} (${confidence.toFixed(2)})`);
  const state = describe();
  if (state !== shown) console.log((shown = state));
}, 1000 / 60);

// Keep reading, whatever the frame rate: only the newest decision matters, but every command does.
for await (const [frame] of socket) {
  const text = frame.toString();
  const space = text.indexOf(" ");
  const [topic, message] = [text.slice(0, space), JSON.parse(text.slice(space + 1))];
  heard = performance.now();
  if (topic === "command") commands.push(message);
  else newest[topic] = message;
}
