// What learning has done since the calibration. The service keeps the history, so a restart shows all of it.

import { byId, html, percent, setText, styleOf, svg } from "../../ui/view.js";

const ASK_EVERY_MS = 2500;
const FROZEN = { colour: "#a3aec1", dash: "3 3", symbol: "┄" };

/** Each of `lines` is {name, colour, dash, symbol, of}, where `of` picks its value from one of `states`. */
function drawLines(figure, states, title, lines, [least, most], format) {
  const known = (line) => states.map((state, at) => [at, line.of(state)]).filter(([, value]) => Number.isFinite(value));
  const values = lines.flatMap(known).map(([, value]) => value);
  figure.hidden = !values.length;
  if (!values.length) return;
  const [low, high] = [Math.min(least, ...values), Math.max(most, ...values)];
  // In order and not by time, or the nights between visits would take all the room.
  const x = (at) => 42 + (at / Math.max(1, states.length - 1)) * 250;
  const y = (value) => 80 - ((value - low) / (high - low)) * 70;
  const label = (text, x, y, anchor) => svg("text", { class: "note", x, y, "text-anchor": anchor }, text);
  const picture = svg(
    "svg",
    { viewBox: "0 0 300 98", role: "img", "aria-label": title },
    ...[low, high].flatMap((value) => [
      svg("path", { class: "grid", d: `M42 ${y(value)}H292` }),
      label(format(value), 38, y(value) + 3, "end"),
    ]),
    label("calibration", 42, 94, "start"),
    label("now", 292, 94, "end"),
    ...lines.map((line) => {
      const points = known(line).map(([at, value]) => `${x(at)},${y(value)}`);
      return svg("polyline", { class: "path", points: points.join(" "), stroke: line.colour, "stroke-dasharray": line.dash });
    }),
  );
  const entries = lines.map(({ name, colour, symbol }) => {
    const entry = html("li", {}, `${symbol} ${name}`);
    entry.style.color = colour;
    return entry;
  });
  figure.replaceChildren(html("figcaption", { class: "quiet" }, title), picture, html("ul", { class: "legend" }, ...entries));
}

function describe(now) {
  if (!now) return "No model is in use.";
  const scored = Number.isFinite(now.score) && Number.isFinite(now.frozen_score);
  return [
    `Learned from ${now.trials_learned} since the calibration.`,
    scored && `On recent signal the learning model scores ${percent(now.score)}, frozen model ${percent(now.frozen_score)}.`,
    Number.isFinite(now.lag_ms) && `Lag ${Math.round(now.lag_ms)} ms.`,
    now.fallbacks && `Learning was undone ${now.fallbacks === 1 ? "once" : `${now.fallbacks} times`}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export class Learning {
  #link;

  constructor(link) {
    this.#link = link;
    byId("learning-panel").ontoggle = () => this.#ask();
    setInterval(() => this.#ask(), ASK_EVERY_MS);
  }

  render() {
    setText("learning-now", describe(this.#link.status?.adaptation));
  }

  async #ask() {
    if (!this.#link.status || document.hidden || !byId("learning-panel").open) return;
    const { points = [] } = await this.#link.request({ cmd: "learning" });
    const states = points.map(({ adaptation }) => adaptation);
    const scores = [
      { name: "learning", ...styleOf(0), of: (each) => each.score },
      { name: "frozen", ...FROZEN, of: (each) => each.frozen_score },
    ];
    const shifts = Object.keys(states.at(-1)?.centroid_shifts ?? {}).map((name, index) => ({
      name,
      ...styleOf(index),
      of: (each) => each.centroid_shifts[name],
    }));
    const lag = [{ name: "lag", ...styleOf(0), of: (each) => each.lag_ms }];
    const distance = (value) => value.toFixed(2);
    drawLines(byId("learning-scores"), states, "Score on recent signal", scores, [0, 1], percent);
    drawLines(byId("learning-shifts"), states, "How far each centroid has moved in each visit", shifts, [0, 0.1], distance);
    drawLines(byId("learning-lag"), states, "Lag beyond the calibration's, in ms", lag, [-10, 10], Math.round);
  }
}
