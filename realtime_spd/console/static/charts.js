// The operator's three pictures.

import { html, styleOf, svg } from "./view.js";

export const HISTORY_SECONDS = 30;

export function drawHead(picture, list, electrodes, positions) {
  const placed = electrodes.filter(({ name }) => Object.hasOwn(positions, name));
  const reach = Math.max(0.6, ...placed.map(({ name }) => Math.hypot(...positions[name])));
  const scale = 88 / reach;
  const radius = placed.length > 70 ? 3 : Math.min(11, 0.095 * scale);
  const marks = placed.map(({ name, fault, amplitude }) => {
    const [x, y] = positions[name];
    const label = fault ? "✕" : radius > 6 ? name : "";
    return svg(
      "g",
      { transform: `translate(${scale * x} ${-scale * y})`, class: fault ? "electrode faulty" : "electrode" },
      svg("title", {}, `${name}: ${fault ?? "ok"}, ${amplitude} µV`),
      svg("circle", { r: radius }),
      svg("text", { "font-size": radius * (fault ? 1.4 : 0.76) }, label),
    );
  });
  picture.replaceChildren(svg("path", { class: "outline", d: "M-9 -102 L0 -112 L9 -102" }), svg("circle", { class: "outline", r: 102 }), ...marks);
  picture.toggleAttribute("hidden", !placed.length);
  const listed = electrodes.filter((electrode) => electrode.fault || !placed.includes(electrode));
  const items = listed.map(({ name, fault, amplitude }) =>
    html("li", { class: fault ? "faulty" : "" }, fault ? `✕ ${name} ${fault}` : `✓ ${name} ${amplitude} µV`),
  );
  const summary = electrodes.length ? `✓ All ${electrodes.length} electrodes look good` : "No signal to inspect";
  list.replaceChildren(...(items.length ? items : [html("li", {}, summary)]));
}

export function drawHistory(picture, classes, history, commands) {
  const [width, height] = [picture.clientWidth, picture.clientHeight];
  const now = history.at(-1)?.time ?? 0;
  const x = (time) => width - 4 - ((now - time) / HISTORY_SECONDS) * (width - 44);
  const y = (share) => 22 + (1 - share) * (height - 44);
  const shapes = [0, 0.5, 1].flatMap((share) => [
    svg("line", { class: "grid", x1: 40, x2: width, y1: y(share), y2: y(share) }),
    svg("text", { class: "tick", x: 0, y: y(share) + 4 }, `${100 * share}%`),
  ]);
  shapes.push(svg("text", { class: "tick", x: 40, y: height - 4 }, `${HISTORY_SECONDS} s ago`));
  shapes.push(svg("text", { class: "tick", x: width - 28, y: height - 4 }, "now"));
  const gaps = history.filter(({ state }) => state === "bad_signal").map(({ time }) => `M${x(time)} ${y(1)}V${y(0)}`);
  shapes.push(svg("path", { class: "gap", d: gaps.join("") }));
  classes.forEach((name, index) => {
    const { colour, dash, symbol } = styleOf(index);
    const steps = history.map(({ time, probabilities }, at) => {
      const joined = history[at - 1]?.probabilities && time - history[at - 1].time < 1;
      return probabilities ? `${joined ? "L" : "M"}${x(time).toFixed(1)} ${y(probabilities[name] ?? 0).toFixed(1)}` : "";
    });
    shapes.push(svg("path", { class: "trace", d: steps.join(""), stroke: colour, "stroke-dasharray": dash }));
    for (const { time } of commands.filter(({ label, time }) => label === name && now - time < HISTORY_SECONDS)) {
      shapes.push(svg("text", { x: x(time) - 6, y: 14, fill: colour }, symbol));
    }
  });
  picture.replaceChildren(...shapes);
}

export function drawPlane(picture, centroids, trail) {
  const points = Object.values(centroids);
  if (!points.length) return picture.replaceChildren();
  const scale = 55 / Math.max(0.2, ...points.map((point) => Math.hypot(...point)));
  const clamp = (value, limit) => Math.max(-limit, Math.min(limit, value));
  const place = ([x, y]) => [clamp(scale * x, 140), clamp(-scale * y, 80)];
  const shapes = [svg("path", { class: "grid", d: "M-150 0H150M0 -88V88" })];
  shapes.push(svg("polyline", { class: "trail", points: trail.map(place).join(" ") }));
  Object.entries(centroids).forEach(([name, point], index) => {
    const { colour, symbol } = styleOf(index);
    const [x, y] = place(point);
    shapes.push(svg("text", { class: "centroid", x, y, fill: colour, "font-size": 18 }, symbol));
    shapes.push(svg("text", { class: "centroid", x, y: y + 17, fill: colour, "font-size": 12 }, name));
  });
  if (trail.length) {
    const [cx, cy] = place(trail.at(-1));
    shapes.push(svg("circle", { class: "now", cx, cy, r: 5 }));
  }
  picture.replaceChildren(...shapes);
}
