// What learning has done since the model was loaded. The service keeps the path, so a reload shows all of it.

import { byId, percent, setText, styleOf, svg } from "../view.js";

const ASK_EVERY_MS = 2500;
const FROZEN = { colour: "#a3aec1", dash: "3 3" };

/** Each of `lines` is {name, colour, dash, of}, where `of` picks its value from a point's `adaptation`. */
function drawLines(picture, points, title, lines, [least, most], format) {
  const known = (line) => points.filter(({ adaptation }) => Number.isFinite(line.of(adaptation)));
  const values = lines.flatMap((line) => known(line).map(({ adaptation }) => line.of(adaptation)));
  picture.toggleAttribute("hidden", !values.length);
  if (!values.length) return;
  const [low, high] = [Math.min(least, ...values), Math.max(most, ...values)];
  const seconds = Math.max(60, points.at(-1).time - points[0].time);
  const x = (time) => 42 + ((time - points[0].time) / seconds) * 196;
  const y = (value) => 92 - ((value - low) / (high - low)) * 70;
  const label = (text, x, y, more = {}) => svg("text", { class: "note", x, y, ...more }, text);
  picture.replaceChildren(
    label(title, 0, 10),
    ...[low, high].flatMap((value) => [
      svg("path", { class: "grid", d: `M42 ${y(value)}H238` }),
      label(format(value), 38, y(value) + 3, { "text-anchor": "end" }),
    ]),
    label("loaded", 42, 106),
    label(`${Math.round(seconds / 60)} min`, 238, 106, { "text-anchor": "end" }),
    ...lines.flatMap((line, index) => [
      svg("polyline", {
        class: "path",
        points: known(line)
          .map(({ time, adaptation }) => `${x(time)},${y(line.of(adaptation))}`)
          .join(" "),
        stroke: line.colour,
        "stroke-dasharray": line.dash,
      }),
      svg("text", { x: 243, y: 26 + index * Math.min(12, 80 / lines.length), fill: line.colour, "font-size": 10 }, line.name),
    ]),
  );
}

function describe(now) {
  if (!now) return "No model is in use.";
  const scored = Number.isFinite(now.score) && Number.isFinite(now.frozen_score);
  return [
    scored ? `Learning model ${percent(now.score)}, frozen model ${percent(now.frozen_score)}.` : "Not scored yet.",
    `Learned from ${now.trials_learned} so far.`,
    Number.isFinite(now.lag_ms) && `Lag ${Math.round(now.lag_ms)} ms.`,
    now.fallbacks && `Learning was undone ${now.fallbacks === 1 ? "once" : `${now.fallbacks} times`}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export class Learning {
  points = [];
  #link;

  constructor(link) {
    this.#link = link;
    link.onChange(
      (status) => [status.participant, status.model],
      () => this.#ask(),
    );
    setInterval(() => link.status && !document.hidden && this.#ask(), ASK_EVERY_MS);
  }

  render() {
    const now = this.#link.status?.adaptation;
    const centroids = Object.entries(now?.centroid_shifts ?? {}).map(([name, shift]) => `, ${name} ${shift.toFixed(2)}`);
    setText("shifts", now ? `Moved: reference ${now.reference_shift.toFixed(2)}${centroids.join("")}` : "");
    setText("learning-now", describe(now));
  }

  async #ask() {
    const points = (this.points = (await this.#link.request({ cmd: "learning" })).points ?? []);
    const scores = [
      { name: "learning", ...styleOf(0), of: (each) => each.score },
      { name: "frozen", ...FROZEN, of: (each) => each.frozen_score },
    ];
    const shifts = Object.keys(points.at(-1)?.adaptation.centroid_shifts ?? {}).map((name, index) => ({
      name,
      ...styleOf(index),
      of: (each) => each.centroid_shifts[name],
    }));
    const lag = [{ name: "lag", ...styleOf(0), of: (each) => each.lag_ms }];
    drawLines(byId("learning-scores"), points, "Score on recent signal", scores, [0, 1], percent);
    drawLines(byId("learning-shifts"), points, "Each centroid's distance from where it began", shifts, [0, 0.1], (value) =>
      value.toFixed(2),
    );
    drawLines(byId("learning-lag"), points, "Lag beyond the calibration's, in ms", lag, [-10, 10], Math.round);
  }
}
