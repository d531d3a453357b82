import assert from "node:assert/strict";
import { test } from "node:test";
import { load, near, seeded } from "./support.js";

const { ServiceClock } = await load("sdk/realtime-spd.js");

/** Ten minutes of round trips by a timer of this step. Gives how often the clock was lost, and its last error in ms. */
function follow(stepMs, offsetAt) {
  const [clock, random] = [new ServiceClock(), seeded()];
  const read = (ms) => stepMs * Math.floor(ms / stepMs);
  let [ms, losses] = [0, 0];
  while (ms < 600_000) {
    const [there, back, wasReady] = [0.3 + 3 * random(), 0.3 + random(), clock.ready];
    clock.add(read(ms), (ms + there) / 1000 + offsetAt(ms), read(ms + there + back));
    losses += wasReady && !clock.ready;
    ms += there + back + (clock.ready ? 500 + 9 * random() : 0.05);
  }
  return [losses, 1000 * (clock.at(ms) - offsetAt(ms)) - ms];
}

for (const stepMs of [0.1, 1, 1000 / 60, 100])
  test(`with a timer in steps of ${stepMs.toFixed(1)} ms, the clock is lost only when it is set back`, () => {
    const [steadyLosses, steadyError] = follow(stepMs, () => 5000);
    const [losses, error] = follow(stepMs, (ms) => (ms < 300_000 ? 5000 : 5000 - 0.01 - (4 * stepMs) / 1000));
    assert.deepEqual([steadyLosses, losses], [0, 1]);
    for (const each of [steadyError, error]) near(each, 0, 1 + stepMs);
  });
