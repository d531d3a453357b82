// What the pages read into a status and into the names of classes.

const DIRECTIONS = {
  left: ["left"],
  right: ["right"],
  up: ["up", "top", "forward", "tongue", "hands", "fists"],
  down: ["down", "bottom", "back", "feet", "foot"],
};

export const isRest = (name) => name.toLowerCase() === "rest";

/** "left", "right", "up" or "down" if the name suggests one, as `left_hand` and `feet` do. */
export function directionOf(name) {
  const words = name
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .toLowerCase()
    .split(/\P{L}+/u);
  return Object.keys(DIRECTIONS).find((direction) => DIRECTIONS[direction].some((word) => words.includes(word)));
}

/** Left on the left and right on the right, whatever the order of the classes. */
export function leftToRight(names) {
  const place = (name) => ({ left: -1, right: 1 })[directionOf(name)] ?? 0;
  return [...names].sort((a, b) => place(a) - place(b));
}

/** If each name is a different direction, the rows that put them round an empty middle. Otherwise null. */
export function compassOf(names) {
  const named = new Map(names.map((name) => [directionOf(name), name]));
  if (named.has(undefined) || named.size < names.length) return null;
  const rows = [
    [null, "up", null],
    ["left", null, "right"],
    [null, "down", null],
  ].map((row) => row.map((direction) => named.get(direction) ?? null));
  return rows.filter((row, at) => at === 1 || row.some(Boolean));
}

export const isCalibrating = (status) => ["checking", "cueing", "training"].includes(status?.calibration?.state);

export const isPaused = (status) => Boolean(status?.paused) || status?.state === "paused";

export const hasGrid = (status) => ["flashes", "codes"].includes(status?.stimulus?.kind);

export const hasStimulus = (status) => Boolean(status?.stimulus);

/** What a simulated person is doing, so that a visitor can tell a right command from a wrong one. */
export function describePlayer(status) {
  const { intent, plan = [] } = status?.player ?? {};
  if (!intent || status.state !== "running") return "";
  const spells = plan.length > 1 && plan.every(({ length }) => length === 1);
  const now = isRest(intent) ? "is resting" : `is trying for ${intent}`;
  return `The simulated person ${spells ? `spells ${plan.join("")} over and over, and ` : ""}${now}.`;
}

/** Why a verdict gives no reason to expect control, in a few words, or null. */
export function doubtOf(verdict) {
  if (verdict?.above_chance === false) return "at chance";
  return verdict?.trusted === false ? "score not trusted" : null;
}
