// A grid of items that are lit and dark, for the participant's page and the communicator.

import { html } from "./view.js";

const WORDS_IN_A_NARROW_LINE = 3;

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "600 100px system-ui, sans-serif";

/** Sizes a text so that its longest word fits its box, and no word has to be broken. */
function fitted(text) {
  const element = html("span", { class: "face" }, text);
  const widths = text.split(/\s+/).map((word) => ruler.measureText(word).width / 100);
  element.style.setProperty("--ems", Math.max(0.5, ...widths));
  element.style.setProperty("--lines", Math.min(3, widths.length));
  return element;
}

export class Grid {
  #cells = new Map();
  #background = null;
  element = html("div", { class: "speller-grid" });

  /** `rows` hold {item, face} and perhaps a `role` to style by, or null for a gap. */
  constructor(rows, kind) {
    this.element.dataset.kind = kind;
    const columns = Math.max(...rows.map(({ length }) => length));
    this.element.style.setProperty("--rows", rows.length);
    this.element.style.setProperty("--columns", columns);
    let lines = 0;
    rows.forEach((row, y) => {
      // On a narrow screen a row of words may take several lines. The grid then has a track for each part of a column.
      const wordy = 2 * row.filter((entry) => entry && entry.face.length === 1).length < row.length;
      const across = wordy ? Math.min(columns, WORDS_IN_A_NARROW_LINE) : columns;
      const span = (columns * WORDS_IN_A_NARROW_LINE) / across;
      row.forEach((entry, x) => {
        if (!entry) return;
        const { item, face, role = "" } = entry;
        const cell = html("div", { class: `cell ${role}`.trim(), "data-item": item }, fitted(face));
        const narrow = `${lines + Math.floor(x / across) + 1} / ${(x % across) * span + 1} / span 1 / span ${span}`;
        cell.style.setProperty("--area", `${y + 1} / ${x + 1}`);
        cell.style.setProperty("--narrow-area", narrow);
        this.#cells.set(item, cell);
      });
      lines += Math.ceil(row.length / across);
    });
    this.element.style.setProperty("--narrow-rows", lines);
    this.element.style.setProperty("--narrow-columns", columns * WORDS_IN_A_NARROW_LINE);
    this.element.append(...this.#cells.values());
  }

  /** Outline the item that a keyboard would choose. */
  point(pointed) {
    for (const [item, cell] of this.#cells) cell.classList.toggle("pointed", item === pointed);
  }

  /** `marked` is the item that is asked for, or was just chosen. */
  draw(screen, lit, marked = null) {
    const background = screen.background(true);
    if (background !== this.#background) this.element.style.setProperty("--lit", (this.#background = background));
    this.element.classList.toggle("dim", screen.dim);
    for (const [item, cell] of this.#cells) {
      cell.classList.toggle("lit", lit.includes(item));
      cell.classList.toggle("asked", item === marked);
    }
  }
}
