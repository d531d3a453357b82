// Flicker for c-VEP: each item is light or dark by its own modulated Gold code, at about 60 bits a second.

import { allowedContrast } from "./safety.js";

const BIT_MS = 1000 / 60;
const EARLY_MS = 4; // Timestamps are rounded, so a frame that is due may seem a little early.
const TAIL_MS = 600; // The flicker goes on while the service scores the last of it that counts.
const USUAL_SECONDS = 6;
const LENGTH = 63;
export const MOST_ITEMS = 64;

/** The output of a six-bit shift register whose feedback is the sum of these taps. */
function maximalSequence(taps) {
  const bits = [1, 1, 1, 1, 1, 1];
  while (bits.length < LENGTH) bits.push(taps.reduce((sum, tap) => sum ^ bits.at(-tap), 0));
  return bits;
}

/**
 * `count` codes of 126 bits. No code resembles another at any shift, so a lag cannot be taken for another item. Each
 * bit is followed by its opposite, so an item is light for half the time and never keeps still for over two bits.
 */
export function goldCodes(count) {
  if (count > MOST_ITEMS) throw new RangeError(`There are codes for ${MOST_ITEMS} items, and not for ${count}.`);
  const [first, second] = [maximalSequence([6, 1]), maximalSequence([6, 5, 2, 1])];
  const sums = first.map((_, shift) => first.map((bit, at) => bit ^ second[(at + shift) % LENGTH]));
  return [...sums, first].slice(0, count).map((code) => code.flatMap((bit) => [bit, 1 - bit]));
}

export class Coder {
  #items;
  #codes;
  #longestMs;
  #bit = Math.floor(2 * LENGTH * Math.random()); // So that short selections teach the decoder more than one stretch.
  #dueMs = -Infinity;
  #firstMs = null;
  #reported = "";

  /** Takes a status's `stimulus`, or any `grid` of up to 64 items. */
  constructor({ grid, seconds }) {
    this.#items = grid.flat().filter(Boolean);
    this.#codes = goldCodes(this.#items.length);
    this.#longestMs = 1000 * (seconds || USUAL_SECONDS) + TAIL_MS;
  }

  /** Whether the service has given up the selection that began with the first frame. */
  get exhausted() {
    return this.#firstMs !== null && this.#dueMs - this.#firstMs > this.#longestMs;
  }

  /**
   * Call this in every animation frame. It gives the items to draw `lit`, and the `marker` to send if this frame
   * changes them. With `more` false, or until the warning is accepted, all are dark. A late frame skips no bit.
   */
  step(frameMs, more = true) {
    const running = more && allowedContrast() > 0;
    if (running && frameMs >= this.#dueMs - EARLY_MS) {
      this.#firstMs ??= frameMs;
      this.#bit = (this.#bit + 1) % (2 * LENGTH);
      this.#dueMs = (frameMs - this.#dueMs > BIT_MS / 2 ? frameMs : this.#dueMs) + BIT_MS;
    }
    const lit = running ? this.#items.filter((_, at) => this.#codes[at][this.#bit]) : [];
    const marker = lit.join(",") === this.#reported ? null : `light:${lit.join(",")}`;
    this.#reported = lit.join(",");
    return { lit, marker };
  }
}
