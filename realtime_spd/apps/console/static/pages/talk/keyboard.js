// A keyboard that stands in for the EEG: the arrows and Enter choose any item, and a character chooses its own.

const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
const ACTIONS = { Backspace: "delete", " ": "space" };

export class Pointer {
  #row = 0;
  #column = 0;

  /** The name of the item that is pointed at. Asleep, that is the one target. */
  itemIn({ rows, asleep }) {
    const row = asleep ? rows[0].slice(0, 1) : (rows[Math.min(this.#row, rows.length - 1)] ?? []);
    return row[Math.min(this.#column, row.length - 1)];
  }

  /** Take a key. Gives the name of the item that it chooses, if any. */
  press(key, view) {
    if (key in STEPS) {
      const wrapped = (at, count) => (at + count) % count;
      this.#row = wrapped(Math.min(this.#row, view.rows.length - 1) + STEPS[key][0], view.rows.length);
      const { length } = view.rows[this.#row];
      this.#column = wrapped(Math.min(this.#column, length - 1) + STEPS[key][1], length);
    }
    if (key === "Enter") return this.itemIn(view);
    const fits = ({ face, action }) =>
      action === "write" ? face.toLowerCase() === key.toLowerCase() : action === ACTIONS[key];
    return Object.keys(view.items).find((name) => fits(view.items[name]));
  }
}
