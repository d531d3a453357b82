// The stimulus of any paradigm, on elements of your own page:
//
//   showTargets(client, { left: leftButton, right: rightButton });
//
// It adds the warning and the stop key, sends the markers, and keeps the screen awake. Commands come from the client.

import { flicker } from "./flicker.js";
import { Screen } from "./screen.js";
import { Selector } from "./selector.js";

const FEWEST_FLASHES_A_ROUND = 6; // A P300 needs its item's flashes to be rare, so a few items flash among blanks.

/** Each kind of stimulus gives a function that draws one frame of it, `on` or not. */
const PAINTERS = {
  flicker: ({ stimulus, elements }) => ({
    frame(frameMs, on) {
      for (const [name, element] of elements) flicker(element, stimulus.targets[name] ?? 0, frameMs, on ? 1 : 0);
    },
  }),
  flashes: (parts) => selecting(parts, true),
  codes: (parts) => selecting(parts, parts.turns),
};

function selecting({ screen, stimulus, elements, columns }, turns) {
  const names = [...elements.keys()];
  const width = columns ?? (names.length <= FEWEST_FLASHES_A_ROUND ? names.length : Math.ceil(Math.sqrt(names.length)));
  const grid = names.flatMap((_, at) => (at % width ? [] : [names.slice(at, at + width)]));
  const selector = new Selector(screen, { ...stimulus, grid, round: FEWEST_FLASHES_A_ROUND });
  return {
    selector,
    frame(frameMs, on) {
      const lit = !on ? selector.halt(frameMs) : turns ? selector.inTurns(frameMs) : selector.during(frameMs);
      for (const [name, element] of elements) element.style.background = screen.background(lit.includes(name));
    },
  };
}

/**
 * `targets` maps the labels of commands to the elements that flicker or flash for them. With c-VEP the flicker runs
 * on and a look fires its target again and again, unless `turns` is set. For P300, `columns` says how many elements
 * stand in a row. Gives an object with the `problem` to show, if any; set its `paused` to stop the stimulus.
 */
export function showTargets(client, targets, { turns = false, columns } = {}) {
  const elements = new Map(Object.entries(targets));
  const bad = [...elements.keys()].find((name) => name.includes(",") || name !== name.trim() || !name);
  if (bad !== undefined) throw new RangeError(`"${bad}" cannot be a label. Leave out commas, and spaces at its ends.`);
  const screen = new Screen(client);
  let [painter, painted] = [null, "null"];
  const shown = {
    paused: false,
    get problem() {
      const { kind, targets: known } = screen.stimulus ?? {};
      const unknown = kind === "flicker" ? [...elements.keys()].filter((name) => !(name in known)) : [];
      return unknown.length ? `The service has no target ${unknown.join(", ")}.` : screen.problem;
    },
  };
  client.on("status", ({ stimulus = null }) => {
    if (JSON.stringify(stimulus) === painted) return;
    painter?.selector?.halt();
    for (const element of elements.values()) element.style.background = "";
    painted = JSON.stringify(stimulus);
    painter = PAINTERS[stimulus?.kind]?.({ screen, stimulus, elements, turns, columns });
  });
  client.on("command", () => painter?.selector?.answer());
  document.addEventListener("visibilitychange", () => painter?.selector?.halt());
  requestAnimationFrame(function draw(frameMs) {
    requestAnimationFrame(draw);
    const on = !shown.paused && client.status?.state === "running";
    screen.frame(frameMs, { idle: !on });
    painter?.frame(frameMs, on);
  });
  return shown;
}
