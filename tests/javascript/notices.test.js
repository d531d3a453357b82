import assert from "node:assert/strict";
import { test } from "node:test";
import { load } from "./support.js";

const { notice, noticesOf, SteadyMessage } = await load("ui/notices.js");
const { describePlayer } = await load("ui/meaning.js");

test("notices come worst first, and what the service has worded is not said again", () => {
  const alerts = [
    { severity: "error", text: "The board is lost.", remedy: "Plug it in.", plain: null },
    { severity: "info", text: "The lag moved.", remedy: "" },
  ];
  const trouble = { severity: "error", text: "The board is lost. Plug it in.", plain: "No signal." };
  const own = [notice("warning", "Slow screen."), null, notice("info", "The board is lost.")];
  const notices = noticesOf({ status: { alerts }, trouble }, ...own);
  assert.deepEqual(notices.map(({ text }) => text), ["The board is lost.", "Slow screen.", "The lag moved."]);
  assert.deepEqual([notices[0].remedy, notices[0].plain], ["Plug it in.", "No signal."]);
});

test("the participant's message neither blinks nor takes turns, and gives way at once to a worse one", () => {
  const steady = new SteadyMessage();
  const [hum, loose, noise] = [notice("warning", "hum"), notice("warning", "loose"), notice("error", "noise")];
  const forOperator = { severity: "error", text: "The disk is full." };
  const course = [[forOperator], [forOperator, hum], [], [loose], [hum], [noise, hum], [hum], [hum], [hum], [hum], [], [], [], []];
  const shown = course.map((notices, second) => steady.of(notices, 1000 * second));
  assert.deepEqual(shown, ["", "hum", "hum", "hum", "hum", "noise", "noise", "noise", "noise", "hum", "hum", "hum", "hum", ""]);
});

test("a simulated visit says what the person is spelling", () => {
  const says = (player) => describePlayer({ state: "running", player });
  assert.match(says({ intent: "E", plan: [..."HELLO"] }), /spells HELLO over and over, and is trying for E/);
  assert.equal(says({ intent: "rest", plan: ["left", "right"] }), "The simulated person is resting.");
  assert.equal(says(null), "");
});
