// What a screen really does: its refresh rate and its dropped frames, from the timestamps of animation frames.

const SPAN_MS = 3000;
const FEWEST_FRAMES = 10;
const REMEASURE_MS = 250;

export class FrameMeter {
  #stamps = [];
  #rate = { hz: 0, ms: -Infinity };

  /** Call this in every animation frame, with that frame's timestamp. */
  push(frameMs) {
    if (frameMs === this.#stamps.at(-1)) return;
    // A hidden tab gets no frames, and has dropped none.
    if (frameMs - this.#stamps.at(-1) > SPAN_MS) this.#stamps = [];
    this.#stamps.push(frameMs);
    while (frameMs - this.#stamps[0] > SPAN_MS) this.#stamps.shift();
  }

  /** The refresh rate, cheap enough to ask for in every frame. It is 0 until enough frames have come. */
  get refreshHz() {
    const ms = this.#stamps.at(-1);
    if (!this.#rate.hz || ms - this.#rate.ms > REMEASURE_MS) this.#rate = { hz: this.measured.refresh_hz, ms };
    return this.#rate.hz;
  }

  /** The fields of a `display` request, over the last three seconds. Both are 0 until enough frames have come. */
  get measured() {
    if (this.#stamps.length < FEWEST_FRAMES) return { refresh_hz: 0, dropped_share: 0 };
    const gaps = this.#stamps.slice(1).map((stamp, at) => stamp - this.#stamps[at]);
    // The short gaps are single refreshes even if most frames drop. Their mean undoes the timestamps' rounding.
    const short = [...gaps].sort((a, b) => a - b)[Math.floor(gaps.length / 5)];
    const singles = gaps.filter((gap) => Math.abs(gap - short) <= 0.4 * short);
    const period = Math.max(0.5, singles.reduce((sum, gap) => sum + gap) / singles.length);
    const refreshes = gaps.reduce((sum, gap) => sum + Math.max(1, Math.round(gap / period)), 0);
    return { refresh_hz: Math.round(10000 / period) / 10, dropped_share: 1 - gaps.length / refreshes };
  }
}

/** The meter that the stimulus modules share. */
export const pageFrames = new FrameMeter();
