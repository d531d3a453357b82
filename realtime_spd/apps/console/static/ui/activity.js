// What the decoder has been doing: its probabilities now and over the last half minute, and its commands.

import { hasGrid } from "./meaning.js";
import { byId, html, percent, setText, showProbabilities, styleOf, svg } from "./view.js";

const SPAN_MS = 30000;
const JOINED_MS = 1000;
const LISTED = 6;

/** Those that are still on the chart, and any that have just come. */
function recent(messages, ...arrivals) {
  const now = performance.now();
  return [...messages.filter(({ at }) => now - at < SPAN_MS), ...arrivals.map((message) => ({ ...message, at: now }))];
}

/** Draws into #probabilities, #decision, #history and #commands. Times are this page's, so a silence shows as one. */
export class Activity {
  #link;
  #decisions = [];
  #commands = [];
  #listed = [];

  constructor(link) {
    this.#link = link;
    link.on("decision", (decision) => (this.#decisions = recent(this.#decisions, decision)));
    link.on("command", (command) => {
      this.#commands = recent(this.#commands, command);
      this.#list([{ ...command, when: new Date() }, ...this.#listed]);
    });
    link.onChange(
      (status) => [status.participant, status.visit],
      async () => {
        this.#decisions = [];
        this.#commands = [];
        this.#list([]);
        const { commands = [], time } = await link.request({ cmd: "commands" });
        const earlier = commands.filter((each) => !this.#listed.some((listed) => listed.time === each.time));
        const dated = earlier.map((each) => ({ ...each, when: new Date(Date.now() - 1000 * (time - each.time)) }));
        this.#list([...this.#listed, ...dated.reverse()]);
      },
    );
  }

  #list(commands) {
    this.#listed = commands.slice(0, LISTED);
    const line = ({ when, label, confidence }) => `${when.toLocaleTimeString()}  ${label}  ${percent(confidence)}`;
    byId("commands").replaceChildren(...this.#listed.map((command) => html("li", {}, line(command))));
  }

  render() {
    const { status, outage } = this.#link;
    const decision = outage ? null : this.#link.decision;
    const now = performance.now();
    this.#decisions = recent(this.#decisions);
    this.#commands = recent(this.#commands);
    const classes = hasGrid(status) ? [] : (status?.classes ?? []);
    showProbabilities(byId("probabilities"), classes, decision?.probabilities);
    const silence = hasGrid(status) ? "No selection is under way." : "No decisions are being made.";
    setText("decision", decision ? (decision.reason ?? "") : silence);
    if (!byId("history").closest("details:not([open])")) this.#drawHistory(byId("history"), classes, hasGrid(status), now);
  }

  /** A trace for each class, or for a grid's many items one trace, of whichever leads. */
  #drawHistory(picture, classes, leaderOnly, now) {
    const [width, height] = [picture.clientWidth, picture.clientHeight];
    const x = (at) => width - 4 - ((now - at) / SPAN_MS) * (width - 44);
    const y = (share) => 22 + (1 - share) * (height - 44);
    const trace = (shareOf, { colour, dash }) => {
      const steps = this.#decisions.map(({ at, probabilities }, index) => {
        const before = this.#decisions[index - 1];
        const move = before?.probabilities && at - before.at < JOINED_MS ? "L" : "M";
        return probabilities ? `${move}${x(at).toFixed(1)} ${y(shareOf(probabilities) ?? 0).toFixed(1)}` : "";
      });
      return svg("path", { class: "trace", d: steps.join(""), stroke: colour, "stroke-dasharray": dash });
    };
    const bad = this.#decisions.filter(({ state }) => state === "bad_signal");
    picture.replaceChildren(
      ...[0, 0.5, 1].flatMap((share) => [
        svg("line", { class: "grid", x1: 40, x2: width, y1: y(share), y2: y(share) }),
        svg("text", { class: "tick", x: 0, y: y(share) + 4 }, percent(share)),
      ]),
      svg("text", { class: "tick", x: 40, y: height - 4 }, `${SPAN_MS / 1000} s ago`),
      svg("text", { class: "tick", x: width - 28, y: height - 4 }, "now"),
      svg("path", { class: "gap", d: bad.map(({ at }) => `M${x(at)} ${y(1)}V${y(0)}`).join("") }),
      ...classes.map((name, index) => trace((shares) => shares[name], styleOf(index))),
      ...(leaderOnly ? [trace((shares) => Math.max(...Object.values(shares)), styleOf(0))] : []),
      ...this.#commands.map(({ label, at }) => {
        const { colour, symbol } = styleOf(Math.max(0, classes.indexOf(label)));
        return svg("text", { class: "fired", x: x(at), y: 14, fill: colour }, classes.includes(label) ? symbol : label);
      }),
    );
  }
}
