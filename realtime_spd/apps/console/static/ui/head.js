// The picture of the cap, and the list of electrodes that need attention.

import { html, setChildren, svg } from "./view.js";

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
  setChildren(
    picture,
    svg("path", { class: "outline", d: "M-9 -102 L0 -112 L9 -102" }),
    svg("circle", { class: "outline", r: 102 }),
    ...marks,
  );
  picture.toggleAttribute("hidden", !placed.length);
  const listed = electrodes.filter((electrode) => electrode.fault || electrode.hums || !placed.includes(electrode));
  const items = listed.map(({ name, fault, hums, amplitude, mains }) => {
    if (fault) return html("li", { class: "faulty" }, `✕ ${name} ${fault}`);
    return hums ? html("li", { class: "hums" }, `~ ${name} ${mains} µV of mains hum`) : html("li", {}, `✓ ${name} ${amplitude} µV`);
  });
  const summary = electrodes.length ? `✓ All ${electrodes.length} electrodes look good` : "No signal to inspect";
  setChildren(list, ...(items.length ? items : [html("li", {}, summary)]));
}
