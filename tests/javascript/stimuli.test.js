import assert from "node:assert/strict";
import { test } from "node:test";
import { load, near, range, seeded, sum } from "./support.js";

const { Coder, goldCodes } = await load("sdk/codes.js");
const { Flasher } = await load("sdk/flashes.js");
const { FrameMeter } = await load("sdk/frames.js");

const FRAME_MS = 1000 / 60;

test("the codes are balanced, never keep still, and differ at every shift", () => {
  const codes = goldCodes(64).map((code) => code.map((bit) => 2 * bit - 1));
  let worst = 0;
  codes.forEach((code, index) => {
    assert.deepEqual([code.length, sum(code)], [126, 0]);
    assert.ok(code.every((bit, at) => Math.abs(bit + code.at(at - 1) + code.at(at - 2)) === 1));
    for (const other of codes.slice(0, index))
      for (let shift = 0; shift < 126; shift++) {
        let overlap = 0;
        for (let at = 0; at < 126; at++) overlap += code[at] * other[(at + shift) % 126];
        worst = Math.max(worst, Math.abs(overlap));
      }
  });
  assert.equal(worst, 34);
});

for (const [hz, gaps, bits] of [[60, [1], 60], [120, [1], 60], [144, [1], 60], [60, [1, 1, 3], 36]])
  test(`at ${hz} Hz with gaps of ${gaps}, ${bits} bits a second are drawn, and each has its marker`, () => {
    const coder = new Coder({ grid: [range(64).map(String)] });
    let [ms, before, changes] = [0, "", 0];
    for (let frame = 0; ms < 2000; ms += (1000 * gaps[frame++ % gaps.length]) / hz) {
      const { lit, marker } = coder.step(ms);
      assert.equal(marker, String(lit) === before ? null : `light:${lit}`);
      changes += Boolean(marker);
      before = String(lit);
    }
    near(changes, 2 * bits, 2);
  });

for (const grid of [[["a", "b", "c"]], [["a"], ["b"], ["c"]], [["a", "b", ""], ["c"]]])
  test(`the flashes of ${JSON.stringify(grid)} tell its items apart, and none comes twice running`, () => {
    const flasher = new Flasher({ grid, flash: 0.05, gap: 0 });
    const markers = range(600).flatMap((frame) => flasher.step(frame * FRAME_MS).marker ?? []);
    const groups = markers.map((marker) => marker.slice("flash:".length).split(","));
    assert.equal(groups.length, 200);
    assert.ok(groups.every((group) => group.length < 3 && group.every(Boolean)));
    assert.equal(new Set([..."abc"].map((item) => String(groups.map((group) => group.includes(item))))).size, 3);
    assert.ok(markers.every((marker, at) => marker !== markers[at - 1]));
  });

test("a late frame never runs two flashes together", () => {
  const flasher = new Flasher({ grid: [[..."abc"], [..."def"]], flash: 0.1, gap: 0.075 });
  const [random, gaps] = [seeded(), [1, 1, 1, 1, 2, 5, 12]];
  let ms = 0;
  const steps = range(600).map(() => flasher.step((ms += FRAME_MS * gaps[Math.floor(7 * random())])));
  assert.ok(steps.filter(({ marker }) => marker).length > 50);
  steps.forEach(({ lit, marker }, at) => assert.equal(Boolean(marker), lit.length > 0 && !steps[at - 1]?.lit.length));
});

for (const [hz, dropped] of [[60, 0], [144, 0], [59.94, 0.3], [120, 0.5]])
  test(`the meter finds ${hz} Hz with ${dropped} of the frames dropped, and rounded timestamps`, () => {
    const [meter, random] = [new FrameMeter(), seeded(7)];
    for (const frame of range(3 * hz)) if (random() >= dropped) meter.push(Math.round((1000 * frame) / hz));
    near(meter.measured.refresh_hz, hz, 0.01 * hz);
    near(meter.measured.dropped_share, dropped, 0.08);
  });
