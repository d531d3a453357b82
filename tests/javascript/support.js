import assert from "node:assert/strict";

export const load = (path) => import(`../../realtime_spd/apps/console/static/${path}`);

export const range = (length) => Array.from({ length }, (_, at) => at);

export const sum = (values) => values.reduce((total, value) => total + value, 0);

export const near = (value, wanted, within) => assert.ok(Math.abs(value - wanted) <= within, `${value} for ${wanted}`);

/** Numbers from 0 to 1 that are the same in every run. */
export function seeded(state = 1) {
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}
