// Flashes for P300: the rows and columns of a grid, in shuffled rounds, timed by the frames' timestamps.

import { allowedContrast } from "./safety.js";

const TAIL_MS = 1500; // Flashes go on while the service scores the last one that counts.
const USUAL_LIMIT = 180;
const EARLY_MS = 4; // Timestamps are rounded, so a frame that is due may seem a little early.

/** The rows and columns, without any that lights every item and so tells nothing, as in a menu of one row. */
export function groupsOf(grid) {
  const width = Math.max(...grid.map((row) => row.length));
  const columns = Array.from({ length: width }, (_, column) => grid.map((row) => row[column]));
  const groups = [...grid, ...columns].map((group) => group.filter(Boolean));
  const items = grid.flat().filter(Boolean).length;
  return groups.filter(({ length }) => length > 0 && (length < items || items === 1));
}

export class Flasher {
  #groups;
  #flashMs;
  #gapMs;
  #most;
  #round = [];
  #group = null;
  #onset = -Infinity;
  #offset = -Infinity; // Null while a flash is on.
  count = 0;

  /**
   * Takes a status's `stimulus`: each group of `grid` is lit for `flash` seconds, and then none for `gap`. If there
   * are fewer groups than `round`, blanks make up the number.
   */
  constructor({ grid, flash, gap, limit, round = 0 }) {
    this.#groups = groupsOf(grid);
    while (this.#groups.length < round) this.#groups.push([]);
    this.#flashMs = 1000 * flash;
    this.#gapMs = 1000 * gap;
    this.#most = (limit || USUAL_LIMIT) + TAIL_MS / (this.#flashMs + this.#gapMs);
  }

  /** Whether the service has given up the selection that began with the first flash. */
  get exhausted() {
    return this.count >= this.#most;
  }

  /**
   * Call this in every animation frame. It gives the items to draw `lit`, and the `marker` to send if this frame
   * starts a flash. With `more` false, the flash under way ends and no other starts. A late frame delays the flashes
   * that follow it, so none is skipped, cut short, or run into the one before. Nothing is lit until the warning is
   * accepted, or after the stop key.
   */
  step(frameMs, more = true) {
    const since = frameMs - this.#onset + EARLY_MS;
    const allowed = allowedContrast() > 0;
    if (since >= this.#flashMs || !allowed) this.#offset ??= frameMs;
    const due = since >= this.#flashMs + this.#gapMs && frameMs - this.#offset >= this.#gapMs / 2;
    const starts = allowed && more && due;
    if (starts) {
      this.#group = this.#nextGroup();
      this.#onset = frameMs;
      this.#offset = null;
      if (this.#group.length) this.count += 1;
    }
    const lit = this.#offset === null ? this.#group : [];
    return { lit, marker: starts && lit.length ? `flash:${lit.join(",")}` : null };
  }

  #nextGroup() {
    if (!this.#round.length) {
      const keyed = this.#groups.map((group) => [Math.random(), group]);
      this.#round = keyed.sort(([a], [b]) => a - b).map(([, group]) => group);
      if (this.#round[0] === this.#group) this.#round.reverse(); // Twice in a row would look like one flash.
    }
    return this.#round.shift();
  }
}
