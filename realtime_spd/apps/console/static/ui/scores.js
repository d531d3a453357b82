// The scores of feedback trials, in words.

import { percent } from "./view.js";

export const describeTrial = (score) =>
  `${score.hit ? "✓ Hit" : "✕ Miss"}: ${percent(score.accuracy)} of the time on ${score.class}`;

export const describeBlock = ({ block, hits, done }) =>
  `Block ${block}: ${hits.filter(Boolean).length} of ${hits.length}${done ? "" : " so far"}`;
