// The scores of the feedback trials of the latest calibration.

import { isCalibrating } from "./meaning.js";
import { percent } from "./view.js";

export const describeTrial = (score) =>
  `${score.hit ? "✓ Hit" : "✕ Miss"}: ${percent(score.accuracy)} of the time on ${score.class}`;

export const describeBlock = (score) =>
  `Block ${score.block}: ${score.block_hits} of ${score.block_trials}${score.block_done ? "" : " so far"}`;

export class Scores {
  all = [];

  constructor(link) {
    link.on("score", (score) => this.all.push(score));
    link.onChange(
      (status) => status.participant,
      () => (this.all = []),
    );
    link.onChange(isCalibrating, (status) => isCalibrating(status) && (this.all = []));
  }

  get last() {
    return this.all.at(-1);
  }

  /** The latest score of each block, which holds that block's totals. */
  get blocks() {
    return [...new Map(this.all.map((score) => [score.block, score])).values()];
  }
}
