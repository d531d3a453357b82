// Building the page. Names from the service are only ever set as text.

const COLOURS = ["#4cb8ff", "#ffab40", "#57d6a4", "#e58fc5", "#f0e442", "#b9a6ff"];
const DASHES = ["", "7 4", "2 4", "10 3 2 3"];
const SYMBOLS = ["●", "■", "▲", "◆", "▼", "★"];

export const byId = (id) => document.getElementById(id);

/** A class's colour, with a dash pattern and a symbol so that colour is never the only sign. */
export const styleOf = (index) => ({
  colour: COLOURS[index % COLOURS.length],
  dash: DASHES[index % DASHES.length],
  symbol: SYMBOLS[index % SYMBOLS.length],
});

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Leaves unchanged text alone, so that screen readers do not repeat it. `target` is an element or its id. */
export function setText(target, text) {
  const element = typeof target === "string" ? byId(target) : target;
  if (element.textContent !== text) element.textContent = text;
}

/** Leaves unchanged children alone, so that the page is not drawn again and screen readers do not repeat them. */
export function setChildren(element, ...children) {
  const shown = element.childNodes;
  const same = shown.length === children.length && children.every((child, at) => child.isEqualNode(shown[at]));
  if (!same) element.replaceChildren(...children);
}

export const percent = (share) => `${Math.round(100 * share)}%`;

/** Bars for the classes. Where there are too many, as in a speller, for the likeliest few. */
export function showProbabilities(container, classes, probabilities) {
  const names = probabilities ? Object.keys(probabilities) : classes;
  const shown = names.every((name) => classes.includes(name)) && names.length <= COLOURS.length;
  const likeliest = () => [...names].sort((a, b) => probabilities?.[b] - probabilities?.[a]).slice(0, 4);
  setChildren(
    container,
    ...(shown ? classes : likeliest()).map((name) => {
      const { colour, symbol } = styleOf(Math.max(0, classes.indexOf(name)));
      const share = probabilities?.[name];
      const fill = html("div", { class: "fill" });
      Object.assign(fill.style, { width: `${100 * (share ?? 0)}%`, background: colour });
      const mark = html("span", { "aria-hidden": "true" }, classes.includes(name) ? `${symbol} ` : "");
      mark.style.color = colour;
      return html(
        "div",
        { class: "probability" },
        html("span", { class: "name" }, mark, name),
        html("div", { class: "track" }, fill),
        html("span", { class: "value" }, share === undefined ? "–" : percent(share)),
      );
    }),
  );
}
