// The operator's pictures of the cap and of the tangent plane.

import { html, styleOf, svg } from "../view.js";

export function drawHead(picture, list, electrodes, positions) {
  const placed = electrodes.filter(({ name }) => Object.hasOwn(positions, name));
  const reach = Math.max(0.6, ...placed.map(({ name }) => Math.hypot(...positions[name])));
  const scale = 88 / reach;
  const radius = placed.length > 70 ? 3 : Math.min(11, 0.095 * scale);
  const marks = placed.map(({ name, fault, hums, amplitude }) => {
    const [x, y] = positions[name];
    const label = fault ? "✕" : radius > 6 ? name : "";
    return svg(
      "g",
      { transform: `translate(${scale * x} ${-scale * y})`, class: `electrode ${fault ? "faulty" : hums ? "hums" : ""}` },
      svg("title", {}, `${name}: ${fault ?? "ok"}, ${amplitude} µV`),
      svg("circle", { r: radius }),
      svg("text", { "font-size": radius * (fault ? 1.4 : 0.76) }, label),
    );
  });
  picture.replaceChildren(
    svg("path", { class: "outline", d: "M-9 -102 L0 -112 L9 -102" }),
    svg("circle", { class: "outline", r: 102 }),
    ...marks,
  );
  picture.toggleAttribute("hidden", !placed.length);
  const listed = electrodes.filter((electrode) => electrode.fault || electrode.hums || !placed.includes(electrode));
  const items = listed.map(({ name, fault, hums, amplitude, mains }) => {
    if (fault) return html("li", { class: "faulty" }, `✕ ${name} ${fault}`);
    return hums ? html("li", { class: "hums" }, `~ ${name} ${mains} µV of mains`) : html("li", {}, `✓ ${name} ${amplitude} µV`);
  });
  const summary = electrodes.length ? `✓ All ${electrodes.length} electrodes look good` : "No signal to inspect";
  list.replaceChildren(...(items.length ? items : [html("li", {}, summary)]));
}

/** `trail` is the last few windows, and `path` the points of learning, each with the centroids as they were then. */
export function drawPlane(picture, centroids, trail, path) {
  const points = Object.values(centroids);
  if (!points.length) return picture.replaceChildren(svg("text", { class: "centroid empty" }, "No centroids to show"));
  const scale = 55 / Math.max(0.2, ...points.map((point) => Math.hypot(...point)));
  const clamp = (value, limit) => Math.max(-limit, Math.min(limit, value));
  const place = ([x, y]) => [clamp(scale * x, 92), clamp(-scale * y, 80)];
  const shapes = [svg("path", { class: "grid", d: "M-100 0H100M0 -88V88" })];
  shapes.push(svg("polyline", { class: "trail", points: trail.map(place).join(" ") }));
  Object.entries(centroids).forEach(([name, point], index) => {
    const { colour, symbol } = styleOf(index);
    const [x, y] = place(point);
    const been = [...path.map((each) => each.centroids[name]).filter(Boolean), point].map(place);
    shapes.push(svg("polyline", { class: "path", points: been.join(" "), stroke: colour }));
    shapes.push(svg("circle", { cx: been[0][0], cy: been[0][1], r: 2, fill: colour }));
    shapes.push(svg("text", { class: "centroid", x, y, fill: colour, "font-size": 18 }, symbol));
    shapes.push(svg("text", { class: "centroid", x, y: y + 17, fill: colour, "font-size": 12 }, name));
  });
  if (trail.length) {
    const [cx, cy] = place(trail.at(-1));
    shapes.push(svg("circle", { class: "now", cx, cy, r: 5 }));
  }
  picture.replaceChildren(...shapes);
}
